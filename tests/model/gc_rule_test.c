/* gc_rule_test.c: when rules condemn cells, and their encoding. */
#include "model/gc_rule.h"
#include "tests/support/test.h"

static const struct gc_rule parts[] = {
    {.kind = GC_RULE_MAX_VERSIONS, .limit = 2},
    {.kind = GC_RULE_MAX_AGE, .limit = 1000},
};
static const struct gc_rule either = {.kind = GC_RULE_UNION, .children = parts, .child_count = 2};
static const struct gc_rule both = {
    .kind = GC_RULE_INTERSECTION, .children = parts, .child_count = 2};

TEST(gc_rule, a_version_limit_keeps_the_newest)
{
    cr_assert_eq(gc_rule_condemned_from(&parts[0], 1, 5000), INT64_MAX);
    cr_assert_eq(gc_rule_condemned_from(&parts[0], 2, 5000), INT64_MIN);
}

TEST(gc_rule, an_age_limit_condemns_older_cells_without_overflow)
{
    cr_assert_eq(gc_rule_condemned_from(&parts[1], 0, 5000), 6001);
    cr_assert_eq(gc_rule_condemned_from(&parts[1], 0, INT64_MIN), INT64_MIN + 1001);
    cr_assert_eq(gc_rule_condemned_from(&parts[1], 0, INT64_MAX - 1000), INT64_MAX);
    cr_assert_eq(gc_rule_condemned_from(&parts[1], 0, INT64_MAX), INT64_MAX);
}

TEST(gc_rule, a_union_takes_any_child_and_an_intersection_all)
{
    cr_assert_eq(gc_rule_condemned_from(&either, 0, 5000), 6001);
    cr_assert_eq(gc_rule_condemned_from(&either, 2, 5000), INT64_MIN);
    cr_assert_eq(gc_rule_condemned_from(&both, 0, 5000), INT64_MAX);
    cr_assert_eq(gc_rule_condemned_from(&both, 2, 5000), 6001);
}

TEST(gc_rule, empty_rules_condemn_nothing)
{
    const enum gc_rule_kind kinds[] = {GC_RULE_KEEP_ALL, GC_RULE_UNION, GC_RULE_INTERSECTION};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        struct gc_rule rule = {.kind = kinds[index]};
        cr_assert_eq(gc_rule_condemned_from(&rule, 100, 0), INT64_MAX);
    }
}

static bool decodes(struct bytes encoded)
{
    struct arena arena = {0};
    struct reader reader = reader_of(encoded);
    gc_rule_decode(&reader, &arena);
    arena_free(&arena);
    return reader_finished(&reader);
}

TEST(gc_rule, the_encoding_round_trips_and_refuses_damage)
{
    struct bytes encoded = LITERAL("\x04\x02\x01\x02\x02\xe8\x07");
    struct arena arena = {0};
    struct buffer output = {0};
    struct reader reader = reader_of(encoded);
    struct gc_rule decoded = gc_rule_decode(&reader, &arena);
    cr_assert_eq(gc_rule_condemned_from(&decoded, 2, 5000), 6001);
    gc_rule_encode(&decoded, &output);
    CHECK_BYTES(buffer_bytes(&output), encoded);

    for (size_t size = 0; size < encoded.size; size++) {
        cr_assert_not(decodes(bytes_of(encoded.data, size)));
    }
    cr_assert_not(decodes(LITERAL("\x05")));
    buffer_free(&output);
    arena_free(&arena);
}

TEST(gc_rule, decoding_stops_at_the_depth_limit)
{
    struct buffer encoded = {0};
    for (unsigned depth = 0; depth < GC_RULE_MAX_DEPTH; depth++) {
        buffer_append(&encoded, LITERAL("\x03\x01"));
    }
    buffer_put_byte(&encoded, GC_RULE_KEEP_ALL);
    cr_assert_not(decodes(buffer_bytes(&encoded)));
    cr_assert(decodes(bytes_skip(buffer_bytes(&encoded), 2)));
    buffer_free(&encoded);
}
