#include "node/raft/recovery.h"

struct number_range {
    uint64_t oldest;
    uint64_t newest; /* 0 if there is no segment. */
};

static void note_file(void *context, const char *name)
{
    struct number_range *range = context;
    uint64_t number = segment_number_of(name);
    if (number != 0) {
        range->oldest = MIN(range->oldest, number);
        range->newest = MAX(range->newest, number);
    }
}

static bool replay_group(const struct recovery *recovery, struct bytes body, struct extent extent)
{
    struct history *history = recovery->history;
    struct reader reader = reader_of(body);
    struct group group = group_decode(&reader);
    if (reader.failed) {
        return false;
    }
    if (group.index < history->first_index || group.index > history->last_index + 1) {
        history_restart(history, group.index); /* What came before was trimmed or replaced. */
    }
    history_truncate(history, group.index);
    while (reader_has_more(&reader)) {
        struct entry entry = group_decode_entry(&reader);
        if (reader.failed) {
            return false;
        }
        history_append(history, &entry);
    }
    *recovery->state = group.state;
    spans_add(recovery->spans, &(struct span){group.index, history->last_index + 1, extent});
    return true;
}

/* Replays the sound frames at the start of a segment, and notes where they end. */
static bool replay_frames(const struct recovery *recovery, struct segment_tail *tail,
                          struct status *status)
{
    struct segment_id id = tail->header.id;
    struct bytes body;
    tail->end = SEGMENT_HEADER_SIZE;
    tail->last_frame_offset = tail->end;
    while (frame_parse(bytes_skip(tail->contents, tail->end), id, tail->end, &body)) {
        struct extent extent = {id, tail->end, FRAME_HEADER_SIZE + body.size};
        if (!replay_group(recovery, body, extent)) {
            return segment_fail_damaged(recovery->writer->disk, id.number,
                                        "holds a record that makes no sense", status);
        }
        tail->last_frame_offset = tail->end;
        tail->end += extent.size;
    }
    return true;
}

static bool replay_segments(const struct recovery *recovery, uint64_t newest,
                            struct buffer *contents, struct segment_tail *tail,
                            struct status *status)
{
    struct disk *disk = recovery->writer->disk;
    if (!segment_load(disk, newest, &tail->header, contents, status)) {
        return false;
    }
    uint64_t first = tail->header.first_number;
    for (uint64_t number = first; number <= newest; number++) {
        if (!segment_load(disk, number, &tail->header, contents, status)) {
            return false;
        }
        if (number > first && tail->header.previous_end != tail->end) {
            return segment_fail_damaged(disk, number - 1, "is damaged", status);
        }
        tail->contents = buffer_bytes(contents);
        if (!replay_frames(recovery, tail, status)) {
            return false;
        }
        if (number < newest) {
            tail->previous = tail->header;
        }
    }
    return true;
}

static bool check_complete(const struct recovery *recovery, const struct segment_tail *tail,
                           struct status *status)
{
    struct disk *disk = recovery->writer->disk;
    struct segment_id id = tail->header.id;
    if (tail->header.continued) {
        return segment_fail_damaged(disk, id.number + 1, "is missing", status);
    }
    if (frame_exists_after(tail->contents, id, tail->end)) {
        return segment_fail_damaged(disk, id.number, "is damaged", status);
    }
    if (recovery->history->first_index > recovery->state->first_index) {
        return segment_fail_damaged(disk, tail->header.first_number, "starts too late", status);
    }
    return true;
}

static bool recover(const struct recovery *recovery, struct number_range range,
                    struct status *status)
{
    struct buffer contents = {0};
    struct segment_tail tail = {.oldest_number = range.oldest};
    bool recovered = replay_segments(recovery, range.newest, &contents, &tail, status) &&
                     check_complete(recovery, &tail, status) &&
                     segment_writer_resume(recovery->writer, &tail, status);
    buffer_free(&contents);
    if (recovered) {
        const struct log_state *state = recovery->state;
        history_set_marker(recovery->history, &state->marker, state->first_index);
        spans_trim(recovery->spans, state->first_index);
    }
    return recovered;
}

bool recovery_run(const struct recovery *recovery, bool may_create, struct status *status)
{
    struct disk *disk = recovery->writer->disk;
    struct number_range range = {.oldest = UINT64_MAX};
    *recovery->state = (struct log_state){.first_index = 1};
    if (!disk->list(disk, note_file, &range, status)) {
        return false;
    }
    if (range.newest != 0) {
        return recover(recovery, range, status);
    }
    if (!may_create) {
        return segment_fail_damaged(disk, 1, "and all later segments are missing", status);
    }
    return segment_writer_create(recovery->writer, status);
}
