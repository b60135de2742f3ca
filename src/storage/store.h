/* store.h: a node's database, and the write buffer in front of it. rows.h reads it.
 *
 * Changes go into the buffer, where reads see them at once; the Raft log makes them durable. The
 * buffer is flushed between entries, in one transaction, so after a crash the database is exactly
 * as it was at the end of some entry. A disk error, other than a full disk, halts the runtime. */
#ifndef ROWBOAT_STORAGE_STORE_H
#define ROWBOAT_STORAGE_STORE_H

#include "base/disk.h"
#include "base/runtime.h"
#include "model/row_view.h"
#include "storage/rows.h"

struct store_handlers {
    /* The buffer is about to be frozen for a flush: the last chance to put state. */
    void (*freezing)(void *context);
    /* The database now holds every entry through `index`, synced. There may be room again. */
    void (*flushed)(void *context, uint64_t index);
};

struct store_options {
    struct runtime *runtime;
    struct disk *disk;
    const struct store_handlers *handlers;
    void *context;
    size_t write_buffer_size; /* 0 for one that grows with the database. */
};

/* Creates the database if it is missing. Refuses one that is damaged or of a later format. */
bool store_open(const struct store_options *options, struct store **store_out,
                struct status *status);

/* Does not flush. The runtime's lanes must have stopped. */
void store_close(struct store *store);

/* The entry at which the database stands; 0 for a new one. */
uint64_t store_flushed_index(const struct store *store);

/* Whether another entry may be applied. If not, wait for `flushed`. */
bool store_has_room(const struct store *store);

/* From 0, when no flush is owed, to 1, when there is no room. */
double store_pressure(const struct store *store);

/* The memory of the changes that the database does not hold yet. */
size_t store_buffered_size(const struct store *store);

/* The size of the database's main file. */
uint64_t store_file_size(struct store *store);

/* Whether flushing has failed for lack of disk space. It is tried again until it succeeds. */
bool store_is_full(const struct store *store);

/* Ends the changes of one entry, which are all made in one turn. `log_size` is the entry's size:
 * much log makes a flush due even if the buffer is small, and so does a long idle time. */
void store_end_entry(struct store *store, uint64_t index, size_t log_size);

/* Flushes the entries so far as soon as it can, whether or not that is due. */
void store_flush_soon(struct store *store);

/* Merges a valid fragment into a row, without reading the database. Copies its arguments. */
void store_put_fragment(struct store *store, uint32_t table_id, struct bytes key,
                        struct bytes fragment);

/* Acts as a row tombstone on every row that starts with `prefix`, including items that arrive
 * later. Takes constant time: the space comes back in the background. */
void store_erase_rows(struct store *store, uint32_t table_id, struct bytes prefix, uint64_t stamp);

/* Gives back the space of a dropped family or, if the key is empty, table. Nothing is put into it
 * afterwards, and nothing reads it. */
void store_erase_dropped(struct store *store, uint32_t table_id, struct bytes family_key);

/* Lets later flushes forget tombstones and fold inputs, including those already in the database.
 * Until the first call nothing is stable. */
void store_set_horizon(struct store *store, const struct horizon *horizon);

/* The view behind the cell source that rows.h last returned. */
struct row_view *store_current_view(struct store *store);

/* State is an ordered map, apart from the rows, that is buffered and flushed with them. A pair
 * that is deleted before its flush never reaches the disk, and stops counting against the buffer.
 */
void store_put_state(struct store *store, struct bytes key, struct bytes value);
void store_delete_state(struct store *store, struct bytes key);
void store_delete_state_range(struct store *store, struct key_range range);

/* The value lasts until the next call about state. Does not disturb a read of rows. */
bool store_get_state(struct store *store, struct bytes key, struct bytes *value);

/* Visits pairs in key order until `visit` returns false. It must not call the store. */
void store_visit_state(struct store *store, struct key_range range,
                       bool (*visit)(void *context, struct bytes key, struct bytes value),
                       void *context);

#endif
