/* batch_shape.h: the rules that BatchWriteRow and BatchGetRow share. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_BATCH_SHAPE_H
#define ROWBOAT_API_TABLESTORE_BATCH_SHAPE_H

#include "api/tablestore/errors.h"
#include "base/bytes.h"

enum {
    MAX_ROWS_WRITTEN = 200,
    MAX_ROWS_READ = 100,
};

/* Zero it and set `row_limit`, which is one of those above. */
struct batch_shape {
    size_t row_limit;
    size_t row_count;
    struct bytes tables[MAX_ROWS_WRITTEN];
    size_t table_count;
};

/* Fails with INVALID_ARGUMENT for a bad or repeated name, or too many rows or tables. */
bool batch_shape_add(struct batch_shape *shape, ProtobufCBinaryData table, size_t row_count,
                     struct status *status);

#endif
