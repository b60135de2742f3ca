/* item.h: the stamped pieces of a row, and their order.
 *
 * A tombstone removes the items in its reach whose stamps are strictly below its own. It sorts
 * before all of them, so one pass in order can apply it. */
#ifndef ROWBOAT_MODEL_ITEM_H
#define ROWBOAT_MODEL_ITEM_H

#include "model/aggregate.h"
#include "model/stamp.h"

/* The numbers are stored and sent, and order the items at one timestamp of a column. */
enum item_kind {
    ITEM_ROW_TOMBSTONE = 0,    /* No family or qualifier; the timestamp is INT64_MAX. */
    ITEM_FAMILY_TOMBSTONE = 1, /* No qualifier; the timestamp is INT64_MAX. */
    ITEM_CELLS_TOMBSTONE = 2,  /* Reaches from `timestamp` down to `oldest_timestamp`. */
    ITEM_VALUE = 3,            /* Of those in one cell, the highest stamp wins. */
    ITEM_INPUT = 4,            /* An aggregate state. Those in one cell combine. */
    ITEM_LAST = ITEM_INPUT,
};

struct column {
    struct bytes family_key; /* See struct family. */
    struct bytes qualifier;
};

/* Borrows its bytes. Fields that a kind does not use are zero. */
struct item {
    enum item_kind kind;
    enum aggregator aggregator; /* Of an input, so that merging needs no schema. */
    struct column column;
    int64_t timestamp;
    int64_t oldest_timestamp; /* Inclusive. */
    uint64_t stamp;
    struct bytes value;
    /* If not 0, storage keeps this ITEM_VALUE's bytes elsewhere, and `value` has only a size. */
    uint64_t value_id;
};

static inline bool item_is_tombstone(const struct item *item)
{
    return item->kind <= ITEM_CELLS_TOMBSTONE;
}

static inline int column_compare(const struct column *left, const struct column *right)
{
    int order = bytes_compare(left->family_key, right->family_key);
    return order != 0 ? order : bytes_compare(left->qualifier, right->qualifier);
}

/* By column, timestamp (newest first), kind and reach (longest first). Of two items in one place,
 * unless they are inputs, the one with the higher stamp makes the other needless. */
int item_compare_places(const struct item *left, const struct item *right);

/* By place, then stamp (highest first). */
int item_compare(const struct item *left, const struct item *right);

/* Some items of one row, in order. */
struct item_source {
    /* NULL at the end. The item and its bytes are valid until the next call. */
    const struct item *(*next)(struct item_source *source);

    /* Passes over the items before the column and returns the next, as `next` does. Called only
     * when the last item returned is before the column. */
    const struct item *(*seek)(struct item_source *source, const struct column *column);

    void (*rewind)(struct item_source *source);
};

#endif
