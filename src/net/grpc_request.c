/* grpc_request.c: reads a call's headers and its one message, within the server's limits. */
#include "net/grpc_internal.h"

#define CALL_OVERHEAD (2 * KIB) /* The call, its stream and its arena's first block. */
#define HEADER_OVERHEAD 32      /* What HTTP/2 adds to each header when it counts their size. */
#define INFLATED_PER_TURN MIB   /* By all calls together. A kilobyte of gzip can hold this much. */

static const char *const KEPT_HEADERS[GRPC_KEPT_HEADER_COUNT] = {
    "authorization",
    "bigtable-features",
    "user-agent",
};

/* No answer can be sent before the headers end, so a fault in them is kept until then. */
static struct status *new_refusal(struct grpc_call *call)
{
    struct status *refusal = ARENA_NEW(&call->arena, struct status);
    call->headers.refusal = refusal;
    return refusal;
}

static void read_path(struct grpc_call *call, struct bytes path)
{
    const struct grpc_route *route = grpc_server_find_route(call->session->server, path);
    if (route == NULL) {
        status_set(new_refusal(call), STATUS_UNIMPLEMENTED, "Rowboat does not implement %s",
                   bytes_quote(path).text);
        return;
    }
    call->headers.route = *route;
    call->meter = route->meter;
    call->request.max_size = route->method->max_request_size;
}

static void read_timeout(struct grpc_call *call, struct bytes text)
{
    int64_t micros = 0;
    if (!grpc_parse_timeout(text, &micros)) {
        status_set(new_refusal(call), STATUS_INTERNAL, "grpc-timeout is malformed: %s",
                   bytes_quote(text).text);
        return;
    }
    timer_start(&call->deadline, micros);
}

static void read_encoding(struct grpc_call *call, struct bytes encoding)
{
    call->request.allows_gzip = http2_text_is(encoding, "gzip");
    if (!call->request.allows_gzip && !http2_text_is(encoding, "identity")) {
        status_set(new_refusal(call), STATUS_UNIMPLEMENTED,
                   "grpc-encoding %s is not supported; use gzip or identity",
                   bytes_quote(encoding).text);
    }
}

static void keep_if_wanted(struct grpc_call *call, struct bytes name, struct bytes value)
{
    for (size_t index = 0; index < COUNT_OF(KEPT_HEADERS); index++) {
        if (http2_text_is(name, KEPT_HEADERS[index])) {
            call->headers.kept[index] = arena_copy(&call->arena, value);
        }
    }
}

struct bytes grpc_call_header(const struct grpc_call *call, const char *name)
{
    for (size_t index = 0; index < COUNT_OF(KEPT_HEADERS); index++) {
        if (strcmp(name, KEPT_HEADERS[index]) == 0) {
            return call->headers.kept[index];
        }
    }
    return BYTES_EMPTY;
}

void grpc_request_add_header(struct grpc_call *call, struct bytes name, struct bytes value)
{
    struct grpc_headers *headers = &call->headers;
    uint32_t max_size = call->session->server->limits.header_size;
    headers->size += name.size + value.size + HEADER_OVERHEAD;
    if (http2_text_is(name, ":method")) {
        headers->is_post = http2_text_is(value, "POST");
    } else if (http2_text_is(name, "content-type")) {
        headers->is_grpc = bytes_starts_with(value, bytes_of_string("application/grpc"));
    }
    if (headers->refusal != NULL) {
        return;
    }
    if (headers->size > max_size) {
        status_set(new_refusal(call), STATUS_RESOURCE_EXHAUSTED,
                   "the request headers exceed the limit of %u bytes", max_size);
    } else if (http2_text_is(name, ":path")) {
        read_path(call, value);
    } else if (http2_text_is(name, "grpc-timeout")) {
        read_timeout(call, value);
    } else if (http2_text_is(name, "grpc-encoding")) {
        read_encoding(call, value);
    } else {
        keep_if_wanted(call, name, value);
    }
}

