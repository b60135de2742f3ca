/* cursor.h: moves over the stored segments of one level in one snapshot, caching their blocks. */
#ifndef ROWBOAT_STORAGE_CURSOR_H
#define ROWBOAT_STORAGE_CURSOR_H

#include "storage/block.h"

enum {
    CURSOR_CACHED_BLOCKS = 128
};

/* Zero it, and set the database and the level. */
struct cursor {
    struct database *database;
    enum level level;
    struct segment segment; /* Valid until the next move. Its key is empty past either end. */

    /* The rest is private. */
    const struct block *block; /* NULL past either end. */
    size_t index;
    struct block cache[CURSOR_CACHED_BLOCKS]; /* By id. */
};

/* Forgets and frees the blocks, as it must when the snapshot changes. */
void cursor_clear(struct cursor *cursor);

/* To the first segment at or after the key. The key must lie outside the cursor. */
void cursor_seek(struct cursor *cursor, struct bytes key);

/* To the last segment before the key, which must not be empty. */
void cursor_seek_before(struct cursor *cursor, struct bytes key);

/* The cursor must be on a segment. */
void cursor_next(struct cursor *cursor);

/* Whether the next segment is known to be after the key, without reading another block. */
bool cursor_surely_holds(const struct cursor *cursor, struct bytes key);

#endif
