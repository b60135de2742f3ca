/* filter_compile_test.c: which filters are refused, and what is known of one before it runs. */
#include <math.h>

#include "tests/model/filter_fixture.h"
#include "tests/support/test.h"

#define ALL SIMPLE(PASS_ALL)

static struct filter_program *compile(const struct filter *filter)
{
    struct filter_program *program = NULL;
    struct status status;
    CHECK(filter_compile(filter, &program, &status), "%s", status.message);
    return program;
}

static void check_accepted(struct filter filter)
{
    filter_program_free(compile(&filter));
}

static void check_refused(struct filter filter, const char *cause)
{
    struct filter_program *program = NULL;
    struct status status;
    cr_assert_not(filter_compile(&filter, &program, &status), "accepted: %s", cause);
    cr_assert_eq(status.code, STATUS_INVALID_ARGUMENT);
    cr_assert(strstr(status.message, cause), "%s", status.message);
}

static bool survives_encoding(struct filter filter, size_t bytes_lost)
{
    struct arena arena = {0};
    struct buffer encoded = {0};
    filter_encode(&filter, &encoded);
    struct reader reader = reader_of(bytes_of(encoded.data, encoded.size - bytes_lost));
    bool decoded = filter_decode(&reader, &arena) != NULL;
    cr_assert_eq(decoded, !reader.failed);
    buffer_free(&encoded);
    arena_free(&arena);
    return decoded;
}

static struct filter sample(double probability)
{
    return (struct filter){.kind = FILTER_ROW_SAMPLE, .probability = probability};
}

TEST(filter_compile, bad_arguments_are_named)
{
    check_refused(WITH_TEXT(ROW_KEY_REGEX, ""), "row_key_regex_filter");
    check_refused(WITH_TEXT(FAMILY_REGEX, "(?:a)"), "':'");
    check_refused(WITH_TEXT(VALUE_BITMASK, ""), "mask");
    check_refused(WITH_COUNT(ROW_OFFSET, -1), "cells_per_row_offset_filter");
    check_refused(WITH_COUNT(ROW_LIMIT, 0), "cells_per_row_limit_filter");
    check_refused(WITH_COUNT(COLUMN_LIMIT, 0), "cells_per_column_limit_filter");
    check_refused(sample(0), "row_sample_filter");
    check_refused(sample(1), "row_sample_filter");
    check_refused(sample(NAN), "row_sample_filter");
    check_accepted(WITH_TEXT(COLUMN_SET, "\1f\1a\1b\1f\1b\1c"));
    check_refused(WITH_TEXT(COLUMN_SET, "\1f\1a\1c\1f\1b\1d"), "malformed"); /* Overlapping. */
    check_refused(WITH_TEXT(COLUMN_SET, "\1f\1b\1a"), "malformed");          /* Inverted. */
    check_refused(WITH_TEXT(COLUMN_SET, "\1f\1a"), "malformed");             /* Cut short. */
    check_refused(WITH_TEXT(APPLY_LABEL, ""), "apply_label_transformer");
    check_refused(WITH_TEXT(APPLY_LABEL, "Upper"), "\"Upper\"");
    check_refused(WITH_TEXT(APPLY_LABEL, "sixteen-letters0"), "1 to 15");
    check_accepted(WITH_TEXT(APPLY_LABEL, "fifteen-letter0"));
    check_accepted(WITH_COUNT(ROW_OFFSET, 0));
    check_accepted(WITH_TEXT(QUALIFIER_REGEX, ""));
}

TEST(filter_compile, bad_patterns_are_refused_even_where_no_cell_can_reach)
{
    check_refused(PARENT(CHAIN, SIMPLE(BLOCK_ALL), WITH_TEXT(VALUE_REGEX, "a(")), "missing )");
    check_refused(WITH_TEXT(QUALIFIER_REGEX, "(a)\\1"), "invalid escape");
    check_refused(WITH_TEXT(VALUE_REGEX, "\n["), "\\x0a[");
}

TEST(filter_compile, a_pattern_has_bounded_memory)
{
    struct buffer text = {0};
    for (unsigned count = 0; count < 1000; count++) {
        buffer_append(&text, LITERAL("a{999}b{999}"));
    }
    check_refused((struct filter){.kind = FILTER_VALUE_REGEX, .text = buffer_bytes(&text)},
                  "too large");
    buffer_free(&text);
}

