/* filter_test.c: known outputs of filters, and how little of a row they read to give them. */
#include "tests/model/filter_fixture.h"
#include "tests/support/test.h"

#define NEWEST WITH_COUNT(COLUMN_LIMIT, 1)

/* Families a to e, each with qualifiers a to z, each with timestamps 9 down to 0. */
static struct test_row wide_row(void)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
    struct test_row row = {.key = LITERAL("key")};
    for (size_t index = 0; index < 5 * 26 * 10; index++) {
        test_row_add(&row, (struct cell){.family = bytes_of(&letters[index / 260], 1),
                                         .qualifier = bytes_of(&letters[index / 10 % 26], 1),
                                         .timestamp = 9 - (int64_t)(index % 10),
                                         .value = LITERAL("big")});
    }
    return row;
}

struct costs {
    size_t reads;
    size_t loads;
};

static struct costs run(struct filter filter, struct random *random, struct filter_output output)
{
    struct test_row row = wide_row();
    struct filter_program *program = NULL;
    struct status status;
    CHECK(filter_compile(&filter, &program, &status), "%s", status.message);
    CHECK(filter_run(program, row.key, test_row_open(&row), random, &output, &status), "%s",
          status.message);
    struct costs costs = {row.read_count, row.load_count};
    filter_program_free(program);
    test_row_free(&row);
    return costs;
}

static struct costs check_output(struct filter filter, const char *expected)
{
    struct buffer text = {0};
    struct costs costs = run(filter, NULL, (struct filter_output){describe_cell, &text, false});
    CHECK_BYTES(buffer_bytes(&text), bytes_of_string(expected));
    buffer_free(&text);
    return costs;
}

static struct filter column(const char *family, const char *qualifier)
{
    struct bound bound = {BOUND_CLOSED, bytes_of_string(qualifier)};
    return (struct filter){
        .kind = FILTER_COLUMN_RANGE, .text = bytes_of_string(family), .start = bound, .end = bound};
}

TEST(filter, a_named_column_is_sought)
{
    struct filter family = WITH_TEXT(FAMILY_REGEX, "c");
    struct filter by_name = PARENT(CHAIN, family, WITH_TEXT(QUALIFIER_REGEX, "m"), NEWEST);
    struct filter by_prefix = PARENT(CHAIN, NEWEST, family, WITH_TEXT(QUALIFIER_REGEX, "m.*"));
    cr_assert_eq(check_output(by_name, "c:m@9=big ").reads, 5);
    cr_assert_eq(check_output(by_prefix, "c:m@9=big ").reads, 5);
    cr_assert_eq(check_output(PARENT(CHAIN, column("c", "m"), NEWEST), "c:m@9=big ").reads, 3);
}

TEST(filter, a_pattern_skips_whole_families_and_columns)
{
    cr_assert_eq(check_output(WITH_TEXT(FAMILY_REGEX, "[xy]"), "").reads, 5);
    cr_assert_eq(check_output(WITH_TEXT(QUALIFIER_REGEX, "[01]"), "").reads, 5 * 26);
}

TEST(filter, a_timestamp_range_skips_older_versions)
{
    struct filter range = {
        .kind = FILTER_TIMESTAMP_RANGE, .start_timestamp = 7, .end_timestamp = 9};
    struct costs costs =
        check_output(PARENT(CHAIN, column("a", "a"), range), "a:a@8=big a:a@7=big ");
    cr_assert_eq(costs.reads, 5);
}

TEST(filter, row_limits_and_rejected_keys_end_the_row)
{
    struct filter page = PARENT(CHAIN, WITH_COUNT(ROW_OFFSET, 9), WITH_COUNT(ROW_LIMIT, 2));
    cr_assert_eq(check_output(page, "a:a@0=big a:b@9=big ").reads, 11);
    cr_assert_eq(check_output(WITH_TEXT(ROW_KEY_REGEX, "ke"), "").reads, 1);
}

TEST(filter, a_row_limit_counts_cells_that_later_filters_reject)
{
    check_output(PARENT(CHAIN, WITH_COUNT(ROW_LIMIT, 11), column("a", "b")), "a:b@9=big ");
}

TEST(filter, an_interleave_seeks_to_its_nearest_branch_and_keeps_duplicates)
{
    struct filter columns =
        PARENT(INTERLEAVE, column("d", "x"), column("b", "f"), column("d", "x"));
    struct costs costs = check_output(PARENT(CHAIN, columns, WITH_COUNT(COLUMN_LIMIT, 2)),
                                      "b:f@9=big b:f@8=big d:x@9=big d:x@9=big ");
    cr_assert_eq(costs.reads, 7);
    cr_assert_eq(costs.loads, 3);
}

TEST(filter, a_predicate_seeks_and_stops_at_its_first_cell)
{
    struct filter yes = PARENT(CHAIN, column("b", "b"), NEWEST);
    struct filter no = WITH_COUNT(ROW_LIMIT, 1);
    cr_assert_eq(check_output(PARENT(CONDITION, column("e", "y"), yes, no), "b:b@9=big ").reads, 5);
    cr_assert_eq(check_output(PARENT(CONDITION, column("d", "0"), yes, no), "a:a@9=big ").reads, 3);
}

