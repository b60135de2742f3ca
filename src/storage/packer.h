/* packer.h: writes a run of segments as blocks, in place of the blocks that they came from. */
#ifndef ROWBOAT_STORAGE_PACKER_H
#define ROWBOAT_STORAGE_PACKER_H

#include "model/stamp.h"
#include "storage/block.h"

struct packed_segment;

/* Zero it, and set the database and the level. */
struct packer {
    struct database *database;
    enum level level;

    /* The rest is private. */
    struct buffer encoded; /* The segments that are not yet written. */
    struct packed_segment *segments;
    size_t count;
    size_t capacity;
    size_t weight;
    struct buffer spare_ids; /* Of replaced blocks, oldest first. */
    struct buffer image;
    struct buffer due;
};

void packer_free(struct packer *packer);

/* The block's record will be reused or deleted by the end of the run. */
void packer_replace(struct packer *packer, uint64_t block_id);

/* Copies the segment. Keys must ascend. */
void packer_add(struct packer *packer, const struct segment *segment);

/* Whether ending the run now would leave a block that is mostly empty. */
bool packer_wants_more(const struct packer *packer);

void packer_end_run(struct packer *packer);

/* Finds the key of a main block whose lowest unsettled stamp the horizon covers. If there is none,
 * says whether some block waits for a later horizon. */
bool packer_find_due_block(struct database *database, const struct horizon *horizon,
                           struct buffer *key, bool *waiting);

#endif
