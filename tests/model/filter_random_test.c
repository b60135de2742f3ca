/* filter_random_test.c: seeded filters and patterns, against the reference and against RE2. */
#include "model/column_set.h"
#include "model/filter_pattern.h"
#include "model/regex.h"
#include "tests/model/filter_reference.h"
#include "tests/support/test.h"

#define PICK(random, array) ((array)[random_below(random, COUNT_OF(array))])

/* In byte order. They serve as keys, families, qualifiers and values. */
static const char *const names[] = {"", "a", "a\n", "ab", "abc", "b", "ba", "c\xff"};
static const char *const patterns[] = {"a",   "ab",    "b",      "ba",   "bb",
                                       "a.*", "a\\C*", "ab?",    "a|ba", "[ab]+",
                                       "b.?", "\\C*",  "c\\xff", "ab.+", "a*"};

static struct bound random_bound(struct random *random)
{
    return (struct bound){(enum bound_kind)random_below(random, BOUND_OPEN + 1),
                          bytes_of_string(PICK(random, names))};
}

/* Each range runs from one of the names to the next. */
static struct bytes random_column_set(struct random *random, struct arena *arena)
{
    struct buffer encoded = {0};
    for (size_t family = 1; family < COUNT_OF(names); family++) {
        for (size_t start = 0; start < COUNT_OF(names); start++) {
            const char *end = start + 1 < COUNT_OF(names) ? names[start + 1] : "";
            struct column_range range = {bytes_of_string(names[family]),
                                         bytes_of_string(names[start]), bytes_of_string(end)};
            if (random_below(random, 3) == 0) {
                column_set_append(&encoded, range);
            }
        }
    }
    return arena_keep(arena, &encoded);
}

static struct filter random_leaf(struct random *random, struct arena *arena, bool allows_sink)
{
    /* Those that count or seek are the likeliest to upset each other. */
    static const enum filter_kind favourites[] = {
        FILTER_ROW_LIMIT,    FILTER_ROW_OFFSET,      FILTER_COLUMN_LIMIT, FILTER_PASS_ALL,
        FILTER_FAMILY_REGEX, FILTER_QUALIFIER_REGEX, FILTER_COLUMN_RANGE, FILTER_COLUMN_SET,
    };
    struct filter filter = {
        .kind = random_below(random, 2) == 0
                    ? PICK(random, favourites)
                    : FILTER_SINK + random_below(random, FILTER_LAST - FILTER_SINK + 1),
        .text = bytes_of_string(PICK(random, patterns)),
        .start = random_bound(random),
        .end = random_bound(random),
        .start_timestamp = (int64_t)random_below(random, 4),
        .end_timestamp = (int64_t)random_below(random, 5),
        .count = 1 + (int64_t)random_below(random, 1 + random_below(random, 12)),
        .probability = random_below(random, 4) == 0 ? 1e-15 : 1 - 1e-15,
    };
    if (filter.kind == FILTER_SINK && !allows_sink) {
        filter.kind = FILTER_BLOCK_ALL;
    }
    if (filter.kind == FILTER_COLUMN_RANGE || filter.kind == FILTER_VALUE_BITMASK ||
        filter.kind == FILTER_APPLY_LABEL) {
        filter.text = bytes_of_string(patterns[random_below(random, 5)]);
    }
    if (filter.kind == FILTER_COLUMN_SET) {
        filter.text = random_column_set(random, arena);
    }
    return filter;
}

static struct filter random_filter(struct random *random, struct arena *arena, unsigned depth,
                                   bool allows_sink)
{
    static const enum filter_kind parents[] = {FILTER_CHAIN, FILTER_CHAIN, FILTER_INTERLEAVE,
                                               FILTER_INTERLEAVE, FILTER_CONDITION};
    if (random_below(random, 4) < depth) {
        return random_leaf(random, arena, allows_sink);
    }
    struct filter filter = {.kind = PICK(random, parents)};
    bool is_condition = filter.kind == FILTER_CONDITION;
    filter.child_count = is_condition ? 3 : 2 + random_below(random, 2);
    struct filter *children = ARENA_ARRAY(arena, struct filter, filter.child_count);
    for (size_t index = 0; index < filter.child_count; index++) {
        children[index] = random_filter(random, arena, depth + 1, allows_sink && !is_condition);
    }
    filter.children = children;
    return filter;
}

static struct test_row random_row(struct random *random)
{
    struct test_row row = {.key = bytes_of_string(PICK(random, names))};
    for (size_t family = 1; family < COUNT_OF(names); family++) {
        size_t qualifier_count = random_below(random, 2) * COUNT_OF(names);
        for (size_t qualifier = 0; qualifier < qualifier_count; qualifier++) {
            int64_t newest = (int64_t)random_below(random, 8) - 4;
            for (int64_t timestamp = newest; timestamp >= 0; timestamp--) {
                test_row_add(&row, (struct cell){.family = bytes_of_string(names[family]),
                                                 .qualifier = bytes_of_string(names[qualifier]),
                                                 .timestamp = timestamp,
                                                 .value = bytes_of_string(PICK(random, names))});
            }
        }
    }
    return row;
}

