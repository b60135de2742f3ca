/* scan.h: a read of many rows, taken in slices so that it never holds up the loop. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_SCAN_H
#define ROWBOAT_API_BIGTABLE_DATA_SCAN_H

#include "api/bigtable/data/key_set.h"
#include "model/filter.h"
#include "node/node.h"

#define FULL_SLICE_SIZE (512 * KIB)

struct scan_counts {
    uint64_t rows_seen;
    uint64_t rows_returned;
    uint64_t cells_seen;
    uint64_t cells_returned;
};

struct scan {
    uint32_t table_id;
    bool reversed;
    uint64_t row_limit;             /* 0 for none. */
    const struct filter *filter;    /* NULL for none. Borrowed. */
    struct filter_program *program; /* The filter, compiled. Owned. */

    /* Progress. */
    struct key_set rows;    /* The ranges that are not finished. Borrowed. */
    struct buffer last_key; /* The last row looked at in the current range, or empty. */
    bool met_large_row;     /* The row at `last_key` is too large, which ends the scan. */
    struct scan_counts counts;
};

void scan_free(struct scan *scan);

bool scan_is_finished(const struct scan *scan);

/* Forgets the next `count` ranges in the scan's direction. */
void scan_drop_ranges(struct scan *scan, size_t count);

/* Appends the chunks of the next few whole rows from this node's store, perhaps none. Stops at the
 * first row that brings them to `size` bytes. */
bool scan_slice(struct scan *scan, struct node *node, size_t size, struct buffer *chunks,
                struct status *status);

#endif
