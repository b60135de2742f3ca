/* reach.h: the cell tombstones in force during a pass down one column, from newest to oldest. */
#ifndef ROWBOAT_MODEL_REACH_H
#define ROWBOAT_MODEL_REACH_H

#include <stddef.h>
#include <stdint.h>

struct reach_span {
    uint64_t stamp;
    int64_t oldest_timestamp;
};

/* A zeroed one is empty, and so is one whose count is set to 0. */
struct reach {
    struct reach_span *heap; /* The highest stamp first. */
    size_t count;
    size_t capacity;
};

void reach_add(struct reach *reach, struct reach_span span);

/* The span with the highest stamp that reaches `timestamp`, or NULL. Timestamps must not rise. */
const struct reach_span *reach_strongest(struct reach *reach, int64_t timestamp);

void reach_free(struct reach *reach);

#endif
