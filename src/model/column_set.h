/* column_set.h: many ranges of columns, as bytes and in a form that can be searched.
 *
 * The bytes are each range's family, start and end, with their sizes. Ranges ascend and do not
 * overlap. */
#ifndef ROWBOAT_MODEL_COLUMN_SET_H
#define ROWBOAT_MODEL_COLUMN_SET_H

#include "base/arena.h"
#include "base/buffer.h"

struct column_range {
    struct bytes family;
    struct bytes start; /* Inclusive. */
    struct bytes end;   /* Exclusive; empty for no end. */
};

struct column_set {
    const struct column_range *ranges;
    size_t count;
};

void column_set_append(struct buffer *encoded, struct column_range range);

bool column_set_is_valid(struct bytes encoded);

/* `encoded` must be valid. The result lives in `arena`, and borrows from `encoded`. */
struct column_set column_set_decode(struct bytes encoded, struct arena *arena);

/* The range that holds the column, or else the first after it, or else NULL. */
const struct column_range *column_set_seek(struct column_set set, struct bytes family,
                                           struct bytes qualifier);

#endif
