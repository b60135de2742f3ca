#include "api/console/admin.h"

#include <microhttpd.h>

#include "base/address.h"
#include "base/reader.h"
#include "node/export.h"
#include "node/inspection.h"
#include "node/membership.h"

/* Lives in its HTTP request's arena. */
struct call {
    struct node *node;
    struct http_request *http;
    struct arena *arena;
    struct reader arguments;
    struct status refusal; /* Why an argument is wrong, if `arguments` has failed. */
    struct request request;
    /* If set, makes the result once the request has succeeded. */
    void (*report)(struct node *node, struct buffer *result);
};

static void answer(struct request *request, const struct status *failure, struct bytes result)
{
    static const struct http_header HEADERS[] = {
        {"Content-Type", "application/octet-stream"},
        {"X-Content-Type-Options", "nosniff"},
    };
    struct call *call = CONTAINER_OF(request, struct call, request);
    struct buffer body = {0};
    buffer_put_byte(&body, ADMIN_FORMAT_VERSION);
    buffer_put_varint(&body, failure != NULL ? failure->code : STATUS_OK);
    if (failure != NULL) {
        buffer_append(&body, bytes_of_string(failure->message));
    } else if (call->report != NULL) {
        call->report(call->node, &body);
    } else {
        buffer_append(&body, result);
    }
    http_request_respond(call->http, MHD_HTTP_OK, HEADERS, COUNT_OF(HEADERS), buffer_bytes(&body));
    buffer_free(&body);
}

static const char *read_text(struct call *call)
{
    return (const char *)arena_copy(call->arena, reader_bytes(&call->arguments)).data;
}

static const char *read_name(struct call *call)
{
    const char *name = read_text(call);
    if (!call->arguments.failed && !config_parse_name(name, call->arena, &name, &call->refusal)) {
        reader_fail(&call->arguments);
    }
    return name;
}

static const char *read_address(struct call *call)
{
    const char *text = read_text(call);
    struct address address;
    if (!call->arguments.failed && !address_parse(text, &address, &call->refusal)) {
        reader_fail(&call->arguments);
    }
    return text;
}

static uint32_t read_number(struct call *call)
{
    return (uint32_t)reader_bounded(&call->arguments, UINT32_MAX);
}

static struct node_config read_member(struct call *call)
{
    struct node_config member = {.name = read_name(call)};
    member.cluster = read_name(call);
    member.grpc = read_address(call);
    member.http = read_address(call);
    member.peer = read_address(call);
    return member;
}

/* If this returns false, the call has been answered and is gone. */
static bool accept_arguments(struct call *call)
{
    bool sound = reader_finished(&call->arguments);
    if (!sound) {
        answer(&call->request, &call->refusal, BYTES_EMPTY);
    }
    return sound;
}

/* The same, for a call that changes the deployment, and so leaves a line in the log. */
static bool accept_change(struct call *call, const char *action, const char *subject)
{
    if (!accept_arguments(call)) {
        return false;
    }
    LOG_INFO(&node_runtime(call->node)->logger, "an operator asks to %s %s", action, subject);
    return true;
}

static void add_member(struct call *call)
{
    struct node_config member = read_member(call);
    if (accept_change(call, "add node", member.name)) {
        node_add_member(call->node, &member, &call->request);
    }
}

static void add_cluster(struct call *call)
{
    struct node_config first = read_member(call);
    if (accept_change(call, "add cluster", first.cluster)) {
        node_add_cluster(call->node, &first, &call->request);
    }
}

static void remove_member(struct call *call)
{
    const char *name = read_name(call);
    if (accept_change(call, "remove node", name)) {
        node_remove_member(call->node, name, &call->request);
    }
}

static void transfer_leadership(struct call *call)
{
    const char *name = read_name(call);
    if (accept_change(call, "pass leadership to", name)) {
        node_transfer_leadership(call->node, name, &call->request);
    }
}

static void remove_cluster(struct call *call)
{
    const char *name = read_name(call);
    bool may_lose_writes = reader_bounded(&call->arguments, 1);
    if (accept_change(call, may_lose_writes ? "give up cluster" : "remove cluster", name)) {
        node_remove_cluster(call->node, name, may_lose_writes, &call->request);
    }
}

static void move_home(struct call *call)
{
    const char *name = read_name(call);
    if (accept_change(call, "move the home to", name)) {
        node_move_home(call->node, name, &call->request);
    }
}

