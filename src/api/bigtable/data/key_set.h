/* key_set.h: sets of row keys or qualifiers, as ranges. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_KEY_SET_H
#define ROWBOAT_API_BIGTABLE_DATA_KEY_SET_H

#include "base/arena.h"
#include "storage/rows.h"

/* The ranges ascend, and none is empty or touches another. */
struct key_set {
    struct key_range *ranges;
    size_t count;
};

/* These borrow their argument, and put anything else in `arena`. */
struct key_range key_range_of_key(struct bytes key, struct arena *arena);
struct key_range key_range_of_prefix(struct bytes prefix, struct arena *arena);

/* The first key after `key`, in `arena`. */
struct bytes key_successor(struct bytes key, struct arena *arena);

/* Whether the range holds its start and nothing else. */
bool key_range_is_one_key(struct key_range range);

bool key_range_is_empty(struct key_range range);

/* Whether the range ends before `key`. */
bool key_range_precedes(struct key_range range, struct bytes key);

/* The union of any ranges. It reorders the array, and lives in it. */
struct key_set key_set_of_ranges(struct key_range *ranges, size_t count);

/* Borrows keys from both sets. */
struct key_set key_set_intersect(struct key_set left, struct key_set right, struct arena *arena);

bool key_set_contains(struct key_set set, struct bytes key);

#endif
