/* readers.h: the reads, as they run on a node that is up to date with the table's cluster.
 *
 * Each takes its request message, and appends its response. */
#ifndef ROWBOAT_API_TABLESTORE_READERS_H
#define ROWBOAT_API_TABLESTORE_READERS_H

#include "api/tablestore/typed_table.h"
#include "node/node.h"

struct read_context {
    struct node *node;
    struct typed_table schema;
    struct arena *arena;
};

typedef bool table_reader(const struct read_context *context, const void *message,
                          struct buffer *output, struct status *status);

table_reader read_one_row;      /* GetRowRequest */
table_reader read_listed_rows;  /* TableInBatchGetRowRequest */
table_reader read_row_range;    /* GetRangeRequest */
table_reader read_split_points; /* ComputeSplitPointsBySizeRequest */

#endif
