#include "base/random.h"

#include <xxhash.h>

#include "base/assert.h"

uint64_t random_next(struct random *random)
{
    /* A hashed counter. The step is large and odd, so that nearby seeds share no values. */
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return XXH3_64bits(&random->state, sizeof random->state);
}

uint64_t random_below(struct random *random, uint64_t limit)
{
    ASSERT(limit > 0);
    return random_next(random) % limit;
}
