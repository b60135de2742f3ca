#include "storage/levels.h"

#include "storage/keys.h"
#include "storage/large_values.h"
#include "storage/rewriter.h"
#include "storage/stored_row.h"

/* So much change is worth a page of its own. Large values, and the many inputs of a hot aggregate,
 * thus never wait in the recent level. */
#define LARGE_ROW_SIZE LARGE_VALUE_SIZE

enum {
    PREFETCH_DISTANCE = 8,
    BLOCKS_DRAINED_FOR_TIDYING = 4, /* In place of sweeping or settling one. */
};

/* The items of a row of the recent level. Reading them removes them. */
struct leaving_row {
    struct item_source source;
    struct editor *editor;
    struct buffer key;
    struct fragment_reader reader;
};

/* A leaving row together with its buffered changes. */
struct joined_row {
    struct item_source source;
    struct merge merge;
};

struct levels {
    struct database *database;
    struct editor editors[LEVEL_COUNT];
    struct rewriter *rewriters[LEVEL_COUNT];
    struct leaving_row leaving;
    struct joined_row joined;
    struct buffer end;
};

static bool has_more_segments(const struct leaving_row *row)
{
    return !row->editor->database->failed &&
           bytes_starts_with(editor_next_key(row->editor), buffer_bytes(&row->key));
}

static const struct item *next_leaving_item(struct item_source *source)
{
    struct leaving_row *row = CONTAINER_OF(source, struct leaving_row, source);
    const struct item *item = NULL;
    while ((item = fragment_next(&row->reader)) == NULL) {
        stored_row_check_fragment(row->editor->database, &row->reader);
        if (!has_more_segments(row)) {
            break;
        }
        fragment_reader_init(&row->reader, editor_take(row->editor).fragment);
    }
    return item;
}

/* Returns whether the row is in the recent level. The editor stands just before it. */
static bool begin_leaving(struct leaving_row *row, struct bytes key)
{
    buffer_assign(&row->key, key);
    fragment_reader_init(&row->reader, BYTES_EMPTY);
    return has_more_segments(row);
}

static const struct item *next_joined_item(struct item_source *source)
{
    return merge_next(&CONTAINER_OF(source, struct joined_row, source)->merge);
}

struct levels *levels_create(struct database *database, const struct horizon *horizon,
                             const struct erasures *erasures)
{
    struct levels *levels = NEW(struct levels);
    levels->database = database;
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        editor_init(&levels->editors[level], database, level);
        levels->rewriters[level] = rewriter_create(&levels->editors[level],
                                                   level == LEVEL_MAIN ? horizon : NULL, erasures);
    }
    levels->leaving.editor = &levels->editors[LEVEL_RECENT];
    levels->leaving.source.next = next_leaving_item; /* A rewriter never seeks or rewinds. */
    levels->joined.source.next = next_joined_item;
    return levels;
}

void levels_destroy(struct levels *levels)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        rewriter_destroy(levels->rewriters[level]);
        editor_free(&levels->editors[level]);
    }
    buffer_free(&levels->leaving.key);
    merge_free(&levels->joined.merge);
    buffer_free(&levels->end);
    free(levels);
}

static void finish_pass(struct levels *levels)
{
    editor_finish(&levels->editors[LEVEL_RECENT]);
    editor_finish(&levels->editors[LEVEL_MAIN]);
}

static struct bytes note_found_key(struct levels *levels, uint64_t found_id)
{
    buffer_assign(&levels->end, found_id != 0 ? database_blob(levels->database, 1) : BYTES_EMPTY);
    return buffer_bytes(&levels->end);
}

/* The end of the main block in which the key belongs, or empty. Valid until the next call. */
static struct bytes find_block_end(struct levels *levels, struct bytes key)
{
    struct database *database = levels->database;
    struct bytes start = note_found_key(levels, block_find_home(database, LEVEL_MAIN, key));
    return note_found_key(levels, block_find(database, LEVEL_MAIN, BLOCK_AFTER, start));
}

static bool are_scattered(struct levels *levels, struct buffered_row *const *rows, size_t count,
                          size_t block_limit)
{
    size_t touched_count = 0;
    struct bytes end = BYTES_EMPTY;
    for (size_t index = 0; index < count && touched_count <= block_limit; index++) {
        struct bytes key = buffered_row_key(rows[index]);
        if (index == 0 || !key_is_before(key, end)) {
            end = find_block_end(levels, key);
            touched_count++;
        }
    }
    return touched_count > block_limit;
}

