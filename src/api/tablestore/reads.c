#include "api/tablestore/reads.h"

#include "api/tablestore/batch_shape.h"
#include "api/tablestore/read_route.h"
#include "api/tablestore/responses.h"
#include "api/tablestore/selection.h"

static void read_table(struct exchange *exchange, enum read_kind kind, ProtobufCBinaryData name)
{
    struct read *read = ARENA_NEW(exchange->arena, struct read);
    *read = (struct read){kind, name, exchange->message, exchange_finish};
    read_route(exchange, read);
}

void reads_get_row(struct exchange *exchange)
{
    const Ots__GetRowRequest *request = exchange->message;
    read_table(exchange, READ_ONE_ROW, request->table_name);
}

void reads_get_range(struct exchange *exchange)
{
    const Ots__GetRangeRequest *request = exchange->message;
    read_table(exchange, READ_ROW_RANGE, request->table_name);
}

void reads_split_points(struct exchange *exchange)
{
    const Ots__ComputeSplitPointsBySizeRequest *request = exchange->message;
    read_table(exchange, READ_SPLIT_POINTS, request->table_name);
}

/* BatchGetRow reads its tables one after another. */
struct batch {
    struct read read;
    Ots__BatchResponse response; /* With the tables that have been read. */
    size_t size;
};

static exchange_continuation on_table_read;

static void read_next_table(struct exchange *exchange, struct batch *batch)
{
    const Ots__BatchGetRowRequest *request = exchange->message;
    if (batch->response.n_tables == request->n_tables) {
        exchange_reply(exchange, &batch->response.base);
        return;
    }
    const Ots__TableInBatchGetRowRequest *table = request->tables[batch->response.n_tables];
    batch->read = (struct read){READ_LISTED_ROWS, table->table_name, &table->base, on_table_read};
    read_route(exchange, &batch->read);
}

static struct bytes fail_all_rows(const Ots__TableInBatchGetRowRequest *table,
                                  const struct status *failure, struct arena *arena)
{
    Ots__TableInBatchResponse response =
        response_batch_table(table->table_name, table->n_primary_key, arena);
    for (size_t index = 0; index < response.n_rows; index++) {
        response.rows[index] = response_failed_row(failure, arena);
    }
    return response_pack(&response.base, arena);
}

static void on_table_read(struct exchange *exchange, const struct status *failure,
                          struct bytes result)
{
    /* A missing table fails only its own rows, but first the catalog must be fresh. */
    if (failure != NULL && (failure->code != STATUS_NOT_FOUND || !exchange->refreshed)) {
        exchange_fail(exchange, failure);
        return;
    }
    const Ots__BatchGetRowRequest *request = exchange->message;
    struct batch *batch = CONTAINER_OF(exchange->state, struct batch, read);
    struct status excess;
    batch->size += result.size;
    if (!selection_check_response_size(batch->size, &excess)) {
        exchange_fail(exchange, &excess);
        return;
    }
    size_t index = batch->response.n_tables++;
    batch->response.tables[index] = field_of_bytes(
        failure != NULL ? fail_all_rows(request->tables[index], failure, exchange->arena)
                        : arena_copy(exchange->arena, result));
    read_next_table(exchange, batch);
}

static bool check_shape(const Ots__BatchGetRowRequest *request, struct status *status)
{
    struct batch_shape shape = {.row_limit = MAX_ROWS_READ};
    for (size_t index = 0; index < request->n_tables; index++) {
        const Ots__TableInBatchGetRowRequest *table = request->tables[index];
        if (!batch_shape_add(&shape, table->table_name, table->n_primary_key, status)) {
            return false;
        }
    }
    return request->n_tables > 0 ||
           FAIL_INVALID(status, "No row specified in the request of BatchGetRow.");
}

void reads_batch(struct exchange *exchange)
{
    const Ots__BatchGetRowRequest *request = exchange->message;
    struct status failure;
    if (!check_shape(request, &failure)) {
        exchange_fail(exchange, &failure);
        return;
    }
    struct batch *batch = ARENA_NEW(exchange->arena, struct batch);
    ots__batch_response__init(&batch->response);
    batch->response.tables = ARENA_ARRAY(exchange->arena, ProtobufCBinaryData, request->n_tables);
    read_next_table(exchange, batch);
}
