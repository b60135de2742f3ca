/* responses.h: the parts that responses share. Everything returned lives in `arena`. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_RESPONSES_H
#define ROWBOAT_API_TABLESTORE_RESPONSES_H

#include "api/tablestore/errors.h"
#include "model/typed_value.h"

/* What a row that succeeded is answered with. */
struct row_answer {
    Ots__ConsumedCapacity *consumed;
    bool has_row;
    struct bytes row; /* A PlainBuffer, or empty for a row that was not found. */
};

struct bytes response_pack(const ProtobufCMessage *message, struct arena *arena);

/* The size that capacity units are charged for. */
size_t response_cells_size(struct typed_cells cells);

/* A size of 0 costs nothing. */
Ots__ConsumedCapacity *response_consumed(size_t read_size, size_t written_size,
                                         struct arena *arena);

Ots__RowResponse response_of_row(const struct row_answer *answer);

/* For the rows of a batch. These borrow the answer and copy the failure. */
Ots__RowInBatchResponse *response_batch_row(const struct row_answer *answer, struct arena *arena);
Ots__RowInBatchResponse *response_failed_row(const struct status *failure, struct arena *arena);

/* With room for the rows, which the caller fills in. */
Ots__TableInBatchResponse response_batch_table(ProtobufCBinaryData name, size_t row_count,
                                               struct arena *arena);

#endif
