#include "storage/store.h"

#include <malloc.h>

#include "base/assert.h"
#include "storage/block.h"
#include "storage/keys.h"
#include "storage/store_internal.h"

#define SMALLEST_WRITE_BUFFER_SIZE (32 * MIB)
#define LARGEST_WRITE_BUFFER_SIZE (80 * MIB)
#define REWRITTEN_PIECE_SIZE (256 * KIB)

/* A copy under this name is whole and synced, and must replace the database. */
#define COMPLETE_COPY_FILE "copy.complete"

enum {
    DATABASE_BYTES_PER_BUFFER_BYTE = 2
};

static void note_complete_copy(void *context, const char *name)
{
    bool *found = context;
    *found |= strcmp(name, COMPLETE_COPY_FILE) == 0;
}

/* Can be repeated after a crash. The old WAL must be gone for good before the copy takes the name,
 * or SQLite would apply it to the copy. */
static bool swap_in_complete_copy(struct disk *disk, struct status *status)
{
    bool found = false;
    if (!disk->list(disk, note_complete_copy, &found, status)) {
        return false;
    }
    return !found || (disk->sync_directory(disk, status) &&
                      disk->remove(disk, DATABASE_FILE "-wal", status) &&
                      disk->remove(disk, DATABASE_FILE "-shm", status) &&
                      disk->sync_directory(disk, status) &&
                      disk->rename(disk, COMPLETE_COPY_FILE, DATABASE_FILE, status) &&
                      disk->sync_directory(disk, status));
}

static bool rewrite_file(struct disk_file *file, struct status *status)
{
    uint64_t size = 0;
    uint8_t *piece = memory_allocate(REWRITTEN_PIECE_SIZE);
    bool sound = file->size(file, &size, status);
    for (uint64_t offset = 0; sound && offset < size; offset += REWRITTEN_PIECE_SIZE) {
        size_t piece_size = MIN(size - offset, REWRITTEN_PIECE_SIZE);
        sound = file->read(file, offset, piece, piece_size, status) &&
                file->write(file, offset, bytes_of(piece, piece_size), status);
    }
    free(piece);
    return sound && file->sync(file, status);
}

/* SQLite trusts whatever it can read in the WAL. After a kill or a failed sync, some of that may be
 * only in the kernel's cache, and no later sync saves it unless it is written again. */
static bool make_wal_durable(struct disk *disk, struct status *status)
{
    struct disk_file *file = NULL;
    if (!disk->open(disk, DATABASE_FILE "-wal", false, &file, status)) {
        return status->code == STATUS_NOT_FOUND;
    }
    bool rewritten = rewrite_file(file, status);
    file->close(file);
    return rewritten && disk->sync_directory(disk, status);
}

/* A flush of scattered rows rewrites most of a level, so a larger database needs larger flushes. */
static size_t choose_write_buffer_size(struct store *store)
{
    if (store->options.write_buffer_size != 0) {
        return store->options.write_buffer_size;
    }
    uint64_t share = database_size(&store->snapshot) / DATABASE_BYTES_PER_BUFFER_BYTE;
    return MIN(MAX(share, SMALLEST_WRITE_BUFFER_SIZE), LARGEST_WRITE_BUFFER_SIZE);
}

void store_renew_snapshot(struct store *store)
{
    row_reader_clear(store->row_reader);
    store->flushed_index = database_renew_snapshot(&store->snapshot);
    erasures_load(&store->erasures, &store->snapshot);
    store->recent_block_count = block_count(&store->snapshot, LEVEL_RECENT);
    store->write_buffer_size = choose_write_buffer_size(store);
}

static bool is_sound(const struct database *database, struct status *status)
{
    if (database->failed) {
        *status = database->failure;
    }
    return !database->failed;
}

static bool open_database(struct store *store, struct status *status)
{
    struct disk *disk = store->options.disk;
    if (!swap_in_complete_copy(disk, status) || !disk->remove(disk, PARTIAL_COPY_FILE, status) ||
        !make_wal_durable(disk, status)) {
        return false;
    }
    if (database_open_writer(&store->flusher.writer, disk) &&
        database_open_reader(&store->snapshot, disk)) {
        store_renew_snapshot(store);
    }
    if (!is_sound(&store->flusher.writer, status) || !is_sound(&store->snapshot, status)) {
        return false;
    }
    store->snapshot.halting = store->options.runtime;
    store->last_index = store->flushed_index;
    flusher_start(&store->flusher);
    return true;
}

