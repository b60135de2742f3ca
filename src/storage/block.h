/* block.h: neighbouring segments, packed into one record of about a page.
 *
 * A block is its segments, a 32-bit offset for each, their 32-bit count, and a checksum. The
 * database finds it by the key of its first segment. */
#ifndef ROWBOAT_STORAGE_BLOCK_H
#define ROWBOAT_STORAGE_BLOCK_H

#include "storage/database.h"

/* The items of one row, from the position `key` up to the next segment. Most rows have only one,
 * whose key is the row's. Borrows its bytes. */
struct segment {
    struct bytes key;
    /* The lowest stamp among tombstones and inputs that were not stable when written, or 0. */
    uint64_t unsettled_stamp;
    uint64_t outside_size; /* Of its large values. */
    struct bytes fragment;
};

/* The lower of two unsettled stamps, either of which may be 0 for none. */
static inline uint64_t lower_unsettled(uint64_t left, uint64_t right)
{
    return left == 0 || right == 0 ? left | right : MIN(left, right);
}

/* A zeroed block is empty. */
struct block {
    uint64_t id;
    size_t count;
    struct bytes segments;
    const uint8_t *offsets;
    struct buffer image;
};

enum block_search {
    BLOCK_AT_OR_BEFORE,
    BLOCK_BEFORE,
    BLOCK_AFTER,
};

/* Finds the nearest block whose key is so placed, and returns its id, or 0. Its key is then column
 * 1 of the database's current row. */
uint64_t block_find(struct database *database, enum level level, enum block_search search,
                    struct bytes key);

/* The block in which `key` belongs. 0 only if there are no blocks. */
uint64_t block_find_home(struct database *database, enum level level, struct bytes key);

size_t block_count(struct database *database, enum level level);

/* Reads the block that was just found. A failure leaves it empty. */
void block_load(struct block *block, struct database *database, enum level level, uint64_t id);

void block_free(struct block *block);

struct bytes block_key(const struct block *block, size_t index);
struct segment block_segment(const struct block *block, size_t index);

/* The number of segments whose keys are below `key`, knowing that the first `known` are. */
size_t block_count_before(const struct block *block, size_t known, struct bytes key);

/* A block is written by putting each segment, then each offset, and sealing. */
void block_put_segment(struct buffer *image, const struct segment *segment);
void block_seal(struct buffer *image, size_t count);

#endif
