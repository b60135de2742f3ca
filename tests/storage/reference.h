/* reference.h: what a store should hold, worked out from every change it was ever given. */
#ifndef ROWBOAT_TESTS_STORAGE_REFERENCE_H
#define ROWBOAT_TESTS_STORAGE_REFERENCE_H

#include "tests/storage/fixture.h"

/* One item that was put, with its names as numbers that sort as the names do. */
struct fact {
    uint64_t entry;
    enum item_kind kind;
    size_t family;
    size_t qualifier;
    int64_t timestamp;
    int64_t oldest_timestamp;
    uint64_t stamp;
    uint64_t amount; /* The size of a value, whose bytes are filler(stamp); or a sum's input. */
};

/* A zeroed row is empty. */
struct reference_row {
    struct fact *facts;
    size_t count;
    size_t capacity;
};

void reference_add(struct reference_row *row, const struct fact *fact);
void reference_forget_after(struct reference_row *row, uint64_t entry);

/* The visible cells in read order, with sums added up. The caller frees `facts`. */
struct reference_row reference_cells(const struct reference_row *row);

#endif
