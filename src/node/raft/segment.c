/* segment.c: the format of the log's files, version 1. Integers are big-endian.
 *
 * raft-NUMBER.log is a header, then frames, then anything: zeros, or frames from the file's last
 * life. Each frame is one write, and is synced before the next begins. group.c gives the body.
 *
 *   header   "RBRAFTLG", version (4), continued (4), number (8), salt (8), first number (8),
 *            previous end (8), size (8), XXH3-64 of all that (8)
 *   frame    salt (8), checksum (8), body size (4), body
 *
 * A frame's checksum is the XXH3-64 of its size and body, seeded with the salt, the segment's
 * number and the frame's offset, so it is sound in one place only. The header is rewritten in
 * place, which relies on a disk writing one sector whole or not at all. */
#include "node/raft/segment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/reader.h"

#define MAGIC "RBRAFTLG"
#define NAME_PREFIX "raft-"
#define MAX_FILE_SIZE (64 * MIB)

enum {
    FORMAT_VERSION = 1,
    HEADER_CHECKSUM_OFFSET = SEGMENT_HEADER_SIZE - 8,
    FRAME_SIZE_OFFSET = FRAME_HEADER_SIZE - 4,
};

struct segment_name segment_name(uint64_t number)
{
    struct segment_name name;
    snprintf(name.text, sizeof name.text, NAME_PREFIX "%010" PRIu64 ".log", number);
    return name;
}

uint64_t segment_number_of(const char *name)
{
    if (!bytes_starts_with(bytes_of_string(name), bytes_of_string(NAME_PREFIX))) {
        return 0;
    }
    uint64_t number = strtoull(name + strlen(NAME_PREFIX), NULL, 10);
    return strcmp(name, segment_name(number).text) == 0 ? number : 0;
}

bool segment_fail_damaged(const struct disk *disk, uint64_t number, const char *symptom,
                          struct status *status)
{
    return FAIL(
        status, STATUS_DATA_LOSS,
        "%s/%s %s, so this node may have lost writes that it acknowledged. " DISK_DAMAGE_ADVICE,
        disk->path, segment_name(number).text, symptom);
}

bool segment_write_header(struct disk_file *file, const struct segment_header *header,
                          struct status *status)
{
    struct buffer encoded = {0};
    buffer_append(&encoded, bytes_of_string(MAGIC));
    buffer_put_uint32(&encoded, FORMAT_VERSION);
    buffer_put_uint32(&encoded, header->continued);
    buffer_put_uint64(&encoded, header->id.number);
    buffer_put_uint64(&encoded, header->id.salt);
    buffer_put_uint64(&encoded, header->first_number);
    buffer_put_uint64(&encoded, header->previous_end);
    buffer_put_uint64(&encoded, header->size);
    buffer_put_uint64(&encoded, XXH3_64bits(encoded.data, encoded.size));
    bool written = file->write(file, 0, buffer_bytes(&encoded), status);
    buffer_free(&encoded);
    return written;
}

static bool parse_header(const struct disk *disk, uint64_t number, struct bytes contents,
                         struct segment_header *header, struct status *status)
{
    struct reader reader = reader_of(contents);
    bool has_magic = bytes_equal(reader_take(&reader, strlen(MAGIC)), bytes_of_string(MAGIC));
    uint32_t version = reader_uint32(&reader);
    if (has_magic && !reader.failed && version != FORMAT_VERSION) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "%s/%s has format version %" PRIu32 ", and this release reads only version %d. "
                    "Run the release that wrote it",
                    disk->path, segment_name(number).text, version, FORMAT_VERSION);
    }
    header->continued = reader_uint32(&reader) != 0;
    header->id.number = reader_uint64(&reader);
    header->id.salt = reader_uint64(&reader);
    header->first_number = reader_uint64(&reader);
    header->previous_end = reader_uint64(&reader);
    header->size = reader_uint64(&reader);
    uint64_t checksum = reader_uint64(&reader);
    if (reader.failed || checksum != XXH3_64bits(contents.data, HEADER_CHECKSUM_OFFSET) ||
        header->id.number != number || header->first_number > number) {
        return segment_fail_damaged(disk, number, "has a damaged header", status);
    }
    if (contents.size < header->size) {
        return segment_fail_damaged(disk, number, "has been cut short", status);
    }
    return true;
}

