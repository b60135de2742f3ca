/* log_recovery_fuzz.c: a libFuzzer target. The input writes frames, with sound checksums around any
 * body, and damages the files. Recovery must refuse the log, or find every entry readable. */
#include "base/assert.h"
#include "node/raft/recovery.h"
#include "node/raft/span_reader.h"
#include "tests/support/simulated_disk.h"

enum {
    SEGMENT_SIZE = 256
};

enum action {
    APPEND,
    RETIRE,
    OVERWRITE,
    TRUNCATE,
    REMOVE,
    ACTION_COUNT,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void append(struct segment_writer *writer, struct bytes body)
{
    struct buffer frame = {0};
    struct extent extent;
    struct status ignored;
    frame_begin(&frame);
    buffer_append(&frame, body);
    segment_writer_append(writer, &frame, &extent, &ignored);
    buffer_free(&frame);
}

static void damage(struct disk *disk, uint64_t number, enum action action, struct reader *input)
{
    struct segment_name name = segment_name(number);
    uint64_t offset = reader_byte(input);
    struct disk_file *file;
    struct status ignored;
    if (!disk->open(disk, name.text, false, &file, &ignored)) {
        return;
    }
    if (action == OVERWRITE) {
        file->write(file, offset, reader_bytes(input), &ignored);
    } else if (action == TRUNCATE) {
        file->truncate(file, offset, &ignored);
    } else {
        disk->remove(disk, name.text, &ignored);
    }
    file->close(file);
}

static void write_log(struct disk *disk, struct reader *input)
{
    struct segment_writer writer = {.disk = disk, .segment_size = SEGMENT_SIZE};
    struct status status;
    ASSERT(segment_writer_create(&writer, &status));
    while (reader_has_more(input)) {
        uint8_t choice = reader_byte(input);
        enum action action = (enum action)(choice % ACTION_COUNT);
        uint64_t number = 1 + choice / ACTION_COUNT % writer.header.id.number;
        if (action == APPEND) {
            append(&writer, reader_bytes(input));
        } else if (action == RETIRE) {
            segment_writer_retire(&writer, number, &status);
        } else {
            damage(disk, number, action, input);
        }
    }
    segment_writer_close(&writer);
}

static void check_entries(struct disk *disk, const struct history *history,
                          const struct spans *spans)
{
    struct span_reader reader = {0};
    struct status status;
    for (uint64_t index = history->first_index; index <= history->last_index; index++) {
        const struct span *span = spans_find(spans, index);
        ASSERT(span_reader_load(&reader, disk, span, &status));
        ASSERT(reader.entries[index - span->first_index].term == history_term_at(history, index));
    }
    span_reader_free(&reader);
}

static void recover(struct disk *disk)
{
    struct segment_writer writer = {.disk = disk, .segment_size = SEGMENT_SIZE};
    struct log_state state;
    struct history history = HISTORY_EMPTY;
    struct spans spans = {.target_size = SEGMENT_SIZE / 4};
    struct status status;
    if (recovery_run(&(struct recovery){&writer, &state, &history, &spans}, false, &status)) {
        check_entries(disk, &history, &spans);
    } else {
        ASSERT(status.code == STATUS_DATA_LOSS || status.code == STATUS_FAILED_PRECONDITION);
    }
    spans_free(&spans);
    history_free(&history);
    segment_writer_close(&writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct simulated_disk *disk = simulated_disk_create("fuzz", 0);
    struct reader input = reader_of(bytes_of(data, size));
    write_log(&disk->disk, &input);
    recover(&disk->disk);
    simulated_disk_destroy(disk);
    return 0;
}
