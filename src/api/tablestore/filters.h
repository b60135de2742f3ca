/* filters.h: Tablestore's Filter message, as a condition on a write or a filter on a read. No I/O.
 *
 * The results live in `arena`. Failures are INVALID_ARGUMENT. */
#ifndef ROWBOAT_API_TABLESTORE_FILTERS_H
#define ROWBOAT_API_TABLESTORE_FILTERS_H

#include "base/status.h"
#include "model/typed_condition.h"

/* Comparisons with columns of the row's `key` are decided at once. */
bool filters_parse_condition(struct bytes encoded, struct typed_cells key, struct arena *arena,
                             struct typed_condition *condition, struct status *status);

/* A zeroed one keeps everything. */
struct read_filter {
    struct typed_condition condition;
    size_t column_offset;
    size_t column_limit; /* 0 for none. */
};

bool filters_parse_read_filter(struct bytes encoded, struct arena *arena,
                               struct read_filter *filter, struct status *status);

/* The cells with that name, which must lie together. */
struct typed_cells filters_find_column(struct typed_cells cells, struct bytes name);

#endif
