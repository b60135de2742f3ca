/* rewriter.h: merges changes into the rows of one level, one segment at a time.
 *
 * It keeps one invariant: no stored tombstone hides a stored item. A new tombstone is taken through
 * every segment that it reaches, and a new item meets the stored tombstones that reach it. So any
 * segment can later forget its tombstones, or fold its inputs, with no regard to the others. */
#ifndef ROWBOAT_STORAGE_REWRITER_H
#define ROWBOAT_STORAGE_REWRITER_H

#include "model/merge.h"
#include "storage/editor.h"
#include "storage/erasures.h"

struct rewriter;

/* Borrows its arguments. A row's changes that were made in ignorance of what the horizon covers
 * must all be in this level, or be given to this rewriter together, before it revisits the row. */
struct rewriter *rewriter_create(struct editor *editor, const struct horizon *horizon,
                                 const struct erasures *erasures);
void rewriter_destroy(struct rewriter *rewriter);

/* Rows must come in ascending order, and be followed by editor_finish(). */
void rewriter_change_row(struct rewriter *rewriter, struct bytes row, struct item_source *changes);

/* Forgets and folds what has become stable in the block with that key. */
void rewriter_settle_block(struct rewriter *rewriter, struct bytes key);

/* Removes what is erased from one block, starting at `resume`. Leaves there the key at which to go
 * on, or nothing at the end of the erasure. */
void rewriter_sweep_block(struct rewriter *rewriter, const struct erasure *erasure,
                          struct buffer *resume);

#endif
