#include "storage/flusher.h"

#include "base/assert.h"
#include "storage/store_internal.h"

#define TICK SECOND
#define RETRY_DELAY SECOND

enum {
    IDLE_TICKS = 3,
    MAX_UNFLUSHED_TICKS = 60, /* So that a trickle of writes cannot put off tidying for ever. */
    LOG_BYTES_PER_BUFFER_BYTE = 2, /* Bounds the log that a restart must apply. */
    CHECKPOINT_PAGE_COUNT = 256,
    /* Bounds a flush and the recent level, and so the WAL that a restart must check. */
    REWRITTEN_BYTES_PER_BUFFER_BYTE = 3,
    FULL_DISK_DIVISOR = 4, /* Of that bound, since the WAL needs as much free space. */
};

static struct runtime *runtime_of(const struct flusher *flusher)
{
    return flusher->store->options.runtime;
}

double flusher_fill(const struct flusher *flusher)
{
    const struct write_buffer *active = &flusher->store->active;
    size_t size = MAX(write_buffer_size(active), active->log_size / LOG_BYTES_PER_BUFFER_BYTE);
    return (double)size / (double)flusher->store->write_buffer_size;
}

static size_t block_limit(const struct flusher *flusher)
{
    size_t size = REWRITTEN_BYTES_PER_BUFFER_BYTE * flusher->store->write_buffer_size;
    return size / DATABASE_PAGE_SIZE / (flusher->disk_full ? FULL_DISK_DIVISOR : 1);
}

static void freeze(struct flusher *flusher)
{
    struct store *store = flusher->store;
    store->options.handlers->freezing(store->options.context);
    struct write_buffer empty = store->frozen;
    store->frozen = store->active;
    store->active = empty;

    flusher->has_frozen = true;
    flusher->frozen = (struct flush){
        .buffer = &store->frozen,
        .index = store->last_index,
        .horizon = flusher->horizon,
        .has_horizon = flusher->has_horizon,
    };
    flusher->flush_wanted = false;
    flusher->unflushed_ticks = 0;
    flusher->horizon_moved = false;
}

static bool hold_needs_checkpoint(const struct flusher *flusher)
{
    return flusher->hold == FILE_WANTED && flusher->store->flushed_index >= flusher->hold_index;
}

/* Reads pay for the recent level, so it stays only while it spares the writer. */
static bool drain_is_due(const struct flusher *flusher)
{
    bool may_stay = flusher->gathering || flusher->hold == FILE_HELD;
    return flusher->store->recent_block_count > (may_stay ? block_limit(flusher) : 0);
}

static enum flusher_task choose_transaction(const struct flusher *flusher)
{
    /* A drain makes the next flush smaller. If it does not fit, a deletion may make room. */
    bool drain_first =
        flusher->store->recent_block_count > block_limit(flusher) && !flusher->drain_failed;
    if (!drain_first && (flusher->has_frozen || flusher->backlog == BACKLOG_READY)) {
        return TASK_FLUSH;
    }
    return drain_is_due(flusher) ? TASK_DRAIN : TASK_NONE;
}

static enum flusher_task choose_task(const struct flusher *flusher)
{
    if (flusher->hold != FILE_HELD) {
        if (hold_needs_checkpoint(flusher) ||
            flusher->writer.wal_page_count >= CHECKPOINT_PAGE_COUNT) {
            return TASK_CHECKPOINT;
        }
        if (flusher->empty_wal_wanted) {
            return TASK_EMPTY_WAL;
        }
    }
    return choose_transaction(flusher);
}

/* Always runs between entries. */
static void schedule(void *context)
{
    struct flusher *flusher = context;
    if (flusher->paused) {
        return;
    }
    if (!flusher->has_frozen && (flusher->flush_wanted || flusher_fill(flusher) >= 1)) {
        freeze(flusher);
    }
    if (flusher->task != TASK_NONE || flusher->retry.armed) {
        return;
    }
    flusher->task = choose_task(flusher);
    if (flusher->task != TASK_NONE) {
        bool storing = flusher->task == TASK_FLUSH && flusher->has_frozen;
        flusher->flush = storing ? flusher->frozen : flusher->tidying;
        flusher->flush.block_limit = block_limit(flusher);
        runtime_of(flusher)->submit(runtime_of(flusher), LANE_DATABASE, &flusher->job);
    }
}

