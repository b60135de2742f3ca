/* batch_plan.h: one table's part of BatchWriteRow, from its request to its answer. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_BATCH_PLAN_H
#define ROWBOAT_API_TABLESTORE_BATCH_PLAN_H

#include "api/tablestore/row_plan.h"

struct batch_plan {
    struct row_plan *rows;
    size_t size; /* Of all the rows. */
    struct route route;
    struct command command;             /* Of the rows that have not failed, which may be none. */
    Ots__TableInBatchResponse response; /* A row is NULL until it has an answer. */
};

/* Starts a plan with no command, whose rows are all unanswered. */
void batch_plan_begin(struct batch_plan *plan, const Ots__TableInBatchWriteRowRequest *request,
                      struct arena *arena);

/* Returns false if the whole request must fail. A row that fails alone gets its answer. */
bool batch_plan_parse(struct batch_plan *plan, const struct write_context *context,
                      const Ots__TableInBatchWriteRowRequest *request, bool is_atomic,
                      struct status *status);

/* These answer the rows that remain. */
void batch_plan_fail(struct batch_plan *plan, const struct status *failure, struct arena *arena);
void batch_plan_answer(struct batch_plan *plan, struct bytes result, struct arena *arena);

#endif
