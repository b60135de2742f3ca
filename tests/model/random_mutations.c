#include "tests/model/random_mutations.h"

enum {
    INTEGER_FAMILY = 0,
    FIRST_PLAIN_FAMILY = 1,
    PLAIN_FAMILY_COUNT = 2,
    SKETCH_FAMILY = 3,
};

static const char *const FAMILY_NAMES[RANDOM_FAMILY_COUNT] = {"a", "f", "g", "h"};

struct bytes random_family_name(struct random *random)
{
    return bytes_of_string(FAMILY_NAMES[random_below(random, RANDOM_FAMILY_COUNT)]);
}

struct bytes random_plain_family_name(struct random *random)
{
    return bytes_of_string(
        FAMILY_NAMES[FIRST_PLAIN_FAMILY + random_below(random, PLAIN_FAMILY_COUNT)]);
}

/* Empty, or one or two NULs: each is the very next qualifier after the one before. */
struct bytes random_qualifier(struct random *random)
{
    return bytes_of("\0", random_below(random, 3));
}

struct bytes random_integer(struct random *random, struct arena *arena)
{
    uint64_t value = random_next(random);
    return arena_copy(arena, bytes_of(&value, sizeof value));
}

static struct gc_rule random_gc_rule(struct random *random)
{
    static const struct gc_rule both[] = {
        {.kind = GC_RULE_MAX_VERSIONS, .limit = 1},
        {.kind = GC_RULE_MAX_AGE, .limit = 2 * SECOND},
    };
    static const struct gc_rule rules[] = {
        {.kind = GC_RULE_KEEP_ALL},
        {.kind = GC_RULE_KEEP_ALL},
        {.kind = GC_RULE_MAX_VERSIONS, .limit = 1},
        {.kind = GC_RULE_MAX_VERSIONS, .limit = 2},
        {.kind = GC_RULE_MAX_AGE, .limit = 3 * SECOND},
        {.kind = GC_RULE_INTERSECTION, .children = both, .child_count = COUNT_OF(both)},
    };
    return rules[random_below(random, COUNT_OF(rules))];
}

struct family random_family(struct random *random, size_t index, uint32_t id)
{
    static const enum aggregator aggregators[] = {AGGREGATOR_SUM, AGGREGATOR_SUM,
                                                  AGGREGATOR_MINIMUM, AGGREGATOR_MAXIMUM};
    struct family family = {
        .name = bytes_of_string(FAMILY_NAMES[index]),
        .id = id,
        .gc_rule = random_gc_rule(random),
    };
    if (index == INTEGER_FAMILY) {
        family.aggregator = aggregators[random_below(random, COUNT_OF(aggregators))];
    } else if (index == SKETCH_FAMILY) {
        family.aggregator = AGGREGATOR_HLL_OF_BYTES;
    }
    return family;
}

static int64_t random_timestamp(struct random *random)
{
    return (int64_t)random_below(random, 4) * MILLISECOND;
}

static struct bytes random_value(struct random *random, size_t max_size, struct arena *arena)
{
    if (random_below(random, 8) != 0) {
        return random_integer(random, arena);
    }
    size_t size = random_below(random, max_size + 1);
    uint8_t *value = arena_allocate(arena, size);
    memset(value, (int)random_below(random, 256), size);
    return bytes_of(value, size);
}

static enum mutation_kind random_kind(struct random *random)
{
    static const enum mutation_kind kinds[] = {
        MUTATION_SET_CELL,     MUTATION_SET_CELL,     MUTATION_SET_CELL,
        MUTATION_SET_CELL,     MUTATION_SET_CELL,     MUTATION_SET_CELL,
        MUTATION_SET_CELL,     MUTATION_ADD_INTEGER,  MUTATION_ADD_INTEGER,
        MUTATION_ADD_INTEGER,  MUTATION_ADD_INTEGER,  MUTATION_MERGE_STATE,
        MUTATION_DELETE_CELLS, MUTATION_DELETE_CELLS, MUTATION_DELETE_CELLS,
        MUTATION_DELETE_CELLS, MUTATION_DELETE_ROW,   MUTATION_DELETE_FAMILY,
        MUTATION_ADD_BYTES,    MUTATION_ADD_BYTES,    MUTATION_MERGE_NOTHING,
    };
    return kinds[random_below(random, COUNT_OF(kinds))];
}

static struct mutation random_mutation(struct random *random, size_t max_value_size,
                                       struct arena *arena)
{
    struct mutation mutation = {.kind = random_kind(random)};
    if (mutation.kind == MUTATION_DELETE_ROW) {
        return mutation;
    }
    mutation.family = random_family_name(random);
    if (mutation.kind == MUTATION_DELETE_FAMILY) {
        return mutation;
    }
    if (mutation.kind == MUTATION_MERGE_NOTHING) {
        mutation.family = bytes_of_string(FAMILY_NAMES[INTEGER_FAMILY]);
        return mutation;
    }
    mutation.qualifier = random_qualifier(random);
    mutation.timestamp = random_timestamp(random);
    if (mutation.kind == MUTATION_DELETE_CELLS) {
        mutation.end_timestamp = random_timestamp(random);
    } else if (mutation.kind == MUTATION_SET_CELL) {
        mutation.family = random_plain_family_name(random);
        mutation.timestamp = random_below(random, 5) == 0 ? SERVER_TIMESTAMP : mutation.timestamp;
        mutation.value = random_value(random, max_value_size, arena);
    } else {
        bool sketches = mutation.kind == MUTATION_ADD_BYTES;
        mutation.family = bytes_of_string(FAMILY_NAMES[sketches ? SKETCH_FAMILY : INTEGER_FAMILY]);
        mutation.value = random_integer(random, arena);
    }
    return mutation;
}

struct mutation_list random_mutations(struct random *random, size_t max_value_size,
                                      struct arena *arena)
{
    size_t count = 1 + random_below(random, 1 + random_below(random, RANDOM_MAX_MUTATIONS));
    struct mutation *mutations = ARENA_ARRAY(arena, struct mutation, count);
    for (size_t index = 0; index < count; index++) {
        mutations[index] = random_mutation(random, max_value_size, arena);
    }
    return (struct mutation_list){mutations, count};
}