static void move_table(struct call *call)
{
    const char *name = read_name(call);
    struct bytes table = reader_bytes(&call->arguments);
    if (accept_change(call, "move a table to", name)) {
        node_move_table(call->node, table, name, &call->request);
    }
}

static void gather(struct call *call)
{
    if (accept_arguments(call)) {
        node_gather(call->node, &call->request);
    }
}

static void report_description(struct node *node, struct buffer *result)
{
    struct buffer topology = {0};
    topology_encode(node_topology(node), &topology);
    buffer_put_varint(result, (uint64_t)node_time(node));
    buffer_put_bytes(result, buffer_bytes(&topology));
    buffer_free(&topology);
    const struct catalog *catalog = node_catalog(node);
    for (const struct table *table = catalog_next_table(catalog, BYTES_EMPTY, BYTES_EMPTY);
         table != NULL; table = catalog_next_table(catalog, BYTES_EMPTY, table->name)) {
        buffer_put_bytes(result, table->name);
        buffer_put_varint(result, table->id);
        buffer_put_varint(result, table->owner_cluster_id);
    }
}

static void describe(struct call *call)
{
    call->report = report_description;
    if (accept_arguments(call)) {
        node_refresh_catalog(call->node, &call->request);
    }
}

static void report_index(struct node *node, struct buffer *result)
{
    buffer_put_varint(result, node_applied_index(node));
}

static void catch_up(struct call *call)
{
    call->report = report_index;
    if (accept_arguments(call)) {
        node_catch_up(call->node, NULL, &call->request);
    }
}

static void export(struct call *call)
{
    uint32_t receiver = read_number(call);
    struct bytes message = reader_bytes(&call->arguments);
    if (accept_arguments(call)) {
        node_export(call->node, receiver, message, &call->request);
    }
}

static void inspect(struct call *call)
{
    uint32_t cluster_id = read_number(call);
    struct bytes inspection = reader_bytes(&call->arguments);
    if (!call->arguments.failed &&
        topology_find_cluster(node_topology(call->node), cluster_id) == NULL) {
        status_set(&call->refusal, STATUS_NOT_FOUND, "the cluster has been removed");
        reader_fail(&call->arguments);
    }
    if (accept_arguments(call)) {
        node_inspect(call->node, cluster_id, inspection, &call->request);
    }
}

static void fetch_findings(struct call *call)
{
    uint32_t node_id = read_number(call);
    uint64_t ticket = reader_varint(&call->arguments);
    if (accept_arguments(call)) {
        node_fetch_findings(call->node, node_id, ticket, &call->request);
    }
}

static void (*const CALLS[ADMIN_CALL_COUNT])(struct call *call) = {
    [ADMIN_ADD_MEMBER] = add_member,
    [ADMIN_ADD_CLUSTER] = add_cluster,
    [ADMIN_REMOVE_MEMBER] = remove_member,
    [ADMIN_TRANSFER_LEADERSHIP] = transfer_leadership,
    [ADMIN_REMOVE_CLUSTER] = remove_cluster,
    [ADMIN_MOVE_HOME] = move_home,
    [ADMIN_MOVE_TABLE] = move_table,
    [ADMIN_GATHER] = gather,
    [ADMIN_DESCRIBE] = describe,
    [ADMIN_CATCH_UP] = catch_up,
    [ADMIN_EXPORT] = export,
    [ADMIN_INSPECT] = inspect,
    [ADMIN_FETCH_FINDINGS] = fetch_findings,
};

static void cancel(void *context)
{
    struct call *call = context;
    request_cancel(&call->request);
}

void admin_serve(struct node *node, struct http_request *request, struct bytes body)
{
    struct arena *arena = http_request_arena(request);
    struct call *call = ARENA_NEW(arena, struct call);
    *call = (struct call){node, request, arena, reader_of(body), .request.done = answer};
    status_set(&call->refusal, STATUS_INVALID_ARGUMENT,
               "the node does not understand the request; use the rowboat of its own release");
    http_request_observe(request, cancel, call);

    uint8_t version = reader_byte(&call->arguments);
    size_t kind = reader_bounded(&call->arguments, ADMIN_CALL_COUNT - 1);
    if (call->arguments.failed || version != ADMIN_FORMAT_VERSION) {
        answer(&call->request, &call->refusal, BYTES_EMPTY);
    } else {
        CALLS[kind](call);
    }
}
