#include "model/command.h"
#include "tests/support/test.h"

static void check_same_list(struct mutation_list actual, struct mutation_list expected)
{
    cr_assert_eq(actual.count, expected.count);
    for (size_t index = 0; index < expected.count; index++) {
        const struct mutation *left = &actual.mutations[index];
        const struct mutation *right = &expected.mutations[index];
        cr_assert_eq(left->kind, right->kind);
        cr_assert_eq(left->timestamp, right->timestamp);
        cr_assert_eq(left->end_timestamp, right->end_timestamp);
        CHECK_BYTES(left->family, right->family);
        CHECK_BYTES(left->qualifier, right->qualifier);
        CHECK_BYTES(left->value, right->value);
    }
}

static void check_same_command(const struct command *actual, const struct command *expected)
{
    cr_assert_eq(actual->kind, expected->kind);
    cr_assert_eq(actual->table_id, expected->table_id);
    cr_assert_eq(actual->row_count, expected->row_count);
    for (size_t index = 0; index < expected->row_count; index++) {
        CHECK_BYTES(actual->rows[index].key, expected->rows[index].key);
        CHECK_BYTES(actual->rows[index].idempotency_token, expected->rows[index].idempotency_token);
        check_same_list(actual->rows[index].list, expected->rows[index].list);
    }
    check_same_list(actual->false_list, expected->false_list);
    if (expected->predicate != NULL) {
        cr_assert_eq(actual->predicate->kind, expected->predicate->kind);
        CHECK_BYTES(actual->predicate->text, expected->predicate->text);
    }
}

/* Also checks that nothing shorter or longer decodes, nor another version. */
static bool survives_encoding(const struct command *command)
{
    struct buffer encoded = {0};
    struct arena arena = {0};
    struct command decoded;
    command_encode(command, &encoded);
    bool survived = command_decode(buffer_bytes(&encoded), &arena, &decoded);
    if (survived) {
        check_same_command(&decoded, command);
    }
    for (size_t size = 0; size < encoded.size; size++) {
        CHECK(!command_decode(bytes_of(encoded.data, size), &arena, &decoded), "cut at %zu", size);
    }
    buffer_put_byte(&encoded, 0);
    cr_assert_not(command_decode(buffer_bytes(&encoded), &arena, &decoded));
    encoded.size--;
    encoded.data[0]++;
    cr_assert_not(command_decode(buffer_bytes(&encoded), &arena, &decoded));
    arena_free(&arena);
    buffer_free(&encoded);
    return survived;
}

static bool survives_alone(enum command_kind kind, struct mutation mutation)
{
    struct row_write row = {.key = LITERAL("row"), .list = {&mutation, 1}};
    return survives_encoding(&(struct command){.kind = kind, .rows = &row, .row_count = 1});
}

TEST(command, every_plain_mutation_survives_encoding)
{
    struct bytes family = LITERAL("family");
    struct bytes qualifier = LITERAL("q\0q");
    struct mutation mutations[] = {
        {MUTATION_SET_CELL, family, qualifier, SERVER_TIMESTAMP, 0, LITERAL("value")},
        {MUTATION_SET_CELL, family, BYTES_EMPTY, INT64_MAX, 0, BYTES_EMPTY},
        {MUTATION_DELETE_CELLS, family, qualifier, 1000, 2000, BYTES_EMPTY},
        {.kind = MUTATION_DELETE_FAMILY, .family = family},
        {.kind = MUTATION_DELETE_ROW},
        {MUTATION_ADD_INTEGER, family, qualifier, 0, 0, LITERAL("12345678")},
        {MUTATION_ADD_BYTES, family, qualifier, 3000, 0, LITERAL("input")},
        {MUTATION_MERGE_STATE, family, qualifier, 4000, 0, LITERAL("state")},
        {.kind = MUTATION_MERGE_NOTHING, .family = family},
    };
    struct row_write rows[] = {
        {LITERAL("first"), {mutations, COUNT_OF(mutations)}, LITERAL("token")},
        {LITERAL("second"), {mutations, 1}, BYTES_EMPTY},
    };
    cr_assert(survives_encoding(&(struct command){
        .kind = COMMAND_MUTATE_ROWS, .table_id = UINT32_MAX, .rows = rows, .row_count = 2}));
}

