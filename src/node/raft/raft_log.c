/* raft_log.c: the loop's side of the log. Entries from the cache's first on are in memory, and
 * only synced ones leave it. The spans describe the disk as of the last finished write. */
#include "node/raft/raft_log.h"

#include "base/assert.h"
#include "base/memory.h"
#include "node/raft/entry_cache.h"
#include "node/raft/recovery.h"

/* A log that has been idle this long gets one more frame, which proves the last to be synced. */
#define SEAL_DELAY (200 * MILLISECOND)
#define FULL_DISK_RETRY_DELAY (100 * MILLISECOND)

enum {
    GROUPS_PER_SEGMENT = 4, /* At least, unless single entries are larger. */
    SPANS_PER_SEGMENT = 32,
};

/* From its submission to its finish, all but `last_valid_index` belongs to the lane. */
struct write {
    struct job job;
    struct segment_writer writer;
    struct buffer frame;
    struct log_state state;
    struct span span;
    uint64_t first_segment; /* The oldest that the log still needs. */
    uint64_t last_valid_index;
    bool is_seal;
    bool lacked_room;
    int64_t duration;
};

struct raft_log {
    struct raft_log_options options;
    struct log_state state;
    struct entry_cache cache;
    struct spans spans;
    uint64_t generation; /* Rises when entries are replaced. */

    bool changed;             /* There is something to write. */
    uint64_t unwritten_index; /* The first entry that is in no group yet. */
    uint64_t synced_index;
    bool writing;
    struct write write;
    struct timer seal_timer;
    bool out_of_room; /* The write is waiting for some. */
    struct timer retry_timer;
};

/* Writing */

static void prepare_write(struct raft_log *log)
{
    struct write *write = &log->write;
    struct group group = {log->state, log->unwritten_index};
    frame_begin(&write->frame);
    group_encode(&group, &write->frame);
    while (log->unwritten_index < log->cache.end_index &&
           write->frame.size < log->options.segment_size / GROUPS_PER_SEGMENT) {
        struct entry entry = entry_cache_get(&log->cache, log->unwritten_index++);
        group_encode_entry(&entry, &write->frame);
    }
    write->state = log->state;
    write->span = (struct span){.first_index = group.index, .end_index = log->unwritten_index};
    write->last_valid_index = log->unwritten_index - 1;
    write->is_seal = !log->changed;
    log->changed = log->unwritten_index < log->cache.end_index;
}

static bool perform_write(struct write *write, struct status *status)
{
    return segment_writer_retire(&write->writer, write->first_segment, status) &&
           segment_writer_append(&write->writer, &write->frame, &write->span.extent, status);
}

static void record_write(struct raft_log *log)
{
    struct write *write = &log->write;
    spans_add(&log->spans, &write->span);
    spans_trim(&log->spans, write->state.first_index);
    const struct span *oldest = log->spans.count > 0 ? &log->spans.items[0] : &write->span;
    write->first_segment = oldest->extent.segment.number;
    log->synced_index = write->last_valid_index;
    if (!write->is_seal) {
        timer_start(&log->seal_timer, SEAL_DELAY);
    }
}

static void run_write(struct job *job)
{
    struct raft_log *log = CONTAINER_OF(job, struct raft_log, write.job);
    struct status status;
    int64_t started_at = runtime_now(log->options.runtime);
    log->write.lacked_room = !perform_write(&log->write, &status);
    log->write.duration = runtime_now(log->options.runtime) - started_at;
    if (log->write.lacked_room && status.code != STATUS_RESOURCE_EXHAUSTED) {
        runtime_halt(log->options.runtime, &status);
    }
}

static void finish_write(struct job *job)
{
    struct raft_log *log = CONTAINER_OF(job, struct raft_log, write.job);
    const struct log_state *state = &log->write.state;
    log->out_of_room = log->write.lacked_room;
    if (log->out_of_room) {
        timer_start(&log->retry_timer, FULL_DISK_RETRY_DELAY);
        return;
    }
    log->writing = false;
    histogram_add(&log->options.runtime->metrics.log_syncs, log->write.duration);
    record_write(log);
    struct synced synced = {state->vote, state->marker.index, log->synced_index};
    log->options.synced(log->options.context, &synced);
}

static void submit_write(void *context)
{
    struct raft_log *log = context;
    log->options.runtime->submit(log->options.runtime, LANE_LOG, &log->write.job);
}

