/* editor.h: changes one level's segments in one ascending pass, rewriting only the blocks it
 * enters.
 *
 * The editor stands between two segments. Those behind it have been kept, taken or put. The blocks
 * in the database are in order again only after editor_finish(). */
#ifndef ROWBOAT_STORAGE_EDITOR_H
#define ROWBOAT_STORAGE_EDITOR_H

#include "storage/packer.h"

struct editor {
    struct database *database;
    size_t entered_count; /* Of blocks, in all passes. */

    /* The rest is private. */
    enum level level;
    bool started;
    struct block block;
    size_t index;                 /* Of the next segment in the block. */
    struct buffer next_block_key; /* Empty in the last block. */
    struct buffer stop;
    struct packer packer;
};

void editor_init(struct editor *editor, struct database *database, enum level level);
void editor_free(struct editor *editor);

/* Keeps all segments before `key`. */
void editor_seek(struct editor *editor, struct bytes key);

/* Keeps segments up to the one that holds `position`, or an earlier one that is unsettled. The
 * next segment must not be after the position. */
void editor_skip_settled(struct editor *editor, struct bytes position);

/* The keys of the next segment and the next block, or empty. Valid until the editor moves. */
struct bytes editor_next_key(const struct editor *editor);
struct bytes editor_next_block_key(const struct editor *editor);

/* The next segment, which must exist. Valid until the editor next seeks, skips, peeks or takes. */
struct segment editor_peek(struct editor *editor);
struct segment editor_take(struct editor *editor);

/* The key must be between those behind the editor and the next. */
void editor_put(struct editor *editor, const struct segment *segment);

/* Keeps the rest. Another pass may follow. */
void editor_finish(struct editor *editor);

#endif
