/* merge.h: the one merge rule, for reads, flushes and writes alike.
 *
 * The output is what applying all the sources' items in stamp order would leave, whatever source
 * each came from. It streams: memory grows only with the tombstones that overlap in one column. */
#ifndef ROWBOAT_MODEL_MERGE_H
#define ROWBOAT_MODEL_MERGE_H

#include "model/item.h"
#include "model/reach.h"

enum {
    MERGE_MAX_SOURCES = 5
};

struct merge_rules {
    /* Tombstones that this covers are applied and then left out. */
    const struct horizon *forget_tombstones;
    /* Neighbouring inputs of a cell that this covers become one, with the highest stamp. */
    const struct horizon *fold_inputs;
    /* If set, hears of each value with an id that is left out, other than by seeking. */
    void (*discard)(void *context, const struct item *item);
    void *context;
};

/* A zeroed merge is ready for merge_begin(), and can be reused. */
struct merge {
    /* These change exactly when the family, or the column, of the items taken does. */
    uint32_t family_number;
    uint32_t column_number;
    size_t left_out_count; /* Items stepped over or folded since merge_begin(). */

    /* The rest is private. */
    struct merge_rules rules;
    struct item_source *sources[MERGE_MAX_SOURCES];
    const struct item *heads[MERGE_MAX_SOURCES];
    size_t source_count;
    size_t taken_from; /* The source whose head is spent, or `source_count`. */
    struct buffer family_key;
    struct buffer qualifier;
    uint64_t row_floor; /* Stamps below a floor are deleted. */
    uint64_t family_floor;
    struct reach reach;
    int64_t last_reach_newest; /* The timestamps of the last tombstone to enter `reach`. */
    int64_t last_reach_oldest;
    bool cell_has_value;
    int64_t cell_timestamp;
    struct accumulator accumulator;
    struct item folded;
    struct buffer target;
};

/* The sources must be at their starts, and are borrowed. The rules are copied. */
void merge_begin(struct merge *merge, struct item_source *const *sources, size_t source_count,
                 const struct merge_rules *rules);

/* NULL at the end. The item is valid until the next call. */
const struct item *merge_next(struct merge *merge);

/* Passes over all items before the column, which may point into the last item. Tombstones that
 * are passed over still apply. */
void merge_seek(struct merge *merge, const struct column *column);

/* Passes over the rest of the last item's column. */
void merge_skip_column(struct merge *merge);

void merge_rewind(struct merge *merge);
void merge_free(struct merge *merge);

#endif
