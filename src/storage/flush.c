#include "storage/flush.h"

#include "storage/rewriter.h"

enum {
    TIDIED_BLOCKS = 256, /* In one transaction, for sweeping and again for settling. */
    PREFETCH_DISTANCE = 8,
};

static const struct horizon *horizon_of(const struct flush *flush)
{
    return flush->has_horizon ? &flush->horizon : NULL;
}

static void store_rows(const struct row_buffer *buffer, struct rewriter *rewriter,
                       const struct database *database)
{
    struct buffered_row **rows = row_buffer_sort(buffer);
    for (size_t index = 0; index < buffer->count && !database->failed; index++) {
        __builtin_prefetch(rows[MIN(index + PREFETCH_DISTANCE, buffer->count - 1)]->data);
        struct buffered_source source;
        rewriter_change_row(rewriter, buffered_row_key(rows[index]),
                            buffered_source_begin(&source, rows[index]));
    }
    rewriter_end_changes(rewriter);
    free(rows);
}

/* Returns whether the erasure is swept to its end. */
static bool sweep(struct erasure erasure, struct rewriter *rewriter, struct database *database,
                  size_t *budget)
{
    if (erasure.resume.size == 0 || *budget == 0) {
        return erasure.resume.size == 0;
    }
    struct buffer resume = {0};
    buffer_assign(&resume, erasure.resume);
    for (; resume.size > 0 && *budget > 0; --*budget) {
        rewriter_sweep_block(rewriter, &erasure, &resume);
    }
    erasure.resume = buffer_bytes(&resume);
    erasure_store_progress(&erasure, database);
    buffer_free(&resume);
    return erasure.resume.size == 0;
}

static enum backlog sweep_erasures(const struct flush *flush, const struct erasures *erasures,
                                   struct rewriter *rewriter, struct database *database)
{
    enum backlog backlog = BACKLOG_NONE;
    size_t budget = TIDIED_BLOCKS;
    for (size_t index = 0; index < erasures->count; index++) {
        const struct erasure *erasure = &erasures->sorted[index];
        if (!sweep(*erasure, rewriter, database, &budget)) {
            backlog = BACKLOG_READY;
        } else if (erasure->stamp == ERASED_FOR_GOOD ||
                   horizon_covers(horizon_of(flush), erasure->stamp)) {
            erasure_forget(erasure, database);
        } else {
            backlog = MAX(backlog, BACKLOG_WAITING);
        }
    }
    return backlog;
}

static enum backlog settle_blocks(const struct flush *flush, struct rewriter *rewriter,
                                  struct database *database)
{
    struct buffer key = {0};
    bool waiting = false;
    size_t budget = TIDIED_BLOCKS;
    for (; budget > 0 && packer_find_due_block(database, horizon_of(flush), &key, &waiting);
         budget--) {
        rewriter_settle_block(rewriter, buffer_bytes(&key));
    }
    buffer_free(&key);
    if (budget == 0) {
        return BACKLOG_READY;
    }
    return waiting ? BACKLOG_WAITING : BACKLOG_NONE;
}

/* Keeps the free pages that another flush of this size would fill. */
static bool give_back_space(const struct flush *flush, struct database *database)
{
    size_t spare_size = MIB + (flush->buffer != NULL ? write_buffer_size(flush->buffer) : 0);
    return database_shrink(database, spare_size);
}

enum backlog flush_run(const struct flush *flush, struct database *database)
{
    struct erasures erasures = {0};
    struct rewriter *rewriter = rewriter_create(database, horizon_of(flush), &erasures);
    database_begin(database);
    if (flush->buffer != NULL) {
        state_buffer_store(&flush->buffer->state, database);
        erasures_store(&flush->buffer->erasures, database);
    }
    erasures_load(&erasures, database);
    if (flush->buffer != NULL) {
        store_rows(&flush->buffer->rows, rewriter, database);
    }
    enum backlog unswept = sweep_erasures(flush, &erasures, rewriter, database);
    enum backlog unsettled = settle_blocks(flush, rewriter, database);
    enum backlog backlog = MAX(unswept, unsettled);
    /* Last, so as to move no page that is about to be freed. */
    if (backlog != BACKLOG_READY && give_back_space(flush, database)) {
        backlog = BACKLOG_READY;
    }
    database_commit(database, flush->index);
    rewriter_destroy(rewriter);
    erasures_free(&erasures);
    return backlog;
}
