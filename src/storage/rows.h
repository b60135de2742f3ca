/* rows.h: reading rows from the store, on the loop.
 *
 * There is one read at a time: beginning another ends the last, and so does returning to the loop.
 * A long scan therefore goes in slices, each beginning after the last key of the one before. Cells
 * that garbage collection condemns at `now` are hidden. A read error halts the runtime. */
#ifndef ROWBOAT_STORAGE_ROWS_H
#define ROWBOAT_STORAGE_ROWS_H

#include "model/cell.h"
#include "model/table.h"

struct store;

struct key_range {
    struct bytes start; /* Inclusive. The key just after K is K with a NUL appended. */
    struct bytes end;   /* Exclusive; empty for no end. */
};

/* Never NULL: a row that does not exist has no cells. */
struct cell_source *store_read_row(struct store *store, const struct table *table, struct bytes key,
                                   int64_t now);

/* Copies the range. */
void store_begin_scan(struct store *store, const struct table *table, struct key_range range,
                      bool reversed, int64_t now);

/* NULL at the end of the range. A row may turn out to have no cells. The key is valid until the
 * next row. */
struct cell_source *store_next_row(struct store *store, struct bytes *key);

/* Visits a sample of the table's keys in order, about one for every 256 KiB, each with an estimate
 * of the bytes that it stands for. Reads no rows. `visit` must not call the store. */
void store_sample_keys(struct store *store, uint32_t table_id,
                       void (*visit)(void *context, struct bytes key, uint64_t size),
                       void *context);

#endif
