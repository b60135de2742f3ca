#include "storage/flush.h"

#include "storage/levels.h"
#include "storage/packer.h"

enum {
    TIDIED_BLOCKS = 256,        /* In one transaction, for sweeping and again for settling. */
    DRAINS_PER_BLOCK_LIMIT = 4, /* A drain is shorter, since a flush may come to wait for it. */
};

static const struct horizon *horizon_of(const struct flush *flush)
{
    return flush->has_horizon ? &flush->horizon : NULL;
}

/* Returns whether the erasure is swept to its end. */
static bool sweep(struct erasure erasure, struct levels *levels, struct database *database,
                  size_t *budget)
{
    if (erasure.resume.size == 0 || *budget == 0) {
        return erasure.resume.size == 0;
    }
    struct buffer resume = {0};
    buffer_assign(&resume, erasure.resume);
    for (; resume.size > 0 && *budget > 0; --*budget) {
        levels_sweep_block(levels, &erasure, &resume);
    }
    erasure.resume = buffer_bytes(&resume);
    erasure_store_progress(&erasure, database);
    buffer_free(&resume);
    return erasure.resume.size == 0;
}

static enum backlog sweep_erasures(const struct flush *flush, const struct erasures *erasures,
                                   struct levels *levels, struct database *database)
{
    enum backlog backlog = BACKLOG_NONE;
    size_t budget = TIDIED_BLOCKS;
    for (size_t index = 0; index < erasures->count; index++) {
        const struct erasure *erasure = &erasures->sorted[index];
        if (!sweep(*erasure, levels, database, &budget)) {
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

static enum backlog settle_blocks(const struct flush *flush, struct levels *levels,
                                  struct database *database)
{
    struct buffer key = {0};
    bool waiting = false;
    size_t budget = TIDIED_BLOCKS;
    for (; budget > 0 && packer_find_due_block(database, horizon_of(flush), &key, &waiting);
         budget--) {
        levels_settle_block(levels, buffer_bytes(&key));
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

struct flush_result flush_run(const struct flush *flush, struct database *database)
{
    struct flush_result result = {0};
    struct erasures erasures = {0};
    struct levels *levels = levels_create(database, horizon_of(flush), &erasures);
    database_begin(database);
    if (flush->buffer != NULL) {
        state_buffer_store(&flush->buffer->state, database);
        erasures_store(&flush->buffer->erasures, database);
    }
    erasures_load(&erasures, database);
    if (flush->buffer != NULL) {
        result.scattered = levels_store(levels, &flush->buffer->rows, flush->block_limit);
    }
    enum backlog unswept = sweep_erasures(flush, &erasures, levels, database);
    enum backlog unsettled = settle_blocks(flush, levels, database);
    result.backlog = MAX(unswept, unsettled);
    /* Last, so as to move no page that is about to be freed. */
    if (result.backlog != BACKLOG_READY && give_back_space(flush, database)) {
        result.backlog = BACKLOG_READY;
    }
    database_commit(database, flush->index);
    levels_destroy(levels);
    erasures_free(&erasures);
    return result;
}

void flush_drain(const struct flush *flush, struct database *database, struct buffer *resume)
{
    struct erasures erasures = {0};
    struct levels *levels = levels_create(database, horizon_of(flush), &erasures);
    database_begin(database);
    erasures_load(&erasures, database);
    levels_drain(levels, resume, flush->block_limit / DRAINS_PER_BLOCK_LIMIT);
    database_commit(database, flush->index);
    levels_destroy(levels);
    erasures_free(&erasures);
}