static void start_write(struct raft_log *log)
{
    prepare_write(log);
    log->writing = true;
    submit_write(log);
}

void raft_log_flush(struct raft_log *log)
{
    if (log->changed && !log->writing) {
        start_write(log);
    }
}

static void seal(void *context)
{
    struct raft_log *log = context;
    if (!log->writing) {
        buffer_free(&log->write.frame); /* An idle log need not keep its largest group's memory. */
        start_write(log);
    }
}

void raft_log_set_vote(struct raft_log *log, struct vote vote)
{
    log->state.vote = vote;
    log->changed = true;
}

/* No write, finished or not, vouches for the entries from `index` on any longer. */
static void invalidate_from(struct raft_log *log, uint64_t index)
{
    log->generation++;
    log->synced_index = MIN(log->synced_index, index - 1);
    log->write.last_valid_index = MIN(log->write.last_valid_index, index - 1);
}

void raft_log_put(struct raft_log *log, uint64_t index, const struct entry *entries, size_t count)
{
    ASSERT(index > log->state.marker.index && index <= log->cache.end_index);
    if (index < log->cache.end_index) {
        invalidate_from(log, index);
        entry_cache_truncate(&log->cache, index);
        log->unwritten_index = MIN(log->unwritten_index, index);
    }
    for (size_t offset = 0; offset < count; offset++) {
        entry_cache_append(&log->cache, &entries[offset]);
    }
    log->changed = true;
}

void raft_log_set_marker(struct raft_log *log, const struct marker *marker, uint64_t first_index)
{
    ASSERT(marker->index < log->unwritten_index);
    log->state.marker = *marker;
    log->state.first_index = first_index;
    log->changed = true;
}

void raft_log_install_marker(struct raft_log *log, const struct marker *marker)
{
    invalidate_from(log, 1);
    entry_cache_restart(&log->cache, marker->index + 1);
    log->unwritten_index = marker->index + 1;
    raft_log_set_marker(log, marker, marker->index + 1);
}

/* Reading */

static void run_fetch(struct job *job)
{
    struct log_cursor *cursor = CONTAINER_OF(job, struct log_cursor, job);
    cursor->failed = !span_reader_load(&cursor->reader, cursor->log->options.disk, &cursor->span,
                                       &cursor->status);
}

static void finish_fetch(struct job *job)
{
    struct log_cursor *cursor = CONTAINER_OF(job, struct log_cursor, job);
    struct raft_log *log = cursor->log;
    cursor->fetching = false;
    if (cursor->failed) {
        /* The file may have been used again, if the log dropped these entries meanwhile. */
        if (cursor->generation == log->generation &&
            cursor->span.end_index > log->state.first_index) {
            runtime_halt(log->options.runtime, &cursor->status);
        }
        log_cursor_free(cursor);
    }
    log->options.fetched(log->options.context);
}

static void start_fetch(struct raft_log *log, struct log_cursor *cursor, uint64_t index)
{
    cursor->log = log;
    cursor->job = (struct job){.run = run_fetch, .finish = finish_fetch};
    cursor->fetching = true;
    cursor->generation = log->generation;
    cursor->span = *spans_find(&log->spans, index);
    /* The disk may still have replaced entries where the cache has their successors. */
    cursor->span.end_index = MIN(cursor->span.end_index, log->cache.first_index);
    log->options.runtime->submit(log->options.runtime, LANE_READ, &cursor->job);
}

static size_t read_from_disk(struct raft_log *log, struct log_cursor *cursor, uint64_t index,
                             struct entry *entries, size_t limit)
{
    const struct span *span = &cursor->span;
    if (cursor->fetching) {
        return 0;
    }
    if (cursor->generation != log->generation || index < span->first_index ||
        index >= span->end_index) {
        start_fetch(log, cursor, index);
        return 0;
    }
    size_t count = MIN(limit, span->end_index - index);
    memcpy(entries, &cursor->reader.entries[index - span->first_index], count * sizeof *entries);
    return count;
}

size_t raft_log_read(struct raft_log *log, struct log_cursor *cursor, uint64_t index,
                     struct entry *entries, size_t limit)
{
    ASSERT(index >= log->state.first_index && index < log->cache.end_index);
    if (index < log->cache.first_index) {
        return read_from_disk(log, cursor, index, entries, limit);
    }
    if (!cursor->fetching && cursor->span.end_index != 0) {
        log_cursor_free(cursor);
    }
    size_t count = MIN(limit, log->cache.end_index - index);
    for (size_t offset = 0; offset < count; offset++) {
        entries[offset] = entry_cache_get(&log->cache, index + offset);
    }
    return count;
}

