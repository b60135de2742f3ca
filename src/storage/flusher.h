/* flusher.h: decides what the writer does next, and runs it on LANE_DATABASE, one task at a time.
 *
 * The snapshot is renewed after every task. So it is never behind when a checkpoint runs, and has
 * let go of the WAL when the next flush wants to start it afresh. */
#ifndef ROWBOAT_STORAGE_FLUSHER_H
#define ROWBOAT_STORAGE_FLUSHER_H

#include "storage/flush.h"

struct store;

enum flusher_task {
    TASK_NONE,
    TASK_FLUSH,
    TASK_DRAIN,
    TASK_CHECKPOINT,
    TASK_EMPTY_WAL,
};

enum file_hold {
    FILE_FREE,
    FILE_WANTED, /* Waiting for a flush and a checkpoint. */
    FILE_HELD,   /* No checkpoint runs, so the main file does not change. */
};

struct flusher {
    struct database writer; /* The lane's while a task runs. */
    bool has_frozen;
    bool disk_full;
    enum file_hold hold;
    uint64_t hold_index; /* The least that is wanted, and then where the held file stands. */

    /* The rest is private. */
    struct store *store;
    struct job job;
    enum flusher_task task;
    struct flush flush;
    struct flush_result result;
    struct buffer drain_resume;
    int64_t flush_duration;
    bool checkpoint_complete;

    enum backlog backlog;
    bool paused;
    bool flush_wanted;
    bool empty_wal_wanted;
    bool wal_in_use;
    bool drain_failed;    /* In the last transaction, for lack of space. */
    bool gathering;       /* Writes are scattered, so the recent level is left to fill. */
    struct flush frozen;  /* Of the last freeze. */
    struct flush tidying; /* With no buffer, at the entry at which the database stands. */
    struct horizon horizon;
    bool has_horizon;
    bool horizon_moved; /* Since the last freeze. */

    struct timer next_task;
    struct timer retry;
    struct timer tick; /* Stops when nothing is left to do. */
    unsigned quiet_ticks;
    unsigned unflushed_ticks;
};

void flusher_init(struct flusher *flusher, struct store *store);
void flusher_free(struct flusher *flusher);

/* Forgets all about an earlier database, and starts on the one that was just opened. */
void flusher_start(struct flusher *flusher);

/* How full the active buffer is. A flush is due at 1. */
double flusher_fill(const struct flusher *flusher);

void flusher_note_entry(struct flusher *flusher);
void flusher_set_horizon(struct flusher *flusher, const struct horizon *horizon);
void flusher_flush_soon(struct flusher *flusher);

/* Has memory given back at the next idle time. */
void flusher_wake(struct flusher *flusher);

/* Brings the main file up to the entries so far, and holds it there until it is released. */
void flusher_hold_file(struct flusher *flusher);
void flusher_release_file(struct flusher *flusher);

/* Starts no more tasks until it is resumed or started. Returns whether none is running. */
bool flusher_pause(struct flusher *flusher);
void flusher_resume(struct flusher *flusher);

#endif