TEST(filter_compile, bad_structure_is_named)
{
    struct filter label = WITH_TEXT(APPLY_LABEL, "a");
    struct filter labels = PARENT(INTERLEAVE, label, label);
    check_refused(PARENT(CHAIN, ALL), "in a chain must be at least 2");
    check_refused(SIMPLE(INTERLEAVE), "in an interleave must be at least 2");
    check_refused(PARENT(CONDITION, ALL, ALL), "two branches");
    check_refused(PARENT(CONDITION, ALL, ALL, PARENT(CHAIN, ALL, SIMPLE(SINK))), "sink");
    check_refused(PARENT(CHAIN, labels, label), "only one filter in a chain");
    check_accepted(PARENT(CHAIN, labels, ALL));
    check_accepted(PARENT(INTERLEAVE, SIMPLE(SINK), PARENT(CONDITION, ALL, ALL, ALL)));
}

TEST(filter_compile, depth_is_limited)
{
    struct filter levels[FILTER_MAX_DEPTH + 1][2] = {0};
    for (size_t depth = 0; depth < FILTER_MAX_DEPTH; depth++) {
        levels[depth][0] =
            (struct filter){.kind = FILTER_CHAIN, .children = levels[depth + 1], .child_count = 2};
    }
    check_accepted(levels[1][0]);
    cr_assert(survives_encoding(levels[1][0], 0));
    check_refused(levels[0][0], "at most 21 deep");
    cr_assert_not(survives_encoding(levels[0][0], 0));
}

TEST(filter_compile, size_is_limited)
{
    struct filter *children = memory_allocate_zeroed(FILTER_MAX_COUNT, sizeof *children);
    struct filter chain = {.kind = FILTER_CHAIN, .children = children};
    chain.child_count = FILTER_MAX_COUNT - 1;
    check_accepted(chain);
    cr_assert(survives_encoding(chain, 0));
    chain.child_count++;
    check_refused(chain, "at most 10240");
    cr_assert_not(survives_encoding(chain, 0));
    free(children);
}

TEST(filter_compile, a_short_encoding_is_refused)
{
    struct filter filter = PARENT(CHAIN, sample(0.5), WITH_TEXT(COLUMN_RANGE, "family"));
    for (size_t lost = 1; lost <= 21; lost++) {
        cr_assert_not(survives_encoding(filter, lost));
    }
}

static void check_row_prefix(struct filter filter, const char *expected)
{
    struct filter_program *program = compile(&filter);
    CHECK_BYTES(filter_row_prefix(program), bytes_of_string(expected));
    filter_program_free(program);
}

TEST(filter_compile, key_patterns_give_a_row_prefix)
{
    struct filter users = WITH_TEXT(ROW_KEY_REGEX, "user#[0-9]+");
    struct filter usage = WITH_TEXT(ROW_KEY_REGEX, "^usage.*");
    check_row_prefix(PARENT(CHAIN, SIMPLE(STRIP_VALUE), users), "user#");
    check_row_prefix(PARENT(INTERLEAVE, users, usage), "us");
    check_row_prefix(PARENT(INTERLEAVE, users, ALL), "");
    check_row_prefix(PARENT(CONDITION, users, ALL, ALL), "");
    check_row_prefix(PARENT(CHAIN, PARENT(INTERLEAVE, SIMPLE(SINK), ALL), users), "");
    check_row_prefix(WITH_TEXT(ROW_KEY_REGEX, "users?"), "user");
    check_row_prefix(WITH_TEXT(ROW_KEY_REGEX, "user|admin"), "");
}

TEST(filter_compile, sampling_is_reported)
{
    struct filter filter = PARENT(CONDITION, sample(0.5), ALL, ALL);
    struct filter_program *sampling = compile(&filter);
    struct filter_program *plain = compile(&filter.children[1]);
    cr_assert(filter_samples_rows(sampling));
    cr_assert_not(filter_samples_rows(plain));
    filter_program_free(sampling);
    filter_program_free(plain);
}

TEST(filter_compile, what_exact_match_builders_write_is_a_literal)
{
    struct buffer literal = {0};
    cr_assert(filter_pattern_is_literal(LITERAL("a_\\.\\ \\\n\\x00\xff\\\\"), &literal));
    CHECK_BYTES(buffer_bytes(&literal), LITERAL("a_. \n\0\xff\\"));
    cr_assert(filter_pattern_is_literal(LITERAL("^name$"), &literal));
    CHECK_BYTES(buffer_bytes(&literal), LITERAL("name"));
    cr_assert_not(filter_pattern_is_literal(LITERAL("name.*"), &literal));
    cr_assert_not(filter_pattern_is_literal(LITERAL("\\d"), &literal));
    cr_assert_not(filter_pattern_is_literal(LITERAL("a\\"), &literal));
    buffer_free(&literal);
}
