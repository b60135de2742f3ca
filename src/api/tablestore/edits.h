/* edits.h: the cells of a write, checked and turned into mutations. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_EDITS_H
#define ROWBOAT_API_TABLESTORE_EDITS_H

#include "api/tablestore/plain_buffer.h"
#include "api/tablestore/typed_table.h"
#include "model/command.h"

/* What a write is judged against. */
struct write_context {
    struct typed_table schema;
    int64_t now;
    struct arena *arena; /* Holds all that is built. */
};

struct edits {
    struct mutation_list list;
    size_t size; /* Of the names and values. */
    size_t increment_count;
    bool only_deletes_columns;
};

/* Borrows from the row. Fails with INVALID_ARGUMENT. */
bool edits_parse(const struct write_context *context, Ots__OperationType operation,
                 const struct plain_row *row, struct edits *edits, struct status *status);

bool edits_increment(const struct edits *edits, struct bytes column);

#endif
