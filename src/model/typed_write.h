/* typed_write.h: what COMMAND_TYPED_WRITE adds to a row's mutations, and what it returns.
 *
 * A typed table has an owner, one family, and cells that typed_value.h describes. A row exists if
 * it has a cell. So that it can exist without columns, a write that may leave none sets a marker:
 * an empty value under the empty qualifier. */
#ifndef ROWBOAT_MODEL_TYPED_WRITE_H
#define ROWBOAT_MODEL_TYPED_WRITE_H

#include "base/status.h"
#include "model/typed_condition.h"

#define TYPED_FAMILY bytes_of_string("cf")

/* The numbers are stored and sent. */
enum row_expectation {
    EXPECT_NOTHING = 0,
    EXPECT_ROW = 1,
    EXPECT_NO_ROW = 2,
    EXPECT_LAST = EXPECT_NO_ROW,
};

/* A row fails with ABORTED unless the expectation and the condition hold. It fails with
 * INVALID_ARGUMENT if an increment overflows, or finds a value that is not an integer. */
struct row_terms {
    enum row_expectation expectation;
    struct typed_condition condition;
    bool skips_missing_row; /* Succeed without a change, rather than create the row. */
    /* If not 0, the 8 bytes of the key that end here are a big-endian number, to which is added a
     * positive one that is higher than any generated before. */
    size_t generated_end;
};

void row_terms_encode(const struct row_terms *terms, struct buffer *output);

/* Fails the reader if the encoding is bad, or does not suit a key of that size. */
struct row_terms row_terms_decode(struct reader *reader, size_t key_size, struct arena *arena);

/* Of a row that succeeded. */
struct row_outcome {
    int64_t generated;
    struct typed_cells
        counters; /* The new cell of each increment, in the order of the mutations. */
};

/* The command's result is one of these for each row, in order. */
void row_outcome_put(struct buffer *result, const struct row_outcome *outcome);
void row_outcome_put_failure(struct buffer *result, const struct status *failure);

/* Returns false if the row failed. Cells live in `arena`, and borrow their names from the result.
 */
bool row_outcome_next(struct reader *result, struct arena *arena, struct row_outcome *outcome,
                      struct status *failure);

#endif