static bool open_segment(struct disk *disk, uint64_t number, struct disk_file **file_out,
                         struct status *status)
{
    if (disk->open(disk, segment_name(number).text, false, file_out, status)) {
        return true;
    }
    if (status->code == STATUS_NOT_FOUND) {
        segment_fail_damaged(disk, number, "is missing", status);
    }
    return false;
}

static bool read_range(struct disk_file *file, uint64_t offset, size_t size,
                       struct buffer *contents, struct status *status)
{
    contents->size = 0;
    uint8_t *data = buffer_reserve(contents, size);
    contents->size = size;
    return file->read(file, offset, data, size, status);
}

bool segment_load(struct disk *disk, uint64_t number, struct segment_header *header,
                  struct buffer *contents, struct status *status)
{
    struct disk_file *file;
    if (!open_segment(disk, number, &file, status)) {
        return false;
    }
    uint64_t size;
    bool loaded = file->size(file, &size, status) &&
                  read_range(file, 0, MIN(size, MAX_FILE_SIZE), contents, status) &&
                  parse_header(disk, number, buffer_bytes(contents), header, status);
    file->close(file);
    return loaded;
}

bool segment_read(struct disk *disk, const struct extent *extent, struct buffer *contents,
                  struct status *status)
{
    struct disk_file *file;
    if (!open_segment(disk, extent->segment.number, &file, status)) {
        return false;
    }
    bool was_read = read_range(file, extent->offset, extent->size, contents, status);
    file->close(file);
    return was_read;
}

static uint64_t frame_checksum(const uint8_t *frame, size_t size, struct segment_id segment,
                               uint64_t offset)
{
    uint64_t seed = segment.salt ^ (segment.number << 32) ^ offset;
    return XXH3_64bits_withSeed(frame + FRAME_SIZE_OFFSET, size - FRAME_SIZE_OFFSET, seed);
}

void frame_begin(struct buffer *frame)
{
    frame->size = 0;
    buffer_reserve(frame, FRAME_HEADER_SIZE);
    frame->size = FRAME_HEADER_SIZE;
}

void frame_seal(struct buffer *frame, struct segment_id segment, uint64_t offset)
{
    size_t size = frame->size;
    frame->size = FRAME_SIZE_OFFSET;
    buffer_put_uint32(frame, (uint32_t)(size - FRAME_HEADER_SIZE));
    frame->size = 0;
    buffer_put_uint64(frame, segment.salt);
    buffer_put_uint64(frame, frame_checksum(frame->data, size, segment, offset));
    frame->size = size;
}

bool frame_parse(struct bytes data, struct segment_id segment, uint64_t offset,
                 struct bytes *body_out)
{
    struct reader reader = reader_of(data);
    uint64_t salt = reader_uint64(&reader);
    uint64_t checksum = reader_uint64(&reader);
    *body_out = reader_take(&reader, reader_uint32(&reader));
    return !reader.failed && salt == segment.salt &&
           checksum ==
               frame_checksum(data.data, FRAME_HEADER_SIZE + body_out->size, segment, offset);
}

bool frame_exists_after(struct bytes contents, struct segment_id segment, uint64_t offset)
{
    uint64_t salt = htobe64(segment.salt);
    while (++offset < contents.size) {
        const uint8_t *found =
            memmem(contents.data + offset, contents.size - offset, &salt, sizeof salt);
        if (found == NULL) {
            return false;
        }
        offset = (uint64_t)(found - contents.data);
        struct bytes body;
        if (frame_parse(bytes_skip(contents, offset), segment, offset, &body)) {
            return true;
        }
    }
    return false;
}
