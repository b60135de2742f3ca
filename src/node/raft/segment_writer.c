#include "node/raft/segment_writer.h"

#define DRAFT_NAME "raft-next.new"

enum {
    GROWTH_STEPS = 32, /* A new file reaches its full size in this many. */
    MAX_SPARE_SEGMENTS = 8,
};

/* Whatever its cause, a failed sync must not pass for a lack of room, which callers wait out. */
static bool check_sync(bool synced, struct status *status)
{
    if (!synced) {
        status->code = STATUS_INTERNAL;
    }
    return synced;
}

static bool write_synced(struct disk_file *file, uint64_t offset, struct bytes data,
                         struct status *status)
{
    return file->write(file, offset, data, status) && check_sync(file->sync(file, status), status);
}

static bool sync_header(struct disk_file *file, const struct segment_header *header,
                        struct status *status)
{
    return segment_write_header(file, header, status) &&
           check_sync(file->sync(file, status), status);
}

/* Opens the oldest retired segment, or failing that a new file. */
static bool open_spare(struct segment_writer *writer, struct segment_name *name,
                       struct disk_file **file_out, struct status *status)
{
    struct disk *disk = writer->disk;
    while (writer->oldest_number < writer->header.first_number) {
        struct status failure;
        *name = segment_name(writer->oldest_number++);
        if (disk->open(disk, name->text, false, file_out, &failure)) {
            return true;
        }
        if (failure.code != STATUS_NOT_FOUND) {
            *status = failure;
            return false;
        }
    }
    *name = (struct segment_name){DRAFT_NAME};
    return disk->open(disk, name->text, true, file_out, status);
}

/* A file gets a segment's name only once it has that segment's header. */
static bool publish(struct disk *disk, struct disk_file *file, const char *name,
                    const struct segment_header *header, struct status *status)
{
    return sync_header(file, header, status) &&
           disk->rename(disk, name, segment_name(header->id.number).text, status) &&
           check_sync(disk->sync_directory(disk, status), status);
}

static bool open_newest(struct segment_writer *writer, struct status *status)
{
    segment_writer_close(writer);
    struct segment_name name = segment_name(writer->header.id.number);
    return writer->disk->open(writer->disk, name.text, false, &writer->file, status);
}

/* Lets recovery notice the loss of the next segment, whose name must be synced by now. */
static bool mark_continued(struct disk *disk, struct segment_header header, struct status *status)
{
    struct disk_file *file;
    if (!disk->open(disk, segment_name(header.id.number).text, false, &file, status)) {
        return false;
    }
    header.continued = true;
    bool marked = sync_header(file, &header, status);
    file->close(file);
    return marked;
}

static bool start_segment(struct segment_writer *writer, struct status *status)
{
    struct segment_header header = {
        .id = {writer->header.id.number + 1, random_next(&writer->random)},
        .first_number = writer->header.first_number,
        .previous_end = writer->end,
    };
    struct segment_name name;
    struct disk_file *file;
    if (!open_spare(writer, &name, &file, status)) {
        return false;
    }
    bool published = file->size(file, &header.size, status) &&
                     publish(writer->disk, file, name.text, &header, status);
    file->close(file);
    if (!published) {
        return false;
    }
    if (writer->file != NULL && !mark_continued(writer->disk, writer->header, status)) {
        return false;
    }
    writer->header = header;
    writer->end = SEGMENT_HEADER_SIZE;
    return open_newest(writer, status);
}

bool segment_writer_create(struct segment_writer *writer, struct status *status)
{
    writer->header.first_number = 1;
    writer->oldest_number = 1;
    return start_segment(writer, status);
}

/* A segment with no frames may be one whose start was cut short by a crash. */
static bool finish_start(struct disk *disk, const struct segment_tail *tail, struct status *status)
{
    bool is_doubtful = tail->end == SEGMENT_HEADER_SIZE && tail->previous.id.number != 0;
    return disk->sync_directory(disk, status) &&
           (!is_doubtful || mark_continued(disk, tail->previous, status));
}

bool segment_writer_resume(struct segment_writer *writer, const struct segment_tail *tail,
                           struct status *status)
{
    writer->header = tail->header;
    writer->header.size = tail->contents.size;
    writer->end = tail->end;
    writer->oldest_number = tail->oldest_number;
    if (!open_newest(writer, status)) {
        return false;
    }

    /* After a failed sync the kernel may serve pages that it will never write, so syncing is not
     * enough: the last frame is written again. */
    struct disk_file *file = writer->file;
    uint64_t offset = tail->last_frame_offset;
    struct bytes last_frame = bytes_of(tail->contents.data + offset, tail->end - offset);
    return write_synced(file, offset, last_frame, status) &&
           sync_header(file, &writer->header, status) && finish_start(writer->disk, tail, status);
}

void segment_writer_close(struct segment_writer *writer)
{
    if (writer->file != NULL) {
        writer->file->close(writer->file);
        writer->file = NULL;
    }
}

static bool write_frame_and_grow(struct segment_writer *writer, struct buffer *frame,
                                 struct status *status)
{
    size_t step = writer->segment_size / GROWTH_STEPS;
    size_t padding = step - (writer->end + frame->size) % step;
    memset(buffer_reserve(frame, padding), 0, padding);
    struct bytes padded = bytes_of(frame->data, frame->size + padding);
    if (!write_synced(writer->file, writer->end, padded, status)) {
        return false;
    }
    /* The header may claim the new size only once that is synced. The next frame syncs it. */
    writer->header.size = writer->end + padded.size;
    return segment_write_header(writer->file, &writer->header, status);
}

bool segment_writer_append(struct segment_writer *writer, struct buffer *frame,
                           struct extent *extent_out, struct status *status)
{
    size_t size = frame->size;
    bool is_full = writer->end > SEGMENT_HEADER_SIZE && writer->end + size > writer->segment_size;
    if (is_full && !start_segment(writer, status)) {
        return false;
    }
    frame_seal(frame, writer->header.id, writer->end);
    bool fits = writer->end + size <= writer->header.size;
    if (!(fits ? write_synced(writer->file, writer->end, buffer_bytes(frame), status)
               : write_frame_and_grow(writer, frame, status))) {
        return false;
    }
    *extent_out = (struct extent){writer->header.id, writer->end, size};
    writer->end += size;
    return true;
}

bool segment_writer_retire(struct segment_writer *writer, uint64_t first_number,
                           struct status *status)
{
    if (first_number <= writer->header.first_number) {
        return true;
    }
    struct segment_header header = writer->header;
    header.first_number = first_number;
    if (!sync_header(writer->file, &header, status)) {
        return false;
    }
    writer->header = header;
    while (writer->oldest_number + MAX_SPARE_SEGMENTS < first_number) {
        struct segment_name name = segment_name(writer->oldest_number++);
        if (!writer->disk->remove(writer->disk, name.text, status)) {
            return false;
        }
    }
    return true;
}
