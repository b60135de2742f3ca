/* primary_key.h: typed keys as row keys that sort in the same order. No I/O.
 *
 * The columns are concatenated. An INTEGER is 8 big-endian bytes with the sign bit flipped. A
 * STRING or BINARY has each 00 written as 00 FF, and ends with 00 01. */
#ifndef ROWBOAT_API_TABLESTORE_PRIMARY_KEY_H
#define ROWBOAT_API_TABLESTORE_PRIMARY_KEY_H

#include "api/tablestore/plain_buffer.h"
#include "api/tablestore/typed_table.h"
#include "storage/rows.h"

struct primary_key {
    struct bytes encoded;
    struct typed_cell columns[MAX_KEY_COLUMNS];
    size_t count;
    /* If not 0, the column that the server generates, which is 0 for now, and where it ends. */
    size_t generated_index;
    size_t generated_end;
};

static inline struct typed_cells primary_key_cells(const struct primary_key *key)
{
    return (struct typed_cells){key->columns, key->count};
}

/* The key lives in `arena` and borrows from the cells. Fails with STATUS_INVALID_KEY if they do not
 * match the schema, and with INVALID_ARGUMENT if no schema would allow them. */
bool primary_key_parse(const struct typed_table *schema, struct plain_cells cells,
                       bool may_generate, struct arena *arena, struct primary_key *key,
                       struct status *status);

/* The same for a PlainBuffer that holds the key of a row to read. */
bool primary_key_parse_buffer(const struct typed_table *schema, struct bytes buffer,
                              struct arena *arena, struct primary_key *key, struct status *status);

/* For a row of the table. The key lives in `arena`, and borrows names from the schema. */
void primary_key_decode(const struct typed_table *schema, struct bytes encoded, struct arena *arena,
                        struct primary_key *key);

/* The row keys from the PlainBuffer `start`, inclusive, to `end`, exclusive. */
struct typed_range {
    struct key_range keys; /* Lives in an arena. */
    bool is_empty;
};

bool primary_key_parse_range(const struct typed_table *schema, struct bytes start, struct bytes end,
                             bool backward, struct arena *arena, struct typed_range *range,
                             struct status *status);

#endif
