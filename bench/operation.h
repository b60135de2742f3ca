/* operation.h: what the load generator asks of any server, and the answer that it must get.
 *
 * Rows are numbered. A value starts with its row's number, so any read can be checked without
 * remembering what was written. */
#ifndef ROWBOAT_BENCH_OPERATION_H
#define ROWBOAT_BENCH_OPERATION_H

#include "base/bytes.h"

enum {
    VALUE_SIZE = 100,
    WIDE_ROW_CELLS = 10,
    BATCH_ROWS = 100,
    SCAN_ROWS = 1000,
    FILTERED_SCAN_STEP = 10,
};

/* Matches the values of every tenth row. */
#define FILTERED_SCAN_PATTERN ".{9}0.*"

enum operation_kind {
    OPERATION_CREATE_TABLE,
    OPERATION_WRITE,
    OPERATION_WIDE_WRITE, /* To rows of its own, which nothing reads. */
    OPERATION_BATCH,
    OPERATION_CONDITIONAL_WRITE, /* If the row exists, which it does. */
    OPERATION_INCREMENT,
    OPERATION_SUM,
    OPERATION_READ_COUNTER, /* What increments or sums came to. */
    OPERATION_READ,
    OPERATION_SCAN,
    OPERATION_FILTERED_SCAN,
    OPERATION_KIND_COUNT,
};

struct operation {
    enum operation_kind kind;
    uint32_t rows[BATCH_ROWS]; /* All but a batch use the first alone. */
    uint64_t salt;             /* Makes the values differ from those that they replace. */
    uint64_t counter_total;    /* What OPERATION_READ_COUNTER must find. */
};

/* What has arrived so far. */
struct answer {
    size_t good_count; /* Of rows read or written. */
    bool wrong;
};

/* Neither is NUL-terminated. */
struct key {
    char text[14];
};

struct value {
    char text[VALUE_SIZE];
};

#define BYTES_OF(key_or_value) bytes_of((key_or_value).text, sizeof((key_or_value).text))

/* Keys sort as the rows' numbers do. */
struct key operation_key(const struct operation *operation, uint32_t row);
struct value operation_value(const struct operation *operation, uint32_t row);

/* Counts one part of an answer, as good or as wrong. */
void answer_count(struct answer *answer, bool good);

/* Counts the next row of a read or a scan. */
void answer_count_row(struct answer *answer, const struct operation *operation, struct bytes key,
                      struct bytes value);

bool answer_is_right(const struct answer *answer, const struct operation *operation);

#endif
