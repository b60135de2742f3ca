/* copier.h: streams a copy of the database from one node to another, in bounded memory, while the
 * sender goes on applying entries. */
#ifndef ROWBOAT_STORAGE_COPIER_H
#define ROWBOAT_STORAGE_COPIER_H

#include "storage/store.h"

struct copier;

struct copier_handlers {
    /* May lose, repeat or reorder. A message is at most 2 MiB. */
    void (*send)(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count);

    /* This node began, or ceased, to send copies. Meanwhile its log should not be trimmed. */
    void (*sending_changed)(void *context, bool sending);

    /* The copy has durably replaced the database, and the write buffer is empty. Everything that
     * was read from the store is out of date. */
    void (*installed)(void *context);
};

struct copier_progress {
    bool fetching;
    uint64_t received_size;
    uint64_t total_size;
};

struct copier *copier_create(struct store *store, const struct copier_handlers *handlers,
                             void *context);

/* The runtime's lanes must have stopped. */
void copier_destroy(struct copier *copier);

/* Fetches from the node a database that stands at `index` or later. Does nothing during a fetch.
 * A fetch that stalls is given up, and a later call starts another. */
void copier_fetch(struct copier *copier, uint32_t node_id, uint64_t index);

/* What a peer's `send` produced. Anything malformed is dropped. */
void copier_receive(struct copier *copier, uint32_t sender_id, struct bytes message);

struct copier_progress copier_progress(const struct copier *copier);

#endif
