/* large_values.h: values kept apart from their rows, so that scans and flushes can pass them by.
 *
 * A value is a run of chunks with consecutive ids, and the first is its `value_id`. */
#ifndef ROWBOAT_STORAGE_LARGE_VALUES_H
#define ROWBOAT_STORAGE_LARGE_VALUES_H

#include "model/item.h"
#include "storage/database.h"

#define LARGE_VALUE_SIZE (4 * KIB)

/* Returns the id. */
uint64_t large_value_store(struct database *database, struct bytes value);

/* Replaces the contents of `value`. */
void large_value_load(struct database *database, const struct item *item, struct buffer *value);

void large_value_delete(struct database *database, const struct item *item);

#endif