static void change_main_row(struct levels *levels, struct bytes key, struct item_source *changes)
{
    editor_seek(&levels->editors[LEVEL_RECENT], key);
    if (begin_leaving(&levels->leaving, key)) {
        struct item_source *sources[] = {changes, &levels->leaving.source};
        merge_begin(&levels->joined.merge, sources, COUNT_OF(sources), &(struct merge_rules){0});
        changes = &levels->joined.source;
    }
    rewriter_change_row(levels->rewriters[LEVEL_MAIN], key, changes);
}

bool levels_store(struct levels *levels, const struct row_buffer *buffer, size_t block_limit)
{
    struct buffered_row **rows = row_buffer_sort(buffer);
    bool scattered = are_scattered(levels, rows, buffer->count, block_limit);
    for (size_t index = 0; index < buffer->count && !levels->database->failed; index++) {
        __builtin_prefetch(rows[MIN(index + PREFETCH_DISTANCE, buffer->count - 1)]->data);
        struct bytes key = buffered_row_key(rows[index]);
        struct buffered_source source;
        struct item_source *changes = buffered_source_begin(&source, rows[index]);
        if (scattered && rows[index]->size < LARGE_ROW_SIZE) {
            rewriter_change_row(levels->rewriters[LEVEL_RECENT], key, changes);
        } else {
            change_main_row(levels, key, changes);
        }
    }
    finish_pass(levels);
    free(rows);
    return scattered;
}

/* Moves down the row before which the recent level's editor stands, if it is before `end`. */
static bool drain_row(struct levels *levels, struct bytes end)
{
    struct bytes key = key_row_part(editor_next_key(&levels->editors[LEVEL_RECENT]));
    if (key.size == 0 || !key_is_before(key, end) || !begin_leaving(&levels->leaving, key)) {
        return false;
    }
    rewriter_change_row(levels->rewriters[LEVEL_MAIN], buffer_bytes(&levels->leaving.key),
                        &levels->leaving.source);
    return true;
}

static size_t entered_count(const struct levels *levels)
{
    return levels->editors[LEVEL_RECENT].entered_count + levels->editors[LEVEL_MAIN].entered_count;
}

/* Moves down rows of the range, at least one and about `block_limit` blocks' worth at most. Returns
 * whether there were any. The pass is left to be finished. */
static bool drain_range(struct levels *levels, struct key_range range, size_t block_limit)
{
    size_t last_count = entered_count(levels) + block_limit;
    editor_seek(&levels->editors[LEVEL_RECENT], range.start);
    bool drained = drain_row(levels, range.end);
    while (entered_count(levels) < last_count && drain_row(levels, range.end)) {
    }
    return drained;
}

void levels_drain(struct levels *levels, struct buffer *resume, size_t block_limit)
{
    drain_range(levels, (struct key_range){.start = buffer_bytes(resume)}, block_limit);
    buffer_assign(resume, key_row_part(editor_next_key(&levels->editors[LEVEL_RECENT])));
    finish_pass(levels);
}

/* Returns whether no row from the key's own up to `end` is recent. Moves some down otherwise. */
static bool is_clear(struct levels *levels, struct bytes key, struct bytes end)
{
    bool drained =
        drain_range(levels, (struct key_range){key_row_part(key), end}, BLOCKS_DRAINED_FOR_TIDYING);
    finish_pass(levels);
    return !drained;
}

void levels_sweep_block(struct levels *levels, const struct erasure *erasure, struct buffer *resume)
{
    struct bytes end = find_block_end(levels, buffer_bytes(resume));
    if (!is_clear(levels, buffer_bytes(resume), end)) {
        return;
    }
    rewriter_sweep_block(levels->rewriters[LEVEL_MAIN], erasure, resume);
    /* A wide row can lead the rewriter far past the block, and so past recent rows. */
    if (bytes_starts_with(end, erasure->prefix) && key_is_before(end, buffer_bytes(resume))) {
        buffer_assign(resume, end);
    }
}

void levels_settle_block(struct levels *levels, struct bytes key)
{
    if (is_clear(levels, key, find_block_end(levels, key))) {
        rewriter_settle_block(levels->rewriters[LEVEL_MAIN], key);
    }
}