static void run_task(struct job *job)
{
    struct flusher *flusher = CONTAINER_OF(job, struct flusher, job);
    if (flusher->task == TASK_FLUSH) {
        int64_t started_at = runtime_now(runtime_of(flusher));
        flusher->result = flush_run(&flusher->flush, &flusher->writer);
        flusher->flush_duration = runtime_now(runtime_of(flusher)) - started_at;
    } else if (flusher->task == TASK_DRAIN) {
        flush_drain(&flusher->flush, &flusher->writer, &flusher->drain_resume);
    } else {
        flusher->checkpoint_complete =
            database_checkpoint(&flusher->writer, flusher->task == TASK_EMPTY_WAL);
    }
}

static void note_disk_full(struct flusher *flusher, bool full)
{
    const struct logger *logger = &runtime_of(flusher)->logger;
    if (full && !flusher->disk_full) {
        LOG_WARNING(logger, "%s; trying again until there is space",
                    flusher->writer.failure.message);
    } else if (!full && flusher->disk_full) {
        LOG_INFO(logger, "the database has space again");
    }
    flusher->disk_full = full;
}

static void finish_failure(struct flusher *flusher, enum flusher_task task)
{
    if (flusher->writer.failure.code != STATUS_RESOURCE_EXHAUSTED) {
        runtime_halt(runtime_of(flusher), &flusher->writer.failure);
    }
    note_disk_full(flusher, true);
    if (task == TASK_FLUSH || task == TASK_DRAIN) {
        flusher->drain_failed = task == TASK_DRAIN;
        flusher->empty_wal_wanted = true; /* It may hold space that the next attempt needs. */
    }
    timer_start(&flusher->retry, RETRY_DELAY);
}

static void note_commit(struct flusher *flusher, enum backlog backlog)
{
    flusher->backlog = backlog;
    flusher->wal_in_use = true;
    flusher->drain_failed = false;
}

/* It may have moved down tombstones, and the last one leaves free pages that nothing will fill. */
static void finish_drain(struct flusher *flusher)
{
    bool last = flusher->store->recent_block_count == 0;
    note_commit(flusher, last ? BACKLOG_READY : MAX(flusher->backlog, BACKLOG_WAITING));
    if (!flusher->has_frozen) {
        note_disk_full(flusher, false);
    }
}

static void finish_flush(struct flusher *flusher)
{
    struct store *store = flusher->store;
    note_commit(flusher, flusher->result.backlog);
    note_disk_full(flusher, false);
    if (flusher->flush.buffer != NULL) {
        flusher->gathering = flusher->result.scattered;
        flusher->tidying = flusher->frozen;
        flusher->tidying.buffer = NULL;
        histogram_add(&runtime_of(flusher)->metrics.flushes, flusher->flush_duration);
        write_buffer_clear(&store->frozen);
        flusher->has_frozen = false;
        schedule(flusher); /* First, because freezing a full buffer is what makes room. */
        store->options.handlers->flushed(store->options.context, store->flushed_index);
    }
}

static void finish_checkpoint(struct flusher *flusher, enum flusher_task task)
{
    if (task == TASK_EMPTY_WAL) {
        flusher->empty_wal_wanted = false;
        flusher->wal_in_use = !flusher->checkpoint_complete;
    } else if (!flusher->checkpoint_complete) {
        timer_start(&flusher->retry, RETRY_DELAY); /* Another process is reading the database. */
    } else if (hold_needs_checkpoint(flusher)) {
        flusher->hold = FILE_HELD;
        flusher->hold_index = flusher->store->flushed_index;
    }
    if (!flusher->has_frozen && !drain_is_due(flusher)) {
        note_disk_full(flusher, false);
    }
}

static void finish_task(struct job *job)
{
    struct flusher *flusher = CONTAINER_OF(job, struct flusher, job);
    enum flusher_task task = flusher->task;
    flusher->task = TASK_NONE;
    if (flusher->writer.failed) {
        finish_failure(flusher, task);
        return;
    }
    store_renew_snapshot(flusher->store);
    if (task == TASK_FLUSH) {
        finish_flush(flusher);
    } else if (task == TASK_DRAIN) {
        finish_drain(flusher);
    } else {
        finish_checkpoint(flusher, task);
    }
    schedule(flusher);
    flusher_wake(flusher);
}

