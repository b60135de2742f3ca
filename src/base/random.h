/* random.h: a seeded generator, for jitter, sampling and tests. Not for secrets. */
#ifndef ROWBOAT_BASE_RANDOM_H
#define ROWBOAT_BASE_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state; /* Any value is a valid seed. */
};

uint64_t random_next(struct random *random);

/* From 0 to `limit` - 1. */
uint64_t random_below(struct random *random, uint64_t limit);

#endif
