/* key_set_test.c: random unions and intersections, against testing each range by itself. */
#include "api/bigtable/data/key_set.h"

#include "base/random.h"
#include "tests/support/test.h"

enum {
    MAX_RANGES = 5
};

/* Short keys from a small alphabet, so that ranges often touch, nest and end at 0xff. */
static struct bytes random_key(struct random *random, struct arena *arena)
{
    static const uint8_t alphabet[] = {0x00, 'a', 0xff};
    uint8_t key[3];
    size_t size = random_below(random, sizeof key + 1);
    for (size_t index = 0; index < size; index++) {
        key[index] = alphabet[random_below(random, sizeof alphabet)];
    }
    return arena_copy(arena, bytes_of(key, size));
}

/* Ranges in any order, which is not yet a valid set. */
static struct key_set random_ranges(struct random *random, struct arena *arena)
{
    struct key_set list = {ARENA_ARRAY(arena, struct key_range, MAX_RANGES),
                           random_below(random, MAX_RANGES + 1)};
    for (size_t index = 0; index < list.count; index++) {
        list.ranges[index].start = random_key(random, arena);
        list.ranges[index].end = random_key(random, arena);
    }
    return list;
}

static struct key_set union_of(struct key_set list, struct arena *arena)
{
    struct key_range *copy = ARENA_ARRAY(arena, struct key_range, MAX_RANGES);
    memcpy(copy, list.ranges, MAX_RANGES * sizeof *copy);
    return key_set_of_ranges(copy, list.count);
}

static size_t count_holders(struct key_set list, struct bytes key)
{
    size_t count = 0;
    for (size_t index = 0; index < list.count; index++) {
        struct key_range range = list.ranges[index];
        count += bytes_compare(range.start, key) <= 0 &&
                 (range.end.size == 0 || bytes_compare(key, range.end) < 0);
    }
    return count;
}

TEST(key_set, holds_each_key_of_its_ranges_once)
{
    struct random random = {1};
    struct arena arena = {0};
    for (int round = 0; round < 2000; round++) {
        struct key_set left = random_ranges(&random, &arena);
        struct key_set right = random_ranges(&random, &arena);
        struct key_set one = union_of(left, &arena);
        struct key_set both = key_set_intersect(one, union_of(right, &arena), &arena);
        for (int probe = 0; probe < 20; probe++) {
            struct bytes key = random_key(&random, &arena);
            bool in_left = count_holders(left, key) > 0;
            bool in_both = in_left && count_holders(right, key) > 0;
            CHECK(count_holders(one, key) == in_left, "union, round %d", round);
            CHECK(count_holders(both, key) == in_both, "intersection, round %d", round);
            CHECK(key_set_contains(both, key) == in_both, "search, round %d", round);
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}

TEST(key_set, a_prefix_ends_past_its_last_key)
{
    struct arena arena = {0};
    CHECK_BYTES(key_range_of_prefix(LITERAL("foo"), &arena).end, LITERAL("fop"));
    CHECK_BYTES(key_range_of_prefix(LITERAL("a\xff\xff"), &arena).end, LITERAL("b"));
    CHECK_BYTES(key_range_of_prefix(LITERAL("\xff"), &arena).end, BYTES_EMPTY);
    cr_assert(key_range_is_one_key(key_range_of_key(LITERAL("a"), &arena)));
    cr_assert_not(key_range_is_one_key((struct key_range){LITERAL("a"), LITERAL("b\0")}));
    arena_free(&arena);
}
