/* row_plan.h: the write of one row, from its request to its answer. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_ROW_PLAN_H
#define ROWBOAT_API_TABLESTORE_ROW_PLAN_H

#include "api/tablestore/edits.h"
#include "api/tablestore/primary_key.h"
#include "api/tablestore/responses.h"

struct row_plan {
    struct primary_key key;
    struct edits edits;
    struct row_terms terms;
    bool is_conditional;
    size_t size;                        /* Of the key and the edits. */
    const Ots__ReturnContent *returned; /* NULL if nothing is. */
};

/* Borrows from the request. Fails with INVALID_ARGUMENT or STATUS_INVALID_KEY. */
bool row_plan_parse(const struct write_context *context,
                    const Ots__RowInBatchWriteRowRequest *request, struct row_plan *plan,
                    struct status *status);

struct row_write row_plan_write(const struct row_plan *plan);

/* Checks the sum of the sizes of a request's plans. */
bool row_plan_check_size(const char *action, size_t size, struct status *status);

/* Takes the row's outcome from the command's result. The answer lives in `arena`. */
bool row_plan_answer(const struct row_plan *plan, struct reader *result, struct arena *arena,
                     struct row_answer *answer, struct status *failure);

#endif