/* Returns whether any cell passed. */
static bool check_random_row(const struct filter *filter, struct filter_program *program,
                             struct random *random, uint64_t seed)
{
    struct test_row row = random_row(random);
    struct buffer expected = {0};
    struct buffer actual = {0};
    struct filter_output output = {.emit = describe_cell, .context = &actual};
    struct status status;
    reference_run(filter, &row, &expected);
    CHECK(filter_run(program, row.key, test_row_open(&row), random, &output, &status), "%s",
          status.message);
    CHECK(bytes_equal(buffer_bytes(&actual), buffer_bytes(&expected)), "seed %zu", (size_t)seed);
    bool any_passed = expected.size > 0;
    CHECK(!any_passed || bytes_starts_with(row.key, filter_row_prefix(program)),
          "seed %zu: wrong row prefix", (size_t)seed);
    buffer_free(&expected);
    buffer_free(&actual);
    test_row_free(&row);
    return any_passed;
}

/* Runs the filter by way of its encoding. Returns how many rows had output. */
static size_t check_random_filter(uint64_t seed)
{
    struct random random = {seed};
    struct arena arena = {0};
    struct buffer encoded = {0};
    struct filter filter = random_filter(&random, &arena, 0, true);
    filter_encode(&filter, &encoded);
    struct reader reader = reader_of(buffer_bytes(&encoded));
    const struct filter *decoded = filter_decode(&reader, &arena);
    CHECK(reader_finished(&reader), "seed %zu: bad encoding", (size_t)seed);

    size_t passed_count = 0;
    struct filter_program *program = NULL;
    struct status status;
    if (filter_compile(decoded, &program, &status)) {
        passed_count += check_random_row(&filter, program, &random, seed);
        passed_count += check_random_row(&filter, program, &random, seed);
    } else {
        CHECK(strstr(status.message, "only one filter in a chain"), "%s", status.message);
    }
    filter_program_free(program);
    buffer_free(&encoded);
    arena_free(&arena);
    return passed_count;
}

TEST(filter_random, programs_agree_with_the_reference)
{
    const size_t filter_count = 3000;
    size_t passed_count = 0;
    for (uint64_t seed = 0; seed < filter_count; seed++) {
        passed_count += check_random_filter(seed);
    }
    cr_assert_gt(passed_count, filter_count / 2, "most comparisons were of empty outputs");
}

static void check_pattern(struct bytes text, const struct regex *regex)
{
    static const char *const subjects[] = {"",   "a",  "b",  "aa", "ab",   "ba",    "abb", "a\n",
                                           "a.", "a|", "a$", "\n", "\xe9", "a\xe9", "aab", "."};
    struct arena arena = {0};
    struct pattern pattern = pattern_analyse(text, &arena);
    struct status status;
    bool valid = pattern.tail != TAIL_COMPLEX || pattern_compile(&pattern, MIB, &status);
    CHECK(valid == (regex_error(regex) == NULL), "%s", bytes_quote(text).text);
    for (size_t index = 0; valid && index < COUNT_OF(subjects); index++) {
        struct bytes subject = bytes_of_string(subjects[index]);
        bool expected = regex_matches(regex, subject.data, subject.size);
        CHECK(pattern_matches(&pattern, subject) == expected, "%s on %s", bytes_quote(text).text,
              bytes_quote(subject).text);
    }
    pattern_free(&pattern);
    arena_free(&arena);
}

TEST(filter_random, pattern_shortcuts_agree_with_re2)
{
    static const char *const pieces[] = {
        "a",   "a",   "b",    "\xe9",   "\\xe9", "\\x6", "\\.", "\\|",   "\\\n", "\\", "^",
        "$",   ".*",  "\\C*", ".",      "*",     "+",    "?",   "{0}",   "{",    "|",  "(?i)",
        "(a)", "\\Q", "\\E",  "\\Q\\E", "[ab]",  "\\b",  "\\_", "\\141", "]",
    };
    struct random random = {1};
    struct buffer text = {0};
    for (unsigned round = 0; round < 20000; round++) {
        buffer_clear(&text);
        for (uint64_t count = random_below(&random, 5); count > 0; count--) {
            buffer_append(&text, bytes_of_string(PICK(&random, pieces)));
        }
        struct regex *regex = regex_create(text.data, text.size, MIB);
        check_pattern(buffer_bytes(&text), regex);
        regex_destroy(regex);
    }
    buffer_free(&text);
}
