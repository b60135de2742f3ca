#include "api/tablestore/batch_plan.h"

#include <inttypes.h>

void batch_plan_begin(struct batch_plan *plan, const Ots__TableInBatchWriteRowRequest *request,
                      struct arena *arena)
{
    *plan = (struct batch_plan){
        .rows = ARENA_ARRAY(arena, struct row_plan, request->n_rows),
        .response = response_batch_table(request->table_name, request->n_rows, arena),
    };
}

static bool is_open(const struct batch_plan *plan, size_t index)
{
    return plan->response.rows[index] == NULL;
}

void batch_plan_fail(struct batch_plan *plan, const struct status *failure, struct arena *arena)
{
    for (size_t index = 0; index < plan->response.n_rows; index++) {
        if (is_open(plan, index)) {
            plan->response.rows[index] = response_failed_row(failure, arena);
        }
    }
}

void batch_plan_answer(struct batch_plan *plan, struct bytes result, struct arena *arena)
{
    struct reader reader = reader_of(result);
    for (size_t index = 0; index < plan->response.n_rows; index++) {
        if (!is_open(plan, index)) {
            continue;
        }
        struct row_answer answer;
        struct status failure;
        plan->response.rows[index] =
            row_plan_answer(&plan->rows[index], &reader, arena, &answer, &failure)
                ? response_batch_row(&answer, arena)
                : response_failed_row(&failure, arena);
    }
}

static void fail_row(struct batch_plan *plan, size_t index, const struct status *failure,
                     struct arena *arena)
{
    if (plan->command.is_atomic) {
        batch_plan_fail(plan, failure, arena);
    } else {
        plan->response.rows[index] = response_failed_row(failure, arena);
    }
}

static bool is_same_row(const struct row_plan *left, const struct row_plan *right)
{
    return left->key.generated_end == 0 && right->key.generated_end == 0 &&
           bytes_equal(left->key.encoded, right->key.encoded);
}

/* Fails every operation on the row at `chosen`, if there is more than one. */
static void insist_on_once(struct batch_plan *plan, size_t chosen, struct arena *arena)
{
    for (size_t index = 0; index < plan->response.n_rows; index++) {
        if (index != chosen && is_same_row(&plan->rows[index], &plan->rows[chosen])) {
            struct status failure;
            status_set(&failure, STATUS_INVALID_ARGUMENT,
                       "A row with an increment or a condition may appear only once in a batch.");
            fail_row(plan, index, &failure, arena);
            fail_row(plan, chosen, &failure, arena);
        }
    }
}

static const char *show_partition(const struct row_plan *row, struct arena *arena)
{
    struct typed_value value = row->key.columns[0].value;
    return value.type == VALUE_INTEGER ? arena_format(arena, "%" PRId64, value.integer)
                                       : arena_format(arena, "%s", bytes_quote(value.bytes).text);
}

static void insist_on_one_partition(struct batch_plan *plan, struct arena *arena)
{
    const struct row_plan *first = &plan->rows[0];
    for (size_t index = 1; index < plan->response.n_rows && is_open(plan, index); index++) {
        const struct row_plan *row = &plan->rows[index];
        if (typed_value_compare(first->key.columns[0].value, row->key.columns[0].value) != 0) {
            struct status failure;
            status_set(&failure, STATUS_OUTSIDE_PARTITION,
                       "Data out of scope of atomic. Atomic PartKey:%s. Data PartKey:%s",
                       show_partition(first, arena), show_partition(row, arena));
            batch_plan_fail(plan, &failure, arena);
        }
    }
}

static void check_rows_together(struct batch_plan *plan, struct arena *arena)
{
    for (size_t index = 0; index < plan->response.n_rows; index++) {
        const struct row_plan *row = &plan->rows[index];
        if (is_open(plan, index) && (row->is_conditional || row->edits.increment_count > 0)) {
            insist_on_once(plan, index, arena);
        }
    }
    if (plan->command.is_atomic) {
        insist_on_one_partition(plan, arena);
    }
}

static void gather_open_rows(struct batch_plan *plan, struct arena *arena)
{
    struct command *command = &plan->command;
    struct row_write *rows = ARENA_ARRAY(arena, struct row_write, plan->response.n_rows);
    struct row_terms *terms = ARENA_ARRAY(arena, struct row_terms, plan->response.n_rows);
    for (size_t index = 0; index < plan->response.n_rows; index++) {
        if (is_open(plan, index)) {
            rows[command->row_count] = row_plan_write(&plan->rows[index]);
            terms[command->row_count++] = plan->rows[index].terms;
        }
    }
    command->rows = rows;
    command->terms = terms;
}

bool batch_plan_parse(struct batch_plan *plan, const struct write_context *context,
                      const Ots__TableInBatchWriteRowRequest *request, bool is_atomic,
                      struct status *status)
{
    plan->route = typed_table_route(&context->schema);
    plan->command = (struct command){
        .kind = COMMAND_TYPED_WRITE,
        .table_id = context->schema.table->id,
        .is_atomic = is_atomic,
    };
    for (size_t index = 0; index < request->n_rows; index++) {
        struct status failure;
        if (row_plan_parse(context, request->rows[index], &plan->rows[index], &failure)) {
            plan->size += plan->rows[index].size;
        } else if (failure.code == STATUS_INVALID_KEY) {
            fail_row(plan, index, &failure, context->arena);
        } else {
            *status = failure;
            return false;
        }
    }
    check_rows_together(plan, context->arena);
    gather_open_rows(plan, context->arena);
    return true;
}
