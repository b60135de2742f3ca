/* witness.h: watches each replica apply its log, and tells the oracle.
 *
 * The linker's --wrap puts the witness between some of the product's files, so the product has no
 * hooks. The first replica to apply an entry is believed; the others must do exactly the same. */
#ifndef ROWBOAT_TESTS_SIMULATION_WITNESS_H
#define ROWBOAT_TESTS_SIMULATION_WITNESS_H

#include "tests/simulation/oracle.h"

enum {
    MAX_ROWS_PER_WRITE = 3
};

/* What the product made of a command. */
struct execution {
    struct moment moment;
    struct log_place place;
    const struct catalog *catalog;
    struct bytes command;
    const struct status *failure;
    struct bytes result;
    struct written_row {
        struct bytes key;
        uint64_t stamp;
    } rows[MAX_ROWS_PER_WRITE];
    size_t row_count;
};

/* The entry that one host is applying. */
struct witness {
    uint64_t index;
    size_t step;
    uint64_t digest;
    struct execution *execution; /* Within a command. */
};

#endif
