/* selection.h: the part of a row that a read asks for. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_SELECTION_H
#define ROWBOAT_API_TABLESTORE_SELECTION_H

#include "api/tablestore/filters.h"
#include "api/tablestore/primary_key.h"

/* A stored row has no limit, but what one response holds of it does. */
#define MAX_RESPONSE_SIZE (64 * MIB)

/* The fields that GetRow, BatchGetRow and GetRange share. */
struct selection_request {
    const ProtobufCBinaryData *columns;
    size_t column_count;
    const Ots__TimeRange *time_range;
    bool has_max_versions;
    int32_t max_versions;
    ProtobufCBinaryData filter;
    ProtobufCBinaryData start_column;
    ProtobufCBinaryData end_column;
};

#define SELECTION_REQUEST_OF(message)                                                   \
    ((struct selection_request){(message)->columns_to_get, (message)->n_columns_to_get, \
                                (message)->time_range, (message)->has_max_versions,     \
                                (message)->max_versions, (message)->filter,             \
                                (message)->start_column, (message)->end_column})

struct selection {
    struct bytes *columns; /* Sorted. With none, every column is wanted. */
    size_t column_count;
    struct bytes start_column;
    struct bytes end_column; /* Exclusive; empty for no end. */
    int64_t start_timestamp;
    int64_t end_timestamp; /* Exclusive. */
    size_t max_versions;
    struct read_filter filter;
    bool returns_bare_keys; /* Whether a row counts when none of its cells is selected. */
};

/* The selection lives in `arena` and borrows from the request. Fails with INVALID_ARGUMENT. */
bool selection_parse(const struct typed_table *schema, struct selection_request request,
                     struct arena *arena, struct selection *selection, struct status *status);

/* Writes the selected parts of rows. Zero it and set `selection`. */
struct selector {
    const struct selection *selection;
    struct buffer rows;  /* A PlainBuffer of those that were selected. */
    size_t row_count;    /* Likewise. */
    size_t scanned_size; /* Of the keys and selected cells of all rows, before the filter. */

    /* Private. */
    struct typed_cell *cells;
    size_t cell_count;
    size_t cell_capacity;
    struct arena copies;
};

/* Reads a row. Fails with INVALID_ARGUMENT once the rows outgrow MAX_RESPONSE_SIZE. */
bool selector_add_row(struct selector *selector, const struct primary_key *key,
                      struct cell_source *cells, struct status *status);

void selector_free(struct selector *selector);

bool selection_check_response_size(size_t size, struct status *status);

#endif