void log_cursor_free(struct log_cursor *cursor)
{
    span_reader_free(&cursor->reader);
    cursor->span = (struct span){0};
}

void raft_log_evict(struct raft_log *log, uint64_t wanted_index)
{
    struct entry_cache *cache = &log->cache;
    while (cache->first_index <= log->synced_index &&
           (cache->first_index < wanted_index || cache->size > log->options.cache_size)) {
        entry_cache_drop_first(cache);
    }
}

bool raft_log_is_congested(const struct raft_log *log)
{
    return log->cache.size > log->options.cache_size && log->cache.first_index > log->synced_index;
}

bool raft_log_has_room(const struct raft_log *log, uint64_t size)
{
    return !log->out_of_room && log->options.disk->free_bytes(log->options.disk) >= size;
}

uint64_t raft_log_reach_back(const struct raft_log *log, uint64_t last_index, uint64_t size)
{
    return spans_reach_back(&log->spans, last_index, size);
}

/* Opening */

static void found_at_marker(struct raft_log *log, struct history *history, uint64_t term)
{
    uint64_t index = log->options.applied_index;
    struct marker marker = {index, term, index, log->options.founders};
    raft_log_install_marker(log, &marker);
    history_restart(history, index + 1);
    history_set_marker(history, &marker, index + 1);
}

static void found_with_entry(struct raft_log *log, struct history *history, uint64_t term)
{
    struct buffer payload = {0};
    membership_encode(&log->options.founders, &payload);
    struct entry entry = {.term = term, .type = ENTRY_CHANGE, .payload = buffer_bytes(&payload)};
    raft_log_put(log, history->last_index + 1, &entry, 1);
    history_append(history, &entry);
    buffer_free(&payload);
}

static void found(struct raft_log *log, struct history *history)
{
    uint64_t term = log->state.vote.term + 1;
    raft_log_set_vote(log, (struct vote){.term = term});
    if (history->last_index < log->options.applied_index) {
        found_at_marker(log, history, term);
    } else {
        found_with_entry(log, history, term);
    }
}

static bool recover(struct raft_log *log, struct history *history, struct status *status)
{
    struct recovery recovery = {&log->write.writer, &log->state, history, &log->spans};
    if (!recovery_run(&recovery, log->options.may_create, status)) {
        return false;
    }
    log->unwritten_index = history->last_index + 1;
    entry_cache_restart(&log->cache, log->unwritten_index);
    bool unfounded = log->state.vote.term == 0 || log->options.founds_again;
    if (unfounded && log->options.founders.count > 0) {
        found(log, history);
    }

    /* Even with nothing to say, this seals what was recovered and buries any torn frame. */
    prepare_write(log);
    if (!perform_write(&log->write, status)) {
        return false;
    }
    record_write(log);
    return true;
}

bool raft_log_open(const struct raft_log_options *options, struct raft_log **log_out,
                   struct vote *vote_out, struct history *history_out, struct status *status)
{
    struct raft_log *log = NEW(struct raft_log);
    log->options = *options;
    log->spans.target_size = options->segment_size / SPANS_PER_SEGMENT;
    log->write.job = (struct job){.run = run_write, .finish = finish_write};
    log->write.writer = (struct segment_writer){
        .disk = options->disk,
        .segment_size = options->segment_size,
        .random = {random_next(&options->runtime->random)},
    };
    timer_init(&log->seal_timer, options->runtime, seal, log);
    timer_init(&log->retry_timer, options->runtime, submit_write, log);

    *history_out = HISTORY_EMPTY;
    if (!recover(log, history_out, status)) {
        history_free(history_out);
        raft_log_close(log);
        return false;
    }
    *vote_out = log->state.vote;
    *log_out = log;
    return true;
}

void raft_log_close(struct raft_log *log)
{
    timer_stop(&log->seal_timer);
    timer_stop(&log->retry_timer);
    segment_writer_close(&log->write.writer);
    buffer_free(&log->write.frame);
    entry_cache_free(&log->cache);
    spans_free(&log->spans);
    free(log);
}
