/* filter_fuzz.c: a libFuzzer target. Any encoded filter must be refused, or run without a fault and
 * give what the reference gives. */
#include "base/assert.h"
#include "tests/model/filter_reference.h"

enum {
    /* The reference holds every copy of every cell, so it gets only small trees. */
    REFERENCE_MAX_FILTERS = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct test_row make_row(void)
{
    static const char *const names[] = {"a", "ab", "b\n\xff"};
    struct test_row row = {.key = bytes_of_string("ab")};
    for (size_t index = 0; index < 18; index++) {
        test_row_add(&row, (struct cell){.family = bytes_of_string(names[index / 6]),
                                         .qualifier = bytes_of_string(names[index / 2 % 3]),
                                         .timestamp = 2 - (int64_t)(index % 2),
                                         .value = bytes_of_string(names[index % 3])});
    }
    return row;
}

static size_t count_filters(const struct filter *filter)
{
    size_t count = 1;
    for (size_t index = 0; index < filter->child_count; index++) {
        count += count_filters(&filter->children[index]);
    }
    return count;
}

static void run(const struct filter *filter, struct filter_program *program)
{
    struct test_row row = make_row();
    struct random random = {0};
    struct buffer actual = {0};
    struct buffer expected = {0};
    struct filter_output output = {.emit = describe_cell, .context = &actual};
    struct status status;
    if (filter_run(program, row.key, test_row_open(&row), &random, &output, &status) &&
        !filter_samples_rows(program) && count_filters(filter) <= REFERENCE_MAX_FILTERS) {
        reference_run(filter, &row, &expected);
        ASSERT(bytes_equal(buffer_bytes(&actual), buffer_bytes(&expected)));
    }
    ASSERT(actual.size == 0 || bytes_starts_with(row.key, filter_row_prefix(program)));
    buffer_free(&expected);
    buffer_free(&actual);
    test_row_free(&row);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct reader reader = reader_of(bytes_of(data, size));
    const struct filter *filter = filter_decode(&reader, &arena);
    struct filter_program *program = NULL;
    struct status status;
    if (filter != NULL && filter_compile(filter, &program, &status)) {
        run(filter, program);
    }
    filter_program_free(program);
    arena_free(&arena);
    return 0;
}
