#include "api/tablestore/row_plan.h"

#include "api/bigtable/message.h"
#include "api/tablestore/filters.h"
#include "api/tablestore/text.h"

#define MAX_REQUEST_DATA_SIZE (4 * MIB)

static bool parse_expectation(const Ots__Condition *condition, enum row_expectation *expectation,
                              struct status *status)
{
    static const enum row_expectation EXPECTATIONS[] = {
        [OTS__ROW_EXISTENCE_EXPECTATION__IGNORE] = EXPECT_NOTHING,
        [OTS__ROW_EXISTENCE_EXPECTATION__EXPECT_EXIST] = EXPECT_ROW,
        [OTS__ROW_EXISTENCE_EXPECTATION__EXPECT_NOT_EXIST] = EXPECT_NO_ROW,
    };
    if ((size_t)condition->row_existence >= COUNT_OF(EXPECTATIONS)) {
        return FAIL_INVALID(status, "Invalid row existence expectation: %d.",
                            condition->row_existence);
    }
    *expectation = EXPECTATIONS[condition->row_existence];
    return true;
}

static bool parse_terms(const Ots__Condition *condition, struct arena *arena, struct row_plan *plan,
                        struct status *status)
{
    struct row_terms *terms = &plan->terms;
    terms->skips_missing_row = plan->edits.only_deletes_columns;
    terms->generated_end = plan->key.generated_end;
    if (!parse_expectation(condition, &terms->expectation, status)) {
        return false;
    }
    struct bytes filter = bytes_of_field(condition->column_condition);
    plan->is_conditional = terms->expectation != EXPECT_NOTHING || filter.size > 0;
    return filter.size == 0 || filters_parse_condition(filter, primary_key_cells(&plan->key), arena,
                                                       &terms->condition, status);
}

static bool generates_keys(const struct typed_table *schema)
{
    for (size_t index = 0; index < schema->key_count; index++) {
        if (schema->key_columns[index]->has_option) {
            return true;
        }
    }
    return false;
}

/* Only the server creates rows in such a table, so a generated key never meets an existing row. */
static bool check_generation(const struct typed_table *schema, Ots__OperationType operation,
                             const struct row_plan *plan, struct status *status)
{
    if (plan->key.generated_end != 0) {
        return !plan->is_conditional ||
               FAIL_INVALID(status, "A write with AUTO_INCREMENT cannot have a condition.");
    }
    return operation == OTS__OPERATION_TYPE__DELETE || plan->terms.expectation == EXPECT_ROW ||
           !generates_keys(schema) ||
           FAIL_INVALID(status, "A write that gives a value to an AUTO_INCREMENT column must have "
                                "the condition EXPECT_EXIST.");
}

static bool parse_return(const Ots__ReturnContent *content, struct row_plan *plan,
                         struct status *status)
{
    if (content == NULL) {
        return true;
    }
    Ots__ReturnType type = content->return_type;
    if (type != OTS__RETURN_TYPE__RT_AFTER_MODIFY && content->n_return_column_names > 0) {
        return FAIL_INVALID(status, "Columns are returned only with RT_AFTER_MODIFY.");
    }
    if (!text_check_column_count(content->n_return_column_names, status)) {
        return false;
    }
    for (size_t index = 0; index < content->n_return_column_names; index++) {
        struct bytes name = bytes_of_field(content->return_column_names[index]);
        if (!edits_increment(&plan->edits, name)) {
            return FAIL_INVALID(status, "Column '%s' cannot be returned: it is not incremented.",
                                text_show(name).text);
        }
    }
    plan->returned = type == OTS__RETURN_TYPE__RT_NONE ? NULL : content;
    return true;
}

bool row_plan_parse(const struct write_context *context,
                    const Ots__RowInBatchWriteRowRequest *request, struct row_plan *plan,
                    struct status *status)
{
    *plan = (struct row_plan){0};
    struct arena *arena = context->arena;
    struct plain_row row;
    bool may_generate = request->type != OTS__OPERATION_TYPE__DELETE;
    if (!plain_buffer_decode(bytes_of_field(request->row_change), arena, &row, status) ||
        !primary_key_parse(&context->schema, row.key, may_generate, arena, &plan->key, status) ||
        !edits_parse(context, request->type, &row, &plan->edits, status)) {
        return false;
    }
    plan->size = response_cells_size(primary_key_cells(&plan->key)) + plan->edits.size;
    return parse_terms(request->condition, arena, plan, status) &&
           check_generation(&context->schema, request->type, plan, status) &&
           parse_return(request->return_content, plan, status);
}

struct row_write row_plan_write(const struct row_plan *plan)
{
    return (struct row_write){.key = plan->key.encoded, .list = plan->edits.list};
}

bool row_plan_check_size(const char *action, size_t size, struct status *status)
{
    return size <= MAX_REQUEST_DATA_SIZE ||
           FAIL_INVALID(status,
                        "The total data size of %s request exceeds the limit, limit size: %zu, "
                        "data size: %zu.",
                        action, MAX_REQUEST_DATA_SIZE, size);
}

static bool is_returned(const Ots__ReturnContent *content, struct bytes column)
{
    for (size_t index = 0; index < content->n_return_column_names; index++) {
        if (bytes_equal(bytes_of_field(content->return_column_names[index]), column)) {
            return true;
        }
    }
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return bytes_compare(((const struct typed_cell *)left)->name,
                         ((const struct typed_cell *)right)->name);
}

static struct bytes encode_returned(const struct row_plan *plan, const struct row_outcome *outcome,
                                    struct arena *arena)
{
    struct primary_key key = plan->key;
    if (key.generated_end != 0) {
        key.columns[key.generated_index].value.integer = outcome->generated;
    }
    struct typed_cell *counters = ARENA_ARRAY(arena, struct typed_cell, outcome->counters.count);
    size_t count = 0;
    for (size_t index = 0; index < outcome->counters.count; index++) {
        if (is_returned(plan->returned, outcome->counters.cells[index].name)) {
            counters[count++] = outcome->counters.cells[index];
        }
    }
    qsort(counters, count, sizeof *counters, compare_names);
    struct buffer row = {0};
    plain_buffer_put_result(&row, primary_key_cells(&key), (struct typed_cells){counters, count});
    return arena_keep(arena, &row);
}

bool row_plan_answer(const struct row_plan *plan, struct reader *result, struct arena *arena,
                     struct row_answer *answer, struct status *failure)
{
    struct row_outcome outcome;
    if (!row_outcome_next(result, arena, &outcome, failure)) {
        return false;
    }
    bool has_read = plan->is_conditional || plan->edits.increment_count > 0;
    size_t key_size = plan->size - plan->edits.size;
    *answer = (struct row_answer){
        .consumed = response_consumed(has_read ? key_size : 0, plan->size, arena),
        .has_row = plan->returned != NULL,
        .row = plan->returned != NULL ? encode_returned(plan, &outcome, arena) : BYTES_EMPTY,
    };
    return true;
}
