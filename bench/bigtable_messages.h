/* bigtable_messages.h: the Bigtable messages that the load generator and the end-to-end tests use.
 *
 * All concern one table, whose families "a" and "b" are plain and "sum" is an aggregate. Every cell
 * is written at one timestamp, so that a write replaces the last. */
#ifndef ROWBOAT_BENCH_BIGTABLE_MESSAGES_H
#define ROWBOAT_BENCH_BIGTABLE_MESSAGES_H

#include "bench/message.h"

#define BIGTABLE_INSTANCE "projects/rowboat/instances/load"
#define BIGTABLE_TABLE_ID "rows"
#define BIGTABLE_DATA "/google.bigtable.v2.Bigtable/"
#define BIGTABLE_ADMIN "/google.bigtable.admin.v2.BigtableTableAdmin/"

/* Field numbers of the requests. */
enum {
    REQUEST_TABLE_NAME = 1,
    REQUEST_ROW_KEY = 2,
    MUTATE_ROW_MUTATIONS = 3,
    READ_ROWS_ROWS = 2,
    READ_ROWS_FILTER = 3,
};

/* One cell of a ReadRowsResponse. The key, family and qualifier are empty unless they change. */
struct chunk {
    struct bytes row_key;
    struct bytes family;
    struct bytes qualifier;
    struct bytes value;
    bool commits_row;
};

/* A whole CreateTableRequest. */
void bigtable_put_create_table(struct buffer *request);

/* Starts any request about the table. */
void bigtable_put_table_name(struct buffer *request);

/* Starts a MutateRow, CheckAndMutateRow or ReadModifyWriteRow request. */
void bigtable_put_row(struct buffer *request, struct bytes key);

/* Starts a ReadRowsRequest for one row. */
void bigtable_put_read(struct buffer *request, struct bytes key);

/* Starts a ReadRowsRequest for the keys from `start` up to, but without, `end`. */
void bigtable_put_scan(struct buffer *request, struct bytes start, struct bytes end);

/* These append a Mutation as field `number`. The second adds 1 to a cell of the "sum" family. */
void bigtable_put_set_cell(struct buffer *request, uint32_t number, const char *family,
                           struct bytes qualifier, struct bytes value);
void bigtable_put_add_to_cell(struct buffer *request, uint32_t number);

/* Appends a ReadModifyWriteRule that adds 1 to a cell. */
void bigtable_put_increment(struct buffer *request);

/* Returns false at the end of the response, and fails the reader if it is malformed. */
bool bigtable_next_chunk(struct reader *response, struct chunk *chunk);

/* The number in the first cell of a ReadModifyWriteRowResponse, or 0. */
uint64_t bigtable_incremented_value(struct bytes response);

#endif