TEST(command, a_condition_keeps_its_predicate_and_takes_one_row)
{
    struct mutation erase = {.kind = MUTATION_DELETE_ROW};
    struct row_write rows[] = {{.key = LITERAL("first")}, {.key = LITERAL("second")}};
    struct filter predicate = {.kind = FILTER_VALUE_REGEX, .text = LITERAL("a+")};
    struct command command = {
        .kind = COMMAND_CHECK_AND_MUTATE,
        .table_id = 7,
        .rows = rows,
        .row_count = 1,
        .predicate = &predicate,
        .false_list = {&erase, 1},
    };
    cr_assert(survives_encoding(&command));
    command.row_count = 2;
    cr_assert_not(survives_encoding(&command));
}

TEST(command, a_mutation_must_fit_its_command)
{
    struct mutation append = {.kind = MUTATION_APPEND, .value = LITERAL("tail")};
    struct mutation increment = {.kind = MUTATION_INCREMENT, .value = LITERAL("12345678")};
    struct mutation erase = {.kind = MUTATION_DELETE_ROW};
    cr_assert(survives_alone(COMMAND_READ_MODIFY_WRITE, append));
    cr_assert(survives_alone(COMMAND_READ_MODIFY_WRITE, increment));
    cr_assert_not(survives_alone(COMMAND_MUTATE_ROWS, append));
    cr_assert_not(survives_alone(COMMAND_READ_MODIFY_WRITE, erase));
    increment.value.size--;
    cr_assert_not(survives_alone(COMMAND_READ_MODIFY_WRITE, increment));
}

static bool survives_with(struct row_terms terms)
{
    struct row_write row = {.key = LITERAL("8 bytes!")};
    return survives_encoding(&(struct command){
        .kind = COMMAND_TYPED_WRITE, .rows = &row, .row_count = 1, .terms = &terms});
}

TEST(command, the_terms_of_a_typed_write_keep_to_their_limits)
{
    cr_assert(survives_with((struct row_terms){.generated_end = 8}));
    cr_assert_not(survives_with((struct row_terms){.generated_end = 7}));
    cr_assert_not(survives_with((struct row_terms){.generated_end = 9}));

    struct typed_condition chain[CONDITION_MAX_NODES + 1] = {0};
    for (size_t index = 0; index < CONDITION_MAX_NODES; index++) {
        chain[index] = (struct typed_condition){.children = &chain[index + 1], .child_count = 1};
    }
    cr_assert(survives_with((struct row_terms){.condition = chain[1]}));
    cr_assert_not(survives_with((struct row_terms){.condition = chain[0]}));
}

TEST(command, row_failures_read_back)
{
    struct buffer result = {0};
    command_put_row_failure(&result, 300, &(struct status){STATUS_NOT_FOUND, "no such family"});

    struct reader reader = reader_of(buffer_bytes(&result));
    size_t index = 0;
    struct status failure;
    cr_assert(command_next_row_failure(&reader, &index, &failure));
    cr_assert_eq(index, 300);
    cr_assert_eq(failure.code, STATUS_NOT_FOUND);
    cr_assert_str_eq(failure.message, "no such family");
    cr_assert_not(command_next_row_failure(&reader, &index, &failure));
    cr_assert(reader_finished(&reader));
    buffer_free(&result);
}

TEST(command, result_cells_read_back)
{
    struct buffer result = {0};
    struct cell cell = {.family = LITERAL("f"), .qualifier = LITERAL("q"), .timestamp = 5000};
    cell.value = LITERAL("v");
    command_put_result_cell(&result, &cell);

    struct reader reader = reader_of(buffer_bytes(&result));
    struct cell read;
    cr_assert(command_next_result_cell(&reader, &read));
    CHECK_BYTES(read.family, cell.family);
    CHECK_BYTES(read.qualifier, cell.qualifier);
    CHECK_BYTES(read.value, cell.value);
    cr_assert_eq(read.timestamp, cell.timestamp);
    cr_assert_not(command_next_result_cell(&reader, &read));
    cr_assert(reader_finished(&reader));
    buffer_free(&result);
}
