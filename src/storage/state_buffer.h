/* state_buffer.h: the changes to the state map that have yet to be flushed.
 *
 * Its pairs are newer than its gaps, which are ranges deleted from everything older. */
#ifndef ROWBOAT_STORAGE_STATE_BUFFER_H
#define ROWBOAT_STORAGE_STATE_BUFFER_H

#include "storage/database.h"
#include "storage/rows.h"

/* A pair, or a gap from `key` to `value`, which is empty if the gap has no end. */
struct state_node {
    RB_ENTRY(state_node) link;
    struct bytes key;
    struct bytes value;
    uint8_t data[];
};

RB_HEAD(state_tree, state_node);

/* A zeroed buffer is empty. */
struct state_buffer {
    size_t size; /* The memory that it uses. */
    struct state_tree pairs;
    struct state_tree gaps; /* No two touch. */
};

void state_buffer_free(struct state_buffer *buffer);

/* These copy their arguments. */
void state_buffer_put(struct state_buffer *buffer, struct bytes key, struct bytes value);
void state_buffer_delete(struct state_buffer *buffer, struct key_range range);

/* These return NULL if there is none. */
struct state_node *state_buffer_first_from(struct state_buffer *buffer, struct bytes key);
struct state_node *state_buffer_next(struct state_node *pair);
struct state_node *state_buffer_gap_at(struct state_buffer *buffer, struct bytes key);

void state_buffer_store(struct state_buffer *buffer, struct database *database);

#endif
