/* mutate_row.c: MutateRow, CheckAndMutateRow and ReadModifyWriteRow, which write to one row. */
#include "api/bigtable/data/writes.h"

#include "api/bigtable/data/row_filter.h"
#include "api/bigtable/data/write_plan.h"
#include "bigtable.pb-c.h"

static bool plan_mutate_row(const struct call *call, struct write_plan *plan, struct status *status)
{
    const Pb__MutateRowRequest *request = call->message;
    struct bytes key = bytes_of_field(request->row_key);
    return write_plan_begin(plan, call, COMMAND_MUTATE_ROWS, TARGET_NAMES(request), key, status) &&
           write_plan_set_row(plan, key, status) &&
           mutations_check_count(request->n_mutations, status) &&
           mutations_convert(&plan->converter, request->mutations, request->n_mutations,
                             &plan->row.list, status) &&
           idempotency_convert(request->idempotency, &plan->row.idempotency_token, status) &&
           write_plan_check_view(plan, key, plan->row.list, status) &&
           idempotency_check_age(request->idempotency, node_time(call->node), status);
}

static void answer_mutate_row(struct call *call, struct bytes result)
{
    struct reader failures = reader_of(result);
    size_t index = 0;
    struct status failure;
    if (command_next_row_failure(&failures, &index, &failure)) {
        call_fail(call, &failure);
        return;
    }
    call_reply(call, NULL);
}

void handle_mutate_row(struct call *call)
{
    struct write_plan plan;
    struct status status;
    if (!plan_mutate_row(call, &plan, &status)) {
        call_fail(call, &status);
        return;
    }
    write_plan_submit(&plan, call, answer_mutate_row);
}

/* The predicate is compiled only to check it: the log must not take one that cannot run. */
static bool plan_predicate(const Pb__RowFilter *source, struct write_plan *plan,
                           struct arena *arena, struct status *status)
{
    static const struct filter any_cell = {.kind = FILTER_PASS_ALL};

    const struct filter *own = NULL;
    if (!row_filter_convert(source, arena, &own, status)) {
        return false;
    }
    const struct filter *whole = own;
    struct filter_program *program = NULL;
    if (!target_compile_filter(&plan->target, &whole, arena, &program, status)) {
        return false;
    }
    filter_program_free(program);
    plan->command.predicate = whole != NULL ? whole : &any_cell;
    return plan->target.view == NULL || own == NULL ||
           view_access_check_predicate(plan->target.view, own, arena, status);
}

static bool plan_check_and_mutate(const struct call *call, struct write_plan *plan,
                                  struct status *status)
{
    const Pb__CheckAndMutateRowRequest *request = call->message;
    struct bytes key = bytes_of_field(request->row_key);
    size_t longer_count = MAX(request->n_true_mutations, request->n_false_mutations);
    return write_plan_begin(plan, call, COMMAND_CHECK_AND_MUTATE, TARGET_NAMES(request), key,
                            status) &&
           write_plan_set_row(plan, key, status) && mutations_check_count(longer_count, status) &&
           mutations_convert(&plan->converter, request->true_mutations, request->n_true_mutations,
                             &plan->row.list, status) &&
           mutations_convert(&plan->converter, request->false_mutations, request->n_false_mutations,
                             &plan->command.false_list, status) &&
           plan_predicate(request->predicate_filter, plan, call->arena, status) &&
           write_plan_check_view(plan, key, plan->row.list, status) &&
           write_plan_check_view(plan, key, plan->command.false_list, status);
}

static void answer_check_and_mutate(struct call *call, struct bytes result)
{
    struct reader reader = reader_of(result);
    Pb__CheckAndMutateRowResponse response = PB__CHECK_AND_MUTATE_ROW_RESPONSE__INIT;
    response.predicate_matched = reader_byte(&reader) == 1;
    call_reply(call, &response.base);
}

void handle_check_and_mutate_row(struct call *call)
{
    struct write_plan plan;
    struct status status;
    if (!plan_check_and_mutate(call, &plan, &status)) {
        call_fail(call, &status);
        return;
    }
    write_plan_submit(&plan, call, answer_check_and_mutate);
}

static bool plan_read_modify_write(const struct call *call, struct write_plan *plan,
                                   struct status *status)
{
    const Pb__ReadModifyWriteRowRequest *request = call->message;
    struct bytes key = bytes_of_field(request->row_key);
    return write_plan_begin(plan, call, COMMAND_READ_MODIFY_WRITE, TARGET_NAMES(request), key,
                            status) &&
           write_plan_set_row(plan, key, status) &&
           mutations_check_count(request->n_rules, status) &&
           mutations_convert_rules(&plan->converter, request->rules, request->n_rules,
                                   &plan->row.list, status) &&
           write_plan_check_view(plan, key, plan->row.list, status);
}

static Pb__Column *column_of_cell(const struct cell *source, struct arena *arena)
{
    Pb__Cell *cell = ARENA_NEW(arena, Pb__Cell);
    pb__cell__init(cell);
    cell->timestamp_micros = source->timestamp;
    cell->value = field_of_bytes(source->value);

    Pb__Column *column = ARENA_NEW(arena, Pb__Column);
    pb__column__init(column);
    column->qualifier = field_of_bytes(source->qualifier);
    column->cells = ARENA_NEW(arena, Pb__Cell *);
    column->cells[column->n_cells++] = cell;
    return column;
}

/* The result has at most `rule_count` cells, grouped by family, so the families' lists of columns
 * are consecutive parts of one array. */
static void add_result_cells(Pb__Row *row, struct bytes result, size_t rule_count,
                             struct arena *arena)
{
    row->families = ARENA_ARRAY(arena, Pb__Family *, rule_count);
    Pb__Column **columns = ARENA_ARRAY(arena, Pb__Column *, rule_count);
    Pb__Family *family = NULL;
    struct reader reader = reader_of(result);
    struct cell cell;
    for (size_t index = 0; index < rule_count && command_next_result_cell(&reader, &cell);
         index++) {
        if (family == NULL || !bytes_equal(bytes_of_field(family->name), cell.family)) {
            family = ARENA_NEW(arena, Pb__Family);
            pb__family__init(family);
            family->name = field_of_bytes(cell.family);
            family->columns = &columns[index];
            row->families[row->n_families++] = family;
        }
        family->columns[family->n_columns++] = column_of_cell(&cell, arena);
    }
}

static void answer_read_modify_write(struct call *call, struct bytes result)
{
    const Pb__ReadModifyWriteRowRequest *request = call->message;
    Pb__Row row = PB__ROW__INIT;
    row.key = request->row_key;
    add_result_cells(&row, result, request->n_rules, call->arena);

    Pb__ReadModifyWriteRowResponse response = PB__READ_MODIFY_WRITE_ROW_RESPONSE__INIT;
    response.row = &row;
    call_reply(call, &response.base);
}

void handle_read_modify_write_row(struct call *call)
{
    struct write_plan plan;
    struct status status;
    if (!plan_read_modify_write(call, &plan, &status)) {
        call_fail(call, &status);
        return;
    }
    write_plan_submit(&plan, call, answer_read_modify_write);
}
