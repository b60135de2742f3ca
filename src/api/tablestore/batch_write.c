/* batch_write.c: BatchWriteRow. All its tables are checked, and then written one after another. */
#include "api/tablestore/batch_plan.h"
#include "api/tablestore/batch_shape.h"
#include "api/tablestore/text.h"
#include "api/tablestore/writes.h"

struct batch {
    struct batch_plan *plans;
    size_t count;
    size_t current;
};

static bool check_shape(const Ots__BatchWriteRowRequest *request, struct status *status)
{
    struct batch_shape shape = {.row_limit = MAX_ROWS_WRITTEN};
    for (size_t index = 0; index < request->n_tables; index++) {
        const Ots__TableInBatchWriteRowRequest *table = request->tables[index];
        if (!batch_shape_add(&shape, table->table_name, table->n_rows, status)) {
            return false;
        }
        if (table->n_rows == 0) {
            return FAIL_INVALID(status, "No operation is specified for table: '%s'.",
                                text_show(bytes_of_field(table->table_name)).text);
        }
    }
    return request->n_tables > 0 ? error_check_no_transaction(request->transaction_id, status)
                                 : FAIL_INVALID(status, "No row is specified in BatchWriteRow.");
}

static bool plan_table(struct exchange *exchange, size_t index, struct batch_plan *plan,
                       struct status *status)
{
    const Ots__BatchWriteRowRequest *request = exchange->message;
    const Ots__TableInBatchWriteRowRequest *table = request->tables[index];
    struct write_context context = {.now = node_time(exchange->node), .arena = exchange->arena};
    batch_plan_begin(plan, table, exchange->arena);
    if (typed_table_find(node_catalog(exchange->node), exchange->instance, table->table_name,
                         exchange->arena, &context.schema, status)) {
        return batch_plan_parse(plan, &context, table, request->is_atomic, status);
    }
    /* A missing table fails only its own rows, but first the catalog must be fresh. */
    batch_plan_fail(plan, status, exchange->arena);
    return exchange->refreshed;
}

static bool plan_batch(struct exchange *exchange, struct batch *batch, struct status *status)
{
    const Ots__BatchWriteRowRequest *request = exchange->message;
    if (!check_shape(request, status)) {
        return false;
    }
    batch->count = request->n_tables;
    batch->plans = ARENA_ARRAY(exchange->arena, struct batch_plan, batch->count);
    size_t size = 0;
    for (size_t index = 0; index < batch->count; index++) {
        if (!plan_table(exchange, index, &batch->plans[index], status)) {
            return false;
        }
        size += batch->plans[index].size;
    }
    return row_plan_check_size(exchange->envelope.action, size, status);
}

static void reply(struct exchange *exchange, const struct batch *batch)
{
    Ots__BatchResponse response = OTS__BATCH_RESPONSE__INIT;
    response.n_tables = batch->count;
    response.tables = ARENA_ARRAY(exchange->arena, ProtobufCBinaryData, batch->count);
    for (size_t index = 0; index < batch->count; index++) {
        response.tables[index] =
            field_of_bytes(response_pack(&batch->plans[index].response.base, exchange->arena));
    }
    exchange_reply(exchange, &response.base);
}

static exchange_continuation on_written;

static void write_next_table(struct exchange *exchange)
{
    struct batch *batch = exchange->state;
    while (batch->current < batch->count && batch->plans[batch->current].command.row_count == 0) {
        batch->current++;
    }
    if (batch->current == batch->count) {
        reply(exchange, batch);
        return;
    }
    const struct batch_plan *plan = &batch->plans[batch->current];
    node_write(exchange->node, &plan->route, &plan->command, exchange_await(exchange, on_written));
}

/* A failure stays with its table's rows: as the request's, it would get other tables resent. */
static void on_written(struct exchange *exchange, const struct status *failure, struct bytes result)
{
    struct batch *batch = exchange->state;
    struct batch_plan *plan = &batch->plans[batch->current++];
    if (failure != NULL) {
        batch_plan_fail(plan, failure, exchange->arena);
    } else {
        batch_plan_answer(plan, result, exchange->arena);
    }
    write_next_table(exchange);
}

void writes_batch(struct exchange *exchange)
{
    struct batch *batch = ARENA_NEW(exchange->arena, struct batch);
    struct status failure;
    if (!plan_batch(exchange, batch, &failure)) {
        exchange_fail(exchange, &failure);
        return;
    }
    exchange->state = batch;
    write_next_table(exchange);
}
