/* workload.h: which operations are made, and on which rows. */
#ifndef ROWBOAT_BENCH_WORKLOAD_H
#define ROWBOAT_BENCH_WORKLOAD_H

#include "base/random.h"
#include "bench/operation.h"

enum row_choice {
    ROWS_UNIFORM,
    ROWS_ZIPFIAN,   /* As in YCSB: a few rows, scattered over the table, take most operations. */
    ROWS_ONE,       /* A new row for each run. */
    ROWS_EACH_ONCE, /* In random order. The workload then ends by itself. */
};

struct workload {
    const char *name;
    const char *summary;
    enum operation_kind kind;
    enum row_choice row_choice;
    unsigned read_percent; /* So many operations are point reads instead. */
};

/* Ends with a NULL name. */
extern const struct workload WORKLOADS[];

/* NULL if there is none. */
const struct workload *workload_find(const char *name);

/* The part of the table that a workload uses. Both are multiples of SCAN_ROWS. */
struct row_span {
    uint32_t first;
    uint32_t count;
};

struct generator {
    const struct workload *workload;
    struct random random;
    struct row_span span;
    uint32_t hot_row;
    uint32_t *shuffled_rows; /* NULL if the workload needs none. */
    uint32_t position;       /* In `shuffled_rows`. */
};

void generator_init(struct generator *generator, const struct workload *workload,
                    struct row_span span, uint64_t seed);
void generator_free(struct generator *generator);

/* Returns false once the workload has ended. */
bool generator_next(struct generator *generator, struct operation *operation);

#endif
