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

struct level_reader {
    struct cursor cursor; /* In a scan, on its next row, once it has left the last. */
    struct stored_row stored;
    bool in_row;
};

struct row_reader {
    struct store *store;
    struct row_buffer *buffers[BUFFER_COUNT];
    struct level_reader levels[LEVEL_COUNT];
    const struct table *table;
    int64_t now;

    /* The row that is being read. */
    struct buffer row;
    struct buffer decoded_key;
    struct buffered_source buffered[BUFFER_COUNT];
    struct erasure_source erasure;
    struct row_view view;
    struct buffer large_value;

    /* The scan. */
    bool reversed;
    struct buffer start;
    struct buffer end;
    struct buffered_row *next_buffered[BUFFER_COUNT];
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
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        reader->levels[level].cursor.database = &store->snapshot;
        reader->levels[level].cursor.level = level;
    }
    row_view_init(&reader->view, load_value, reader);
    return reader;
}

void row_reader_clear(struct row_reader *reader)
{
    buffer_free(&reader->large_value);
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        reader->next_buffered[index] = NULL;
        reader->buffered[index].step_count = 0;
    }
    for (size_t index = 0; index < LEVEL_COUNT; index++) {
        cursor_clear(&reader->levels[index].cursor);
        reader->levels[index].in_row = false;
    }
}

void row_reader_destroy(struct row_reader *reader)
{
    row_reader_clear(reader);
    buffer_free(&reader->row);
    buffer_free(&reader->decoded_key);
    for (size_t index = 0; index < LEVEL_COUNT; index++) {
        stored_row_free(&reader->levels[index].stored);
    }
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

/* The first levels, which are those that may have rows. */
static size_t level_count(const struct row_reader *reader)
{
    return reader->store->recent_block_count > 0 ? LEVEL_COUNT : LEVEL_MAIN + 1;
}

/* In each level that has the row, the cursor is on its first segment. */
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
    for (size_t index = 0; index < level_count(reader); index++) {
        struct level_reader *level = &reader->levels[index];
        level->in_row = bytes_starts_with(level->cursor.segment.key, row);
        if (level->in_row) {
            stored_row_begin(&level->stored, &level->cursor, row);
            sources[count++] = &level->stored.source;
        }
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
    for (size_t index = 0; index < level_count(reader); index++) {
        cursor_seek(&reader->levels[index].cursor, row);
    }
    return begin_row(reader, buffered);
}

/* Leaves the cursor on the first segment of the last row before the key. */
static void seek_row_before(struct row_reader *reader, struct cursor *cursor, struct bytes key)
{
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
    struct bytes start = key_of_prefix(&reader->start, table->id, range.start);
    struct bytes end = key_of_range_end(&reader->end, table->id, range.end);
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        struct row_buffer *buffer = reader->buffers[index];
        reader->next_buffered[index] =
            reversed ? row_buffer_last_before(buffer, end) : row_buffer_first_from(buffer, start);
    }
    for (size_t index = 0; index < level_count(reader); index++) {
        struct level_reader *level = &reader->levels[index];
        level->in_row = false;
        if (reversed) {
            seek_row_before(reader, &level->cursor, end);
        } else {
            cursor_seek(&level->cursor, start);
        }
    }
}

static void leave_stored_row(struct row_reader *reader, struct level_reader *level)
{
    struct cursor *cursor = &level->cursor;
    struct bytes row = buffer_bytes(&reader->row);
    level->in_row = false;
    if (reader->reversed) {
        seek_row_before(reader, cursor, row);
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

/* The row that the scan meets first. An empty key is no row. */
static struct bytes nearer_row(const struct row_reader *reader, struct bytes left,
                               struct bytes right)
{
    if (left.size == 0 || right.size == 0) {
        return left.size == 0 ? right : left;
    }
    return (bytes_compare(left, right) > 0) == reader->reversed ? left : right;
}

/* The stored key of the scan's next row, or empty. */
static struct bytes next_row_key(const struct row_reader *reader)
{
    struct bytes next = BYTES_EMPTY;
    for (size_t index = 0; index < level_count(reader); index++) {
        next = nearer_row(reader, next, key_row_part(reader->levels[index].cursor.segment.key));
    }
    for (size_t index = 0; index < BUFFER_COUNT; index++) {
        if (reader->next_buffered[index] != NULL) {
            next = nearer_row(reader, next, buffered_row_key(reader->next_buffered[index]));
        }
    }
    bool in_range = reader->reversed ? bytes_compare(next, buffer_bytes(&reader->start)) >= 0
                                     : key_is_before(next, buffer_bytes(&reader->end));
    return in_range ? next : BYTES_EMPTY;
}

struct cell_source *store_next_row(struct store *store, struct bytes *key)
{
    struct row_reader *reader = store->row_reader;
    for (size_t index = 0; index < LEVEL_COUNT; index++) {
        if (reader->levels[index].in_row) {
            leave_stored_row(reader, &reader->levels[index]);
        }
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
