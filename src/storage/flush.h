/* flush.h: one transaction of the writer. Runs on its lane. */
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
};

/* Stores the buffer, then does a bounded amount of sweeping and settling. If the database fails,
 * nothing has changed. */
enum backlog flush_run(const struct flush *flush, struct database *database);

#endif
