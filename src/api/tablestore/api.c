#include "api/tablestore/api.h"

#include "api/auth/need.h"
#include "api/tablestore/read_route.h"
#include "api/tablestore/reads.h"
#include "api/tablestore/table_calls.h"
#include "api/tablestore/text.h"
#include "api/tablestore/typed_table.h"
#include "api/tablestore/writes.h"

struct action {
    const char *name;
    const ProtobufCMessageDescriptor *request_type;
    exchange_handler *handle;
    struct need need; /* On the instance, unless it names tables. */
};

static const struct action ACTIONS[] = {
    {"UpdateRow", &ots__write_row_request__descriptor, writes_update_row,
     NEED(WRITER, TABLE_ID, "table_name")},
    {"PutRow", &ots__write_row_request__descriptor, writes_put_row,
     NEED(WRITER, TABLE_ID, "table_name")},
    {"DeleteRow", &ots__write_row_request__descriptor, writes_delete_row,
     NEED(WRITER, TABLE_ID, "table_name")},
    {"BatchWriteRow", &ots__batch_write_row_request__descriptor, writes_batch,
     NEED(WRITER, TABLE_ID, "tables.table_name")},
    {"GetRow", &ots__get_row_request__descriptor, reads_get_row,
     NEED(READER, TABLE_ID, "table_name")},
    {"GetRange", &ots__get_range_request__descriptor, reads_get_range,
     NEED(READER, TABLE_ID, "table_name")},
    {"BatchGetRow", &ots__batch_get_row_request__descriptor, reads_batch,
     NEED(READER, TABLE_ID, "tables.table_name")},
    {"ComputeSplitPointsBySize", &ots__compute_split_points_by_size_request__descriptor,
     reads_split_points, NEED(READER, TABLE_ID, "table_name")},
    {"CreateTable", &ots__create_table_request__descriptor, table_calls_create, NEED_ONLY(ADMIN)},
    {"ListTable", &ots__empty__descriptor, table_calls_list, NEED_ONLY(READER)},
    {"DescribeTable", &ots__table_request__descriptor, table_calls_describe,
     NEED(READER, TABLE_ID, "table_name")},
    {"UpdateTable", &ots__update_table_request__descriptor, table_calls_update,
     NEED(ADMIN, TABLE_ID, "table_name")},
    {"DeleteTable", &ots__table_request__descriptor, table_calls_delete,
     NEED(ADMIN, TABLE_ID, "table_name")},
};

struct tablestore_api {
    struct node *node;
    struct credentials *credentials;
    struct signer *signer;
    struct method_meter *meters[COUNT_OF(ACTIONS)];
    struct method_meter *unsupported_meter;
};

static struct method_meter *meter_of(struct node *node, const char *action)
{
    return metrics_meter(&node_runtime(node)->metrics, "tablestore", action);
}

struct tablestore_api *tablestore_api_open(struct node *node, struct credentials *credentials)
{
    struct tablestore_api *api = NEW(struct tablestore_api);
    api->node = node;
    api->credentials = credentials;
    api->signer = signer_create();
    for (size_t index = 0; index < COUNT_OF(ACTIONS); index++) {
        api->meters[index] = meter_of(node, ACTIONS[index].name);
    }
    api->unsupported_meter = meter_of(node, "other");
    node_serve_queries(node, QUERY_TABLESTORE, read_route_answer, node);
    return api;
}

void tablestore_api_close(struct tablestore_api *api)
{
    signer_destroy(api->signer);
    free(api);
}

static const struct action *find_action(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(ACTIONS); index++) {
        if (strcmp(ACTIONS[index].name, name) == 0) {
            return &ACTIONS[index];
        }
    }
    return NULL;
}

static bool choose_handler(struct exchange *exchange, const struct action *action,
                           struct bytes body, struct status *status)
{
    if (action == NULL) {
        return FAIL_INVALID(status, "Unsupported operation: %s. It is not supported by Rowboat.",
                            text_show(bytes_of_string(exchange->envelope.action)).text);
    }
    exchange->handle = action->handle;
    exchange->message = message_unpack(action->request_type, body, exchange->arena, status);
    if (exchange->message == NULL) {
        return FAIL_INVALID(status, "Parse PBMessage from RawString failed.");
    }
    return need_check(&action->need, exchange->envelope.principal, exchange->message,
                      exchange->instance, exchange->arena, status);
}

static bool unwrap(struct exchange *exchange, const struct action *action,
                   const struct http_message *message, struct status *status)
{
    struct runtime *runtime = node_runtime(exchange->node);
    struct bytes body;
    return envelope_authenticate(&exchange->envelope, exchange->signer, message,
                                 runtime->wall_micros(runtime), status) &&
           envelope_open_body(exchange->signer, message, exchange->arena, &body, status) &&
           typed_table_name_instance(exchange->envelope.instance, exchange->arena,
                                     &exchange->instance, status) &&
           choose_handler(exchange, action, body, status);
}

/* Some SDKs put the endpoint's own path, or a second slash, before the action. */
static const char *action_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

void tablestore_api_handle(struct http_request *request, const struct http_message *message,
                           void *context)
{
    const struct tablestore_api *api = context;
    struct arena *arena = http_request_arena(request);
    const char *name = action_of(message->path);
    const struct action *action = find_action(name);
    struct exchange *exchange = ARENA_NEW(arena, struct exchange);
    *exchange = (struct exchange){
        .node = api->node,
        .signer = api->signer,
        .http = request,
        .arena = arena,
        .envelope.credentials = api->credentials,
        .envelope.action = name,
        .meter = action != NULL ? api->meters[action - ACTIONS] : api->unsupported_meter,
        .started_at = runtime_now(node_runtime(api->node)),
    };
    struct status failure;
    if (strcmp(message->method, "POST") != 0) {
        exchange_refuse(exchange, (struct error_code){405, "OTSMethodNotAllowed"},
                        "Only POST method for requests is supported.");
    } else if (message->body_too_large) {
        exchange_refuse(exchange, (struct error_code){413, "OTSRequestBodyTooLarge"},
                        "The size of POST data is too large.");
    } else if (!unwrap(exchange, action, message, &failure)) {
        exchange_fail(exchange, &failure);
    } else {
        exchange->handle(exchange);
    }
}
