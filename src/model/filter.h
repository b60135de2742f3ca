/* filter.h: Bigtable's row filters: a description, and its compiled form that runs over a row. */
#ifndef ROWBOAT_MODEL_FILTER_H
#define ROWBOAT_MODEL_FILTER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/random.h"
#include "base/reader.h"
#include "base/status.h"
#include "model/cell.h"

enum {
    FILTER_MAX_DEPTH = 21, /* Bigtable's 20 levels, under the one that an authorized view adds. */
    FILTER_MAX_COUNT = 10240, /* Filters in one tree: all that Bigtable's 20,480 bytes can hold. */
    FILTER_MAX_STEPS_PER_CELL = 65536, /* Filters passed through by a cell and all its copies. */
};

/* The numbers are stored and sent. */
enum filter_kind {
    FILTER_PASS_ALL = 0,
    FILTER_BLOCK_ALL = 1,
    FILTER_CHAIN = 2,            /* children */
    FILTER_INTERLEAVE = 3,       /* children */
    FILTER_CONDITION = 4,        /* children: the predicate, then the true and false branches */
    FILTER_SINK = 5,             /* no arguments */
    FILTER_ROW_KEY_REGEX = 6,    /* text */
    FILTER_ROW_SAMPLE = 7,       /* probability */
    FILTER_FAMILY_REGEX = 8,     /* text */
    FILTER_QUALIFIER_REGEX = 9,  /* text */
    FILTER_COLUMN_RANGE = 10,    /* text, the family; start and end */
    FILTER_TIMESTAMP_RANGE = 11, /* start_timestamp and end_timestamp */
    FILTER_VALUE_REGEX = 12,     /* text */
    FILTER_VALUE_RANGE = 13,     /* start and end */
    FILTER_VALUE_BITMASK = 14,   /* text, the mask */
    FILTER_ROW_OFFSET = 15,      /* count */
    FILTER_ROW_LIMIT = 16,       /* count */
    FILTER_COLUMN_LIMIT = 17,    /* count */
    FILTER_STRIP_VALUE = 18,     /* no arguments */
    FILTER_APPLY_LABEL = 19,     /* text */
    FILTER_COLUMN_SET = 20,      /* text, as column_set.h encodes it; for authorized views */
    FILTER_LAST = FILTER_COLUMN_SET,
};

enum bound_kind {
    BOUND_NONE,
    BOUND_CLOSED,
    BOUND_OPEN,
};

struct bound {
    enum bound_kind kind;
    struct bytes value;
};

/* Plain data, which borrows its bytes and children. Each kind uses the fields named above. */
struct filter {
    enum filter_kind kind;
    const struct filter *children;
    size_t child_count;
    struct bytes text;
    struct bound start;
    struct bound end;
    int64_t start_timestamp;
    int64_t end_timestamp; /* Exclusive; 0 for no end. */
    int64_t count;
    double probability;
};

void filter_encode(const struct filter *filter, struct buffer *output);

/* The result lives in `arena` and borrows from the reader's input. Fails the reader, and returns
 * NULL, if the encoding is bad. */
const struct filter *filter_decode(struct reader *reader, struct arena *arena);

/* Whether an RE2 pattern spells out exactly one string, which is then left in `literal`. */
bool filter_pattern_is_literal(struct bytes pattern, struct buffer *literal);

struct filter_program;

/* Checks the whole filter by Bigtable's rules, failing with INVALID_ARGUMENT. The program borrows
 * `filter`; release it with filter_program_free(), which accepts NULL. */
bool filter_compile(const struct filter *filter, struct filter_program **program_out,
                    struct status *status);
void filter_program_free(struct filter_program *program);

/* Bytes that start the key of every row that can pass, so that a scan can seek. Often empty. */
struct bytes filter_row_prefix(const struct filter_program *program);

/* A rough measure of the work that one cell takes; at least 1. */
size_t filter_cost(const struct filter_program *program);

/* Whether two runs over the same row can differ. */
bool filter_samples_rows(const struct filter_program *program);

struct filter_output {
    /* Takes each cell that passes, in read order. Returning false ends the row. */
    bool (*emit)(void *context, const struct cell *cell);
    void *context;
    bool ignores_values; /* Large values are then not loaded for `emit`. */
};

/* Runs over one row, seeking past what cannot pass. `random` serves row sampling alone. Fails with
 * RESOURCE_EXHAUSTED if interleaves multiply a cell beyond FILTER_MAX_STEPS_PER_CELL. A program
 * runs over one row at a time. */
bool filter_run(struct filter_program *program, struct bytes row_key, struct cell_source *source,
                struct random *random, const struct filter_output *output, struct status *status);

#endif
