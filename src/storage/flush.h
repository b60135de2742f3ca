/* flush.h: the writer's transactions. They run on its lane. */
#ifndef ROWBOAT_STORAGE_FLUSH_H
#define ROWBOAT_STORAGE_FLUSH_H

#include "storage/write_buffer.h"

/* What a flush left for later ones to tidy. Each includes those before it. */
enum backlog {
    BACKLOG_NONE,
    BACKLOG_WAITING, /* For a later horizon. */
    BACKLOG_READY,
};

struct flush {
    struct write_buffer *buffer; /* NULL only to tidy. Is not changed. */
    uint64_t index;              /* The entry at which the database will stand. */
    /* As it was at that entry. A later one could cover a tombstone whose victims are still
     * in the active buffer. */
    struct horizon horizon;
    bool has_horizon;
    size_t block_limit; /* About the most that it should rewrite. */
};

struct flush_result {
    enum backlog backlog;
    bool scattered; /* The buffer's rows were, and so went to the recent level. */
};

/* Stores the buffer, then does a bounded amount of sweeping and settling. If the database fails,
 * nothing has changed. */
struct flush_result flush_run(const struct flush *flush, struct database *database);

/* Moves a part of the recent level down, as levels_drain() does. The flush has no buffer. */
void flush_drain(const struct flush *flush, struct database *database, struct buffer *resume);

#endif