static void close_database(struct store *store)
{
    row_reader_clear(store->row_reader);
    write_buffer_clear(&store->active);
    write_buffer_clear(&store->frozen);
    erasures_free(&store->erasures);
    database_close(&store->snapshot);
    database_close(&store->flusher.writer);
}

bool store_open(const struct store_options *options, struct store **store_out,
                struct status *status)
{
    struct store *store = NEW(struct store);
    store->options = *options;
    store->active.rows.seed = random_next(&options->runtime->random);
    store->frozen.rows.seed = random_next(&options->runtime->random);
    store->row_reader = row_reader_create(store);
    flusher_init(&store->flusher, store);
    if (!open_database(store, status)) {
        store_close(store);
        return false;
    }
    *store_out = store;
    return true;
}

void store_close(struct store *store)
{
    flusher_free(&store->flusher);
    close_database(store);
    row_reader_destroy(store->row_reader);
    buffer_free(&store->key);
    buffer_free(&store->state_value);
    free(store);
}

void store_install_copy(struct store *store)
{
    struct disk *disk = store->options.disk;
    struct status status;
    close_database(store);
    if (!disk->rename(disk, PARTIAL_COPY_FILE, COMPLETE_COPY_FILE, &status) ||
        !open_database(store, &status)) {
        status_add_context(&status, "installing a copy of the database");
        runtime_halt(store->options.runtime, &status);
    }
}

void store_release_memory(struct store *store)
{
    row_reader_clear(store->row_reader);
    database_release_memory(&store->snapshot);
    database_release_memory(&store->flusher.writer);
    malloc_trim(0);
}

uint64_t store_flushed_index(const struct store *store)
{
    return store->flushed_index;
}

bool store_has_room(const struct store *store)
{
    return store_pressure(store) < 1;
}

double store_pressure(const struct store *store)
{
    return store->flusher.has_frozen ? MIN(flusher_fill(&store->flusher), 1) : 0;
}

size_t store_buffered_size(const struct store *store)
{
    /* The lane only reads the frozen buffer. */
    return write_buffer_size(&store->active) + write_buffer_size(&store->frozen);
}

uint64_t store_file_size(struct store *store)
{
    return database_file_size(&store->snapshot);
}

bool store_is_full(const struct store *store)
{
    return store->flusher.disk_full;
}

void store_end_entry(struct store *store, uint64_t index, size_t log_size)
{
    ASSERT(index > store->last_index);
    store->last_index = index;
    store->active.log_size += log_size;
    flusher_note_entry(&store->flusher);
}

void store_flush_soon(struct store *store)
{
    flusher_flush_soon(&store->flusher);
}

void store_set_horizon(struct store *store, const struct horizon *horizon)
{
    flusher_set_horizon(&store->flusher, horizon);
}

void store_put_fragment(struct store *store, uint32_t table_id, struct bytes key,
                        struct bytes fragment)
{
    if (fragment.size > 0) {
        row_buffer_put(&store->active.rows, key_of_row(&store->key, table_id, key), fragment);
    }
}

static void erase(struct store *store, struct bytes prefix, struct bytes family_key, uint64_t stamp)
{
    struct erasure erasure = {
        .prefix = prefix, .family_key = family_key, .stamp = stamp, .resume = prefix};
    erasures_add(&store->active.erasures, &erasure);
}

void store_erase_rows(struct store *store, uint32_t table_id, struct bytes prefix, uint64_t stamp)
{
    erase(store, key_of_prefix(&store->key, table_id, prefix), BYTES_EMPTY, stamp);
}

void store_erase_dropped(struct store *store, uint32_t table_id, struct bytes family_key)
{
    erase(store, key_of_prefix(&store->key, table_id, BYTES_EMPTY), family_key, ERASED_FOR_GOOD);
}