TEST(filter, a_predicate_sees_only_the_input_of_its_condition)
{
    struct filter condition =
        PARENT(CONDITION, column("a", "b"), SIMPLE(BLOCK_ALL), WITH_TEXT(APPLY_LABEL, "no"));
    check_output(PARENT(CHAIN, WITH_COUNT(ROW_LIMIT, 1), condition), "a:a@9=big[no] ");
}

TEST(filter, a_sink_bypasses_later_filters)
{
    struct filter sunk = PARENT(CHAIN, column("a", "b"), WITH_TEXT(APPLY_LABEL, "s"), SIMPLE(SINK));
    struct filter fork = PARENT(INTERLEAVE, SIMPLE(PASS_ALL), sunk);
    check_output(PARENT(CHAIN, NEWEST, fork, column("a", "c")), "a:b@9=big[s] a:c@9=big ");
}

static bool stop_at_once(void *count, const struct cell *cell)
{
    (void)cell;
    ++*(size_t *)count;
    return false;
}

TEST(filter, the_output_can_end_the_row_and_decline_values)
{
    size_t count = 0;
    struct filter twice = PARENT(INTERLEAVE, SIMPLE(PASS_ALL), SIMPLE(PASS_ALL));
    struct costs costs = run(twice, NULL, (struct filter_output){stop_at_once, &count, true});
    cr_assert_eq(count, 1);
    cr_assert_eq(costs.reads, 1);
    cr_assert_eq(costs.loads, 0);
}

TEST(filter, large_values_are_loaded_only_when_needed)
{
    struct filter first = WITH_COUNT(ROW_LIMIT, 1);
    struct filter matching = PARENT(CHAIN, first, WITH_TEXT(VALUE_REGEX, "b.g"));
    cr_assert_eq(check_output(matching, "a:a@9=big ").loads, 1);
    cr_assert_eq(check_output(PARENT(CHAIN, first, SIMPLE(STRIP_VALUE)), "a:a@9= ").loads, 0);
    cr_assert_eq(check_output(WITH_TEXT(VALUE_REGEX, "other"), "").loads, 0);
    cr_assert_eq(check_output(WITH_TEXT(VALUE_BITMASK, "b"), "").loads, 0);
}

TEST(filter, a_sample_is_drawn_once_a_row_with_its_probability)
{
    struct filter sample = {.kind = FILTER_ROW_SAMPLE, .probability = 0.25};
    struct filter condition = PARENT(CONDITION, SIMPLE(PASS_ALL), NEWEST, SIMPLE(STRIP_VALUE));
    struct filter filter = PARENT(CHAIN, sample, condition, WITH_COUNT(ROW_LIMIT, 2));
    struct random random = {1};
    struct buffer text = {0};
    size_t sampled_count = 0;
    for (unsigned round = 0; round < 400; round++) {
        buffer_clear(&text);
        run(filter, &random, (struct filter_output){describe_cell, &text, false});
        if (text.size > 0) {
            CHECK_BYTES(buffer_bytes(&text), LITERAL("a:a@9=big a:b@9=big "));
            sampled_count++;
        }
    }
    cr_assert(sampled_count > 70 && sampled_count < 130, "%zu of 400", sampled_count);
    buffer_free(&text);
}

/* A chain of `count` copies of one filter. */
static struct filter repeat(struct arena *arena, struct filter filter, size_t count)
{
    struct filter *children = ARENA_ARRAY(arena, struct filter, count);
    for (size_t index = 0; index < count; index++) {
        children[index] = filter;
    }
    return (struct filter){.kind = FILTER_CHAIN, .children = children, .child_count = count};
}

TEST(filter, the_longest_chain_of_interleaves_fits_on_the_stack)
{
    struct arena arena = {0};
    struct filter fork = PARENT(INTERLEAVE, WITH_COUNT(ROW_LIMIT, 1), SIMPLE(BLOCK_ALL));
    check_output(repeat(&arena, fork, (FILTER_MAX_COUNT - 1) / 3), "a:a@9=big ");
    arena_free(&arena);
}

TEST(filter, runaway_copying_is_refused_even_without_output)
{
    struct arena arena = {0};
    struct filter twice = PARENT(INTERLEAVE, SIMPLE(PASS_ALL), SIMPLE(PASS_ALL));
    struct filter filter = PARENT(CHAIN, repeat(&arena, twice, 60), SIMPLE(BLOCK_ALL));
    struct test_row row = wide_row();
    struct filter_program *program = NULL;
    struct filter_output output = {0};
    struct status status;
    cr_assert(filter_compile(&filter, &program, &status));
    cr_assert_not(filter_run(program, row.key, test_row_open(&row), NULL, &output, &status));
    cr_assert_eq(status.code, STATUS_RESOURCE_EXHAUSTED);
    filter_program_free(program);
    test_row_free(&row);
    arena_free(&arena);
}
