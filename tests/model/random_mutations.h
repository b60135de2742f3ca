/* random_mutations.h: writes to so few cells that they keep colliding.
 *
 * Family "a" is an aggregate of integers, "f" and "g" are plain, and "h" holds HLL sketches. */
#ifndef ROWBOAT_TESTS_MODEL_RANDOM_MUTATIONS_H
#define ROWBOAT_TESTS_MODEL_RANDOM_MUTATIONS_H

#include "model/command.h"
#include "model/table.h"

enum {
    RANDOM_FAMILY_COUNT = 4,
    RANDOM_MAX_MUTATIONS = 4,
};

struct bytes random_family_name(struct random *random);
struct bytes random_plain_family_name(struct random *random);
struct bytes random_qualifier(struct random *random);

/* Eight bytes. */
struct bytes random_integer(struct random *random, struct arena *arena);

/* The family at `index` in name order, with a random rule for garbage collection. */
struct family random_family(struct random *random, size_t index, uint32_t id);

/* One value in eight has a size of up to `max_value_size`. The others are integers. */
struct mutation_list random_mutations(struct random *random, size_t max_value_size,
                                      struct arena *arena);

#endif
