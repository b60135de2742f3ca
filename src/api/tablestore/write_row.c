/* write_row.c: PutRow, UpdateRow and DeleteRow. */
#include "api/tablestore/row_plan.h"
#include "api/tablestore/writes.h"

static void on_written(struct exchange *exchange, const struct status *failure, struct bytes result)
{
    struct reader reader = reader_of(result);
    struct row_answer answer;
    struct status refusal;
    if (failure != NULL) {
        exchange_fail(exchange, failure);
    } else if (!row_plan_answer(exchange->state, &reader, exchange->arena, &answer, &refusal)) {
        exchange_fail(exchange, &refusal);
    } else {
        Ots__RowResponse response = response_of_row(&answer);
        exchange_reply(exchange, &response.base);
    }
}

static bool plan_row(struct exchange *exchange, Ots__OperationType operation,
                     struct write_context *context, struct row_plan *plan, struct status *status)
{
    const Ots__WriteRowRequest *request = exchange->message;
    Ots__RowInBatchWriteRowRequest row = {
        .type = operation,
        .row_change = request->row,
        .condition = request->condition,
        .return_content = request->return_content,
    };
    return error_check_no_transaction(request->transaction_id, status) &&
           typed_table_find(node_catalog(exchange->node), exchange->instance, request->table_name,
                            exchange->arena, &context->schema, status) &&
           row_plan_parse(context, &row, plan, status) &&
           row_plan_check_size(exchange->envelope.action, plan->size, status);
}

static void write_row(struct exchange *exchange, Ots__OperationType operation)
{
    struct write_context context = {.now = node_time(exchange->node), .arena = exchange->arena};
    struct row_plan *plan = ARENA_NEW(exchange->arena, struct row_plan);
    struct status failure;
    if (!plan_row(exchange, operation, &context, plan, &failure)) {
        exchange_fail(exchange, &failure);
        return;
    }
    struct row_write row = row_plan_write(plan);
    struct command command = {
        .kind = COMMAND_TYPED_WRITE,
        .table_id = context.schema.table->id,
        .rows = &row,
        .row_count = 1,
        .terms = &plan->terms,
    };
    struct route route = typed_table_route(&context.schema);
    exchange->state = plan;
    node_write(exchange->node, &route, &command, exchange_await(exchange, on_written));
}

void writes_put_row(struct exchange *exchange)
{
    write_row(exchange, OTS__OPERATION_TYPE__PUT);
}

void writes_update_row(struct exchange *exchange)
{
    write_row(exchange, OTS__OPERATION_TYPE__UPDATE);
}

void writes_delete_row(struct exchange *exchange)
{
    write_row(exchange, OTS__OPERATION_TYPE__DELETE);
}