static bool flush_would_help(const struct flusher *flusher)
{
    const struct store *store = flusher->store;
    return store->last_index != flusher->frozen.index || write_buffer_size(&store->active) > 0 ||
           (flusher->horizon_moved && flusher->backlog == BACKLOG_WAITING);
}

/* An idle store flushes, drains, empties its WAL, gives back its memory, and then falls silent. */
static void tick(void *context)
{
    struct flusher *flusher = context;
    bool idle = ++flusher->quiet_ticks >= IDLE_TICKS;
    if (flush_would_help(flusher)) {
        flusher->flush_wanted |= idle || ++flusher->unflushed_ticks >= MAX_UNFLUSHED_TICKS;
    } else if (idle && flusher->task == TASK_NONE && !flusher->has_frozen) {
        flusher->gathering = false;
        if (!drain_is_due(flusher) && (!flusher->wal_in_use || flusher->hold == FILE_HELD)) {
            store_release_memory(flusher->store);
            return;
        }
        flusher->empty_wal_wanted = true;
    }
    schedule(flusher);
    flusher_wake(flusher);
}

void flusher_init(struct flusher *flusher, struct store *store)
{
    flusher->store = store;
    flusher->job = (struct job){.run = run_task, .finish = finish_task};
    timer_init(&flusher->next_task, runtime_of(flusher), schedule, flusher);
    timer_init(&flusher->retry, runtime_of(flusher), schedule, flusher);
    timer_init(&flusher->tick, runtime_of(flusher), tick, flusher);
}

void flusher_free(struct flusher *flusher)
{
    buffer_free(&flusher->drain_resume);
    timer_stop(&flusher->next_task);
    timer_stop(&flusher->retry);
    timer_stop(&flusher->tick);
}

void flusher_start(struct flusher *flusher)
{
    ASSERT(flusher->task == TASK_NONE && flusher->hold == FILE_FREE);
    flusher->has_frozen = false;
    flusher->disk_full = false;
    flusher->drain_failed = false;
    flusher->gathering = false;
    flusher->tidying = (struct flush){.index = flusher->store->flushed_index};
    flusher->frozen = flusher->tidying;
    flusher->has_horizon = false;
    flusher->backlog = BACKLOG_READY; /* The first transaction finds out. */
    flusher_resume(flusher);
}

void flusher_wake(struct flusher *flusher)
{
    if (!flusher->tick.armed) {
        timer_start(&flusher->tick, TICK);
    }
}

void flusher_note_entry(struct flusher *flusher)
{
    flusher->quiet_ticks = 0;
    flusher_wake(flusher);
    if (flusher_fill(flusher) >= 1) {
        schedule(flusher);
    }
}

static bool horizons_equal(const struct horizon *left, const struct horizon *right)
{
    bool equal = left->count == right->count;
    for (size_t index = 0; equal && index < left->count; index++) {
        equal = left->origins[index].cluster_id == right->origins[index].cluster_id &&
                left->origins[index].stamp == right->origins[index].stamp;
    }
    return equal;
}

void flusher_set_horizon(struct flusher *flusher, const struct horizon *horizon)
{
    if (!flusher->has_horizon || !horizons_equal(&flusher->horizon, horizon)) {
        flusher->horizon = *horizon;
        flusher->has_horizon = true;
        flusher->horizon_moved = true;
        flusher_wake(flusher);
    }
}

void flusher_flush_soon(struct flusher *flusher)
{
    flusher->flush_wanted = true;
    timer_start_this_turn(&flusher->next_task);
}

void flusher_hold_file(struct flusher *flusher)
{
    ASSERT(flusher->hold == FILE_FREE);
    flusher->hold = FILE_WANTED;
    flusher->hold_index = flusher->store->last_index;
    flusher_flush_soon(flusher);
}

void flusher_release_file(struct flusher *flusher)
{
    flusher->hold = FILE_FREE;
    timer_start_this_turn(&flusher->next_task);
    flusher_wake(flusher);
}

bool flusher_pause(struct flusher *flusher)
{
    flusher->paused = true;
    return flusher->task == TASK_NONE;
}

void flusher_resume(struct flusher *flusher)
{
    flusher->paused = false;
    timer_start_this_turn(&flusher->next_task);
}
