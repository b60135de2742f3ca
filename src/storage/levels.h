/* levels.h: writes rows into the two levels of the database, and moves them down.
 *
 * Scattered changes would each rewrite a page of the main level. So they gather in the small recent
 * level, which drains into the main one a key range at a time, many changes to a page.
 *
 * The recent level is an extension of the write buffer: it forgets no tombstone and folds no input.
 * A row leaves it whole, and always before the main level does either of those things to the row.
 */
#ifndef ROWBOAT_STORAGE_LEVELS_H
#define ROWBOAT_STORAGE_LEVELS_H

#include "storage/erasures.h"
#include "storage/row_buffer.h"

struct levels;

/* For one transaction. Borrows its arguments. */
struct levels *levels_create(struct database *database, const struct horizon *horizon,
                             const struct erasures *erasures);
void levels_destroy(struct levels *levels);

/* Stores the buffer's rows. If they belong in more than `block_limit` main blocks, the small ones
 * go to the recent level, and it returns true. */
bool levels_store(struct levels *levels, const struct row_buffer *buffer, size_t block_limit);

/* Moves recent rows down, from the key in `resume` on, until it has rewritten `block_limit` blocks.
 * Leaves there the key at which to go on, or nothing at the end of the level. */
void levels_drain(struct levels *levels, struct buffer *resume, size_t block_limit);

/* These do what the rewriter does to a main block. If some rows in its range are recent, they only
 * move some down, which may change the blocks: the caller must find its block anew. */
void levels_sweep_block(struct levels *levels, const struct erasure *erasure,
                        struct buffer *resume);
void levels_settle_block(struct levels *levels, struct bytes key);

#endif
