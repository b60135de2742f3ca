#include "storage/rows.h"

#include "storage/keys.h"
#include "storage/large_values.h"
#include "storage/store_internal.h"
#include "storage/stored_row.h"

enum {
    BUFFER_COUNT = 2,
    /* A read that wades through more buffered items than this asks for a flush, which folds or
     * drops them once for all later reads. */
    MAX_WASTED_STEPS = 1024,
};

struct row_reader {
    struct store *store;
    struct row_buffer *buffers[BUFFER_COUNT];
    struct cursor cursor;
    const struct table *table;
    int64_t now;

    /* The row that is being read. */
    struct buffer row;
    struct buffer decoded_key;
    struct buffered_source buffered[BUFFER_COUNT];
    struct stored_row stored;
    struct erasure_source erasure;
    struct row_view view;
    struct buffer large_value;

    /* The scan. Its next stored row is at the cursor, once the cursor has left the last. */
    bool reversed;
    struct buffer start;
    struct buffer end;
    struct buffered_row *next_buffered[BUFFER_COUNT];
    bool cursor_in_row;
    struct buffer target;
};

static struct bytes load_value(void *context, const struct item *item)
{
    struct row_reader *reader = context;
    large_value_load(&reader->store->snapshot, item, &reader->large_value);
    flusher_wake(&reader->store->flusher);
    return buffer_bytes(&reader->large_value);
}

struct row_reader *row_reader_create(struct store *store)
{
    struct row_reader *reader = NEW(struct row_reader);
    reader->store = store;
    reader->buffers[0] = &store->active.rows;
    reader->buffers[1] = &store->frozen.rows;
    reader->cursor.database = &store->snapshot;
    row_view_init(&reader->view, load_value, reader);
    return reader;
}

void row_reader_clear(struct row_reader *reader)
{
    cursor_clear(&reader->cursor);
    buffer_free(&reader->large_value);
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        reader->next_buffered[index] = NULL;
        reader->buffered[index].step_count = 0;
    }
    reader->cursor_in_row = false;
}

void row_reader_destroy(struct row_reader *reader)
{
    row_reader_clear(reader);
    buffer_free(&reader->row);
    buffer_free(&reader->decoded_key);
    stored_row_free(&reader->stored);
    erasure_source_free(&reader->erasure);
    row_view_free(&reader->view);
    buffer_free(&reader->start);
    buffer_free(&reader->end);
    buffer_free(&reader->target);
    free(reader);
}

struct row_view *store_current_view(struct store *store)
{
    return &store->row_reader->view;
}

/* Judges the row that was read last. Frozen items do not count, being on their way out. */
static void flush_if_wasteful(struct row_reader *reader)
{
    size_t *active_steps = &reader->buffered[0].step_count;
    if (MIN(*active_steps, reader->view.merge.left_out_count) > MAX_WASTED_STEPS) {
        store_flush_soon(reader->store);
    }
    *active_steps = 0;
}

static uint64_t erased_floor(const struct store *store, struct bytes row)
{
    uint64_t active = erasures_floor(&store->active.erasures, row);
    uint64_t frozen = erasures_floor(&store->frozen.erasures, row);
    uint64_t stored = erasures_floor(&store->erasures, row);
    return MAX(MAX(active, frozen), stored);
}

/* If the row is stored, the cursor is on its first segment. */
static struct cell_source *begin_row(struct row_reader *reader,
                                     struct buffered_row *const buffered[BUFFER_COUNT])
{
    flush_if_wasteful(reader);
    struct bytes row = buffer_bytes(&reader->row);
    struct item_source *sources[MERGE_MAX_SOURCES];
    size_t count = 0;
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        if (buffered[index] != NULL) {
            sources[count++] = buffered_source_begin(&reader->buffered[index], buffered[index]);
        }
    }
    reader->cursor_in_row = bytes_starts_with(reader->cursor.segment.key, row);
    if (reader->cursor_in_row) {
        stored_row_begin(&reader->stored, &reader->cursor, row);
        sources[count++] = &reader->stored.source;
    }
    uint64_t floor = erased_floor(reader->store, row);
    if (floor != 0) {
        sources[count++] = erasure_source_begin(&reader->erasure, floor);
    }
    row_view_begin(&reader->view, reader->table, sources, count, reader->now);
    return &reader->view.cells;
}

