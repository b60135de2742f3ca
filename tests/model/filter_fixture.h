/* filter_fixture.h: a row held in an array, and shorthand for writing filters. */
#ifndef ROWBOAT_TESTS_MODEL_FILTER_FIXTURE_H
#define ROWBOAT_TESTS_MODEL_FILTER_FIXTURE_H

#include "model/filter.h"

#define SIMPLE(name) ((struct filter){.kind = FILTER_##name})
#define WITH_TEXT(name, string) \
    ((struct filter){.kind = FILTER_##name, .text = bytes_of(string, sizeof(string) - 1)})
#define WITH_COUNT(name, number) ((struct filter){.kind = FILTER_##name, .count = (number)})
#define PARENT(name, ...)                                        \
    ((struct filter){.kind = FILTER_##name,                      \
                     .children = (struct filter[]){__VA_ARGS__}, \
                     .child_count = COUNT_OF(((struct filter[]){__VA_ARGS__}))})

enum {
    LARGE_VALUE_SIZE = 3 /* Values of this size or more must be loaded. */
};

/* A zeroed row is empty. */
struct test_row {
    struct bytes key;
    struct cell *cells;
    size_t cell_count;
    size_t cell_capacity;

    /* While it is read. */
    struct cell_source source;
    size_t position;
    struct cell last;
    size_t read_count;
    size_t load_count;
};

/* Cells must be added in read order. Their bytes are borrowed. */
void test_row_add(struct test_row *row, struct cell cell);
void test_row_free(struct test_row *row);

/* Starts reading from the first cell, with the counts at zero. */
struct cell_source *test_row_open(struct test_row *row);

/* An `emit` that appends "family:qualifier@timestamp=value[label] " to a buffer. */
bool describe_cell(void *buffer, const struct cell *cell);

#endif
