#include "storage/cursor.h"

#include "base/assert.h"

void cursor_clear(struct cursor *cursor)
{
    for (size_t index = 0; index < CURSOR_CACHED_BLOCKS; index++) {
        block_free(&cursor->cache[index]);
    }
    cursor->block = NULL;
    cursor->segment = (struct segment){0};
}

/* Takes what a search for a block has just returned. */
static void enter_block(struct cursor *cursor, uint64_t id)
{
    struct block *block = &cursor->cache[id % CURSOR_CACHED_BLOCKS];
    if (id != 0 && block->id != id) {
        block_load(block, cursor->database, cursor->level, id);
    }
    cursor->block = id != 0 && block->id == id ? block : NULL;
}

/* An index just past the block means the start of the next. */
static void stand_at(struct cursor *cursor, size_t index)
{
    if (cursor->block != NULL && index == cursor->block->count) {
        enter_block(cursor, block_find(cursor->database, cursor->level, BLOCK_AFTER,
                                       block_key(cursor->block, 0)));
        index = 0;
    }
    cursor->index = index;
    cursor->segment =
        cursor->block != NULL ? block_segment(cursor->block, index) : (struct segment){0};
}

/* Whether the key is after the block's first, or at it if `or_at`, and not after its last. */
static bool block_spans(const struct block *block, struct bytes key, bool or_at)
{
    return block != NULL && bytes_compare(key, block_key(block, 0)) >= (or_at ? 0 : 1) &&
           bytes_compare(key, block_key(block, block->count - 1)) <= 0;
}

void cursor_seek(struct cursor *cursor, struct bytes key)
{
    if (!block_spans(cursor->block, key, true)) {
        enter_block(cursor, block_find_home(cursor->database, cursor->level, key));
    }
    stand_at(cursor, cursor->block != NULL ? block_count_before(cursor->block, 0, key) : 0);
}

void cursor_seek_before(struct cursor *cursor, struct bytes key)
{
    if (!block_spans(cursor->block, key, false)) {
        enter_block(cursor, block_find(cursor->database, cursor->level, BLOCK_BEFORE, key));
    }
    stand_at(cursor, cursor->block != NULL ? block_count_before(cursor->block, 1, key) - 1 : 0);
}

void cursor_next(struct cursor *cursor)
{
    ASSERT(cursor->block != NULL);
    stand_at(cursor, cursor->index + 1);
}

bool cursor_surely_holds(const struct cursor *cursor, struct bytes key)
{
    return cursor->index + 1 < cursor->block->count &&
           bytes_compare(key, block_key(cursor->block, cursor->index + 1)) < 0;
}
