/* store_internal.h: what the files that implement store.h, rows.h and copier.h share. */
#ifndef ROWBOAT_STORAGE_STORE_INTERNAL_H
#define ROWBOAT_STORAGE_STORE_INTERNAL_H

#include "storage/flusher.h"
#include "storage/store.h"

/* Where a copy is received. */
#define PARTIAL_COPY_FILE "copy.partial"

struct row_reader;

struct store {
    struct store_options options;

    /* A read merges these four. The last three change together, when a flush has committed. */
    struct write_buffer active;
    struct write_buffer frozen; /* Empty unless a flush is owed. */
    struct database snapshot;
    struct erasures erasures; /* The snapshot's. */

    size_t write_buffer_size;  /* At which a flush is due. */
    uint64_t flushed_index;    /* Of the snapshot. */
    size_t recent_block_count; /* Of the snapshot. */
    uint64_t last_index;       /* Of the active buffer. */
    struct flusher flusher;
    struct row_reader *row_reader;
    struct buffer key;         /* Scratch. */
    struct buffer state_value; /* The last that was got. */
};

/* Moves reads to the writer's latest commit. */
void store_renew_snapshot(struct store *store);

void store_release_memory(struct store *store);

/* Durably replaces the database with the synced PARTIAL_COPY_FILE, and empties the buffers. The
 * flusher must be paused. */
void store_install_copy(struct store *store);

struct row_reader *row_reader_create(struct store *store);
void row_reader_destroy(struct row_reader *reader);

/* Ends the read, and gives back the blocks and the value that it holds. */
void row_reader_clear(struct row_reader *reader);

#endif
