/* row_set.h: row keys and ranges from a request, checked. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_ROW_SET_H
#define ROWBOAT_API_BIGTABLE_DATA_ROW_SET_H

#include "api/bigtable/data/key_set.h"
#include "api/bigtable/names.h"
#include "bigtable_data.pb-c.h"

/* All of these fail with INVALID_ARGUMENT. Results borrow from the request and live in `arena`. */
bool row_key_check(struct bytes key, struct status *status);

/* A NULL range, and a NULL or empty set, stand for every key. */
bool row_range_convert(const Pb__RowRange *source, struct arena *arena, struct key_range *range,
                       struct status *status);
bool row_set_convert(const Pb__RowSet *source, struct arena *arena, struct key_set *set,
                     struct status *status);

/* The end as the client wrote it, open or closed; empty for none. `source` may be NULL. */
struct bytes row_range_end_key(const Pb__RowRange *source);

#endif
