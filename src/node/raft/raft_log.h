/* raft_log.h: the durable Raft log: vote, marker and entries.
 *
 * A change shows at once, and reaches the disk in order with the next group. One group is written
 * at a time, on LANE_LOG, with one write and one sync. On a full disk it waits for room; any
 * other disk error halts the runtime. */
#ifndef ROWBOAT_NODE_RAFT_RAFT_LOG_H
#define ROWBOAT_NODE_RAFT_RAFT_LOG_H

#include "base/runtime.h"
#include "node/raft/history.h"
#include "node/raft/span_reader.h"

struct raft_log;

struct raft_log_options {
    struct runtime *runtime;
    struct disk *disk;
    size_t segment_size; /* From 4 KiB to 32 MiB. */
    size_t cache_size;
    bool may_create;
    struct membership founders; /* Unless empty, the first membership of a new log, in term 1. */
    bool founds_again;          /* They also replace that of a used log, in a new term. */
    uint64_t applied_index;     /* If the log ends before this, they go in a marker here. */
    void (*synced)(void *context, const struct synced *synced);
    void (*fetched)(void *context); /* A cursor that had to wait can go on. */
    void *context;
};

/* One consumer's place among the entries that have left the cache. A zeroed cursor is ready. It
 * must stay where it is until the runtime's lanes have stopped. The fields are private. */
struct log_cursor {
    struct raft_log *log;
    struct job job;
    bool fetching;
    bool failed;
    uint64_t generation;
    struct span span;
    struct span_reader reader;
    struct status status;
};

/* Recovers the log, all of which is then synced. The caller frees the history. */
bool raft_log_open(const struct raft_log_options *options, struct raft_log **log_out,
                   struct vote *vote_out, struct history *history_out, struct status *status);

/* The runtime's lanes must have stopped. */
void raft_log_close(struct raft_log *log);
void log_cursor_free(struct log_cursor *cursor);

void raft_log_set_vote(struct raft_log *log, struct vote vote);

/* Copies the entries, which replace those from `index` on. */
void raft_log_put(struct raft_log *log, uint64_t index, const struct entry *entries, size_t count);

/* The marker's entry must be synced. Drops the entries before `first_index`. */
void raft_log_set_marker(struct raft_log *log, const struct marker *marker, uint64_t first_index);

/* Drops every entry. */
void raft_log_install_marker(struct raft_log *log, const struct marker *marker);

/* Starts writing what has changed, unless a write is under way: call it again after `synced`. */
void raft_log_flush(struct raft_log *log);

/* Gives up to `limit` entries from `index`, which is in the log. Returns 0 if they have to be
 * fetched first. The payloads last until the cursor's next use, or until entries are replaced or
 * evicted. */
size_t raft_log_read(struct raft_log *log, struct log_cursor *cursor, uint64_t index,
                     struct entry *entries, size_t limit);

/* Drops synced entries from memory: those before `wanted_index`, and more if the cache is full. */
void raft_log_evict(struct raft_log *log, uint64_t wanted_index);

/* Whether the entries that await the disk fill the cache by themselves. */
bool raft_log_is_congested(const struct raft_log *log);

/* Whether the disk takes writes, and has `size` bytes free. */
bool raft_log_has_room(const struct raft_log *log, uint64_t size);

/* The highest first index that keeps `size` bytes of synced entries through `last_index`, or 0 if
 * there are not so many. */
uint64_t raft_log_reach_back(const struct raft_log *log, uint64_t last_index, uint64_t size);

#endif
