/* read_route.c: a question to another cluster is a version and the read's kind, as varints, then
 * the instance, the table's name and the request, as sized bytes. The answer is the response. */
#include "api/tablestore/read_route.h"

#include "api/tablestore/readers.h"
#include "api/tablestore/responses.h"

enum {
    QUESTION_VERSION = 1
};

static const struct {
    const ProtobufCMessageDescriptor *request_type;
    table_reader *run;
} READERS[READ_LAST + 1] = {
    [READ_ONE_ROW] = {&ots__get_row_request__descriptor, read_one_row},
    [READ_LISTED_ROWS] = {&ots__table_in_batch_get_row_request__descriptor, read_listed_rows},
    [READ_ROW_RANGE] = {&ots__get_range_request__descriptor, read_row_range},
    [READ_SPLIT_POINTS] = {&ots__compute_split_points_by_size_request__descriptor,
                           read_split_points},
};

static bool find_table(struct read_context *context, struct bytes instance, const struct read *read,
                       struct status *status)
{
    return typed_table_find(node_catalog(context->node), instance, read->table_name, context->arena,
                            &context->schema, status);
}

static bool is_owned_here(const struct read_context *context)
{
    return context->schema.table->owner_cluster_id == node_cluster_id(context->node);
}

static bool run_reader(const struct read_context *context, const struct read *read,
                       struct buffer *response, struct status *status)
{
    if (!is_owned_here(context)) {
        return FAIL(status, STATUS_UNAVAILABLE, "The table has just moved to another cluster.");
    }
    return READERS[read->kind].run(context, read->request, response, status);
}

static void read_here(struct exchange *exchange, const struct read_context *context)
{
    const struct read *read = exchange->state;
    struct buffer response = {0};
    struct status failure;
    bool succeeded = run_reader(context, read, &response, &failure);
    read->done(exchange, succeeded ? NULL : &failure, buffer_bytes(&response));
    buffer_free(&response);
}

static void on_caught_up(struct exchange *exchange, const struct status *failure,
                         struct bytes result)
{
    const struct read *read = exchange->state;
    struct read_context context = {.node = exchange->node, .arena = exchange->arena};
    struct status missing;
    if (failure != NULL) {
        read->done(exchange, failure, result);
    } else if (!find_table(&context, exchange->instance, read, &missing)) {
        read->done(exchange, &missing, BYTES_EMPTY);
    } else {
        read_here(exchange, &context);
    }
}

static void ask_owner(struct exchange *exchange, const struct read *read, uint32_t cluster_id)
{
    struct buffer question = {0};
    buffer_put_varint(&question, QUESTION_VERSION);
    buffer_put_varint(&question, read->kind);
    buffer_put_bytes(&question, exchange->instance);
    buffer_put_bytes(&question, bytes_of_field(read->table_name));
    buffer_put_bytes(&question, response_pack(read->request, exchange->arena));
    node_query(exchange->node, cluster_id, QUERY_TABLESTORE, buffer_bytes(&question),
               exchange_await(exchange, read->done));
    buffer_free(&question);
}

void read_route(struct exchange *exchange, struct read *read)
{
    exchange->state = read;
    struct read_context context = {.node = exchange->node, .arena = exchange->arena};
    struct status missing;
    if (!find_table(&context, exchange->instance, read, &missing)) {
        read->done(exchange, &missing, BYTES_EMPTY);
    } else if (!node_reads_locally(exchange->node, context.schema.table->owner_cluster_id)) {
        ask_owner(exchange, read, context.schema.table->owner_cluster_id);
    } else if (!node_is_current(exchange->node)) {
        node_catch_up(exchange->node, NULL, exchange_await(exchange, on_caught_up));
    } else {
        read_here(exchange, &context);
    }
}

static bool parse_question(struct bytes question, struct arena *arena, struct bytes *instance,
                           struct read *read, struct status *status)
{
    struct reader reader = reader_of(question);
    uint64_t version = reader_varint(&reader);
    read->kind = (enum read_kind)reader_bounded(&reader, READ_LAST);
    *instance = reader_bytes(&reader);
    read->table_name = field_of_bytes(reader_bytes(&reader));
    struct bytes request = reader_bytes(&reader);
    if (version != QUESTION_VERSION || !reader_finished(&reader)) {
        return FAIL(status, STATUS_INTERNAL,
                    "A read between clusters is damaged, or comes from another version of Rowboat");
    }
    read->request = message_unpack(READERS[read->kind].request_type, request, arena, status);
    return read->request != NULL;
}

bool read_route_answer(void *context, struct bytes question, struct buffer *answer,
                       struct status *status)
{
    struct arena arena = {0};
    struct read_context reading = {.node = context, .arena = &arena};
    struct bytes instance;
    struct read read = {0};
    bool answered = parse_question(question, &arena, &instance, &read, status) &&
                    find_table(&reading, instance, &read, status) &&
                    run_reader(&reading, &read, answer, status);
    arena_free(&arena);
    return answered;
}