struct cell_source *store_read_row(struct store *store, const struct table *table, struct bytes key,
                                   int64_t now)
{
    struct row_reader *reader = store->row_reader;
    reader->table = table;
    reader->now = now;
    /* By way of `target`, since the key may be the one that a scan has just returned. */
    buffer_assign(&reader->row, key_of_row(&reader->target, table->id, key));
    struct bytes row = buffer_bytes(&reader->row);
    struct buffered_row *buffered[BUFFER_COUNT];
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        buffered[index] = row_buffer_find(reader->buffers[index], row);
    }
    cursor_seek(&reader->cursor, row);
    return begin_row(reader, buffered);
}

/* Leaves the cursor on the first segment of the last row before the key. */
static void seek_row_before(struct row_reader *reader, struct bytes key)
{
    struct cursor *cursor = &reader->cursor;
    cursor_seek_before(cursor, key);
    struct bytes row = key_row_part(cursor->segment.key);
    if (row.size < cursor->segment.key.size) {
        buffer_assign(&reader->target, row);
        cursor_seek(cursor, buffer_bytes(&reader->target));
    }
}

void store_begin_scan(struct store *store, const struct table *table, struct key_range range,
                      bool reversed, int64_t now)
{
    struct row_reader *reader = store->row_reader;
    reader->table = table;
    reader->now = now;
    reader->reversed = reversed;
    reader->cursor_in_row = false;
    struct bytes start = key_of_prefix(&reader->start, table->id, range.start);
    struct bytes end = key_of_range_end(&reader->end, table->id, range.end);
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        struct row_buffer *buffer = reader->buffers[index];
        reader->next_buffered[index] =
            reversed ? row_buffer_last_before(buffer, end) : row_buffer_first_from(buffer, start);
    }
    if (reversed) {
        seek_row_before(reader, end);
    } else {
        cursor_seek(&reader->cursor, start);
    }
}

static void leave_stored_row(struct row_reader *reader)
{
    struct cursor *cursor = &reader->cursor;
    struct bytes row = buffer_bytes(&reader->row);
    reader->cursor_in_row = false;
    if (reader->reversed) {
        seek_row_before(reader, row);
        return;
    }
    if (!bytes_starts_with(cursor->segment.key, row)) {
        return;
    }
    cursor_next(cursor);
    if (bytes_starts_with(cursor->segment.key, row)) {
        cursor_seek(cursor, key_past_prefix(&reader->target, row));
    }
}

/* The stored key of the scan's next row, or empty. */
static struct bytes next_row_key(const struct row_reader *reader)
{
    struct bytes next = key_row_part(reader->cursor.segment.key);
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        if (reader->next_buffered[index] != NULL) {
            struct bytes key = buffered_row_key(reader->next_buffered[index]);
            if (next.size == 0 || (bytes_compare(key, next) > 0) == reader->reversed) {
                next = key;
            }
        }
    }
    bool in_range = reader->reversed ? bytes_compare(next, buffer_bytes(&reader->start)) >= 0
                                     : key_is_before(next, buffer_bytes(&reader->end));
    return in_range ? next : BYTES_EMPTY;
}

struct cell_source *store_next_row(struct store *store, struct bytes *key)
{
    struct row_reader *reader = store->row_reader;
    if (reader->cursor_in_row) {
        leave_stored_row(reader);
    }
    struct bytes row = next_row_key(reader);
    if (row.size == 0) {
        return NULL;
    }
    struct buffered_row *buffered[BUFFER_COUNT] = {NULL};
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        struct buffered_row *next = reader->next_buffered[index];
        if (next != NULL && bytes_equal(buffered_row_key(next), row)) {
            buffered[index] = next;
            reader->next_buffered[index] = buffered_row_step(next, reader->reversed);
        }
    }
    buffer_assign(&reader->row, row);
    *key = key_decode_row(buffer_bytes(&reader->row), &reader->decoded_key);
    return begin_row(reader, buffered);
}