/* Brings the call's share of the server's request memory up to date. */
static bool charge_memory(struct grpc_call *call, struct status *status)
{
    struct grpc_server *server = call->session->server;
    size_t memory = CALL_OVERHEAD + call->headers.size + grpc_decoder_memory(&call->request);
    size_t total = server->request_memory - call->memory + memory;
    if (total > server->limits.request_memory) {
        return FAIL(status, STATUS_UNAVAILABLE,
                    "this node is overloaded: requests under way fill its limit of %zu bytes",
                    server->limits.request_memory);
    }
    server->request_memory = total;
    call->memory = memory;
    return true;
}

/* Gives the memory back at once, so that one refusal makes room for the other calls. */
static void refuse(struct grpc_call *call, const struct status *status)
{
    grpc_decoder_reset(&call->request);
    buffer_free(&call->request.message);
    call->session->server->request_memory -= call->memory;
    call->memory = 0;
    grpc_call_finish(call, status);
}

static bool pass_gate(const struct grpc_call *call, struct status *status)
{
    grpc_gate *gate = call->session->server->gate;
    const struct grpc_route *route = &call->headers.route;
    return gate == NULL || gate(call, route->context, route->method, status);
}

void grpc_request_end_headers(struct grpc_call *call)
{
    struct status status;
    if (!call->headers.is_post || !call->headers.is_grpc) {
        grpc_response_refuse_protocol(call);
    } else if (call->headers.refusal != NULL) {
        refuse(call, call->headers.refusal);
    } else if (!pass_gate(call, &status) || !charge_memory(call, &status)) {
        refuse(call, &status);
    }
}

static bool decode(struct grpc_call *call, struct bytes data, struct status *status)
{
    if (!grpc_decoder_feed(&call->request, &data, status)) {
        return false;
    }
    return data.size == 0 || FAIL(status, STATUS_INTERNAL, "the request has more than one message");
}

void grpc_request_add_data(struct grpc_call *call, struct bytes data)
{
    struct status status;
    call->quiet = false;
    if (!decode(call, data, &status) || !charge_memory(call, &status)) {
        refuse(call, &status);
    }
}

static void dispatch_or_hold(struct grpc_call *call)
{
    struct grpc_session *session = call->session;
    if (!grpc_session_has_room(session) || !TAILQ_EMPTY(&session->held_calls)) {
        grpc_call_set_state(call, CALL_HELD);
    } else {
        grpc_call_dispatch(call);
    }
}

void grpc_request_end(struct grpc_call *call)
{
    static const struct status cut = {STATUS_INTERNAL, "the request ended without a whole message"};

    struct grpc_server *server = call->session->server;
    if (!grpc_decoder_has_message(&call->request)) {
        refuse(call, &cut);
    } else if (grpc_decoder_is_compressed(&call->request)) {
        grpc_call_set_state(call, CALL_INFLATING);
        timer_start_this_turn(&server->inflate);
    } else {
        dispatch_or_hold(call);
    }
}

/* A call that is not done goes to the back of the queue, so a small one never waits for long. */
void grpc_request_inflate_some(void *context)
{
    struct grpc_server *server = context;
    size_t allowance = INFLATED_PER_TURN;
    while (allowance > 0 && !TAILQ_EMPTY(&server->inflating_calls)) {
        struct grpc_call *call = TAILQ_FIRST(&server->inflating_calls);
        struct status status;
        if (!grpc_decoder_inflate(&call->request, &allowance, &status) ||
            !charge_memory(call, &status)) {
            refuse(call, &status);
        } else if (grpc_decoder_is_compressed(&call->request)) {
            grpc_call_set_state(call, CALL_INFLATING);
        } else {
            dispatch_or_hold(call);
        }
    }
    if (!TAILQ_EMPTY(&server->inflating_calls)) {
        timer_start(&server->inflate, 0);
    }
}
