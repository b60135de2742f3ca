/* grpc_call.c: a call's life: creation, dispatch, deadline, cancellation and reuse. */
#include "net/grpc_internal.h"

#define MAX_SPARE_CALLS 256
#define MAX_SPARE_BUFFER_SIZE (16 * KIB)
#define RESET_GRACE (100 * MILLISECOND)

/* NULL for a state in which calls do not queue. */
static struct grpc_call_list *queue_for(struct grpc_session *session, enum grpc_call_state state)
{
    if (state == CALL_INFLATING) {
        return &session->server->inflating_calls;
    }
    return state == CALL_HELD ? &session->held_calls : NULL;
}

void grpc_call_set_state(struct grpc_call *call, enum grpc_call_state state)
{
    struct grpc_call_list *left = queue_for(call->session, call->state);
    struct grpc_call_list *joined = queue_for(call->session, state);
    if (left != NULL) {
        TAILQ_REMOVE(left, call, queue_link);
    }
    if (joined != NULL) {
        TAILQ_INSERT_TAIL(joined, call, queue_link);
    }
    if (state == CALL_FINISHED) {
        call->response.awaits_writable = false;
        timer_stop(&call->writable);
    }
    call->state = state;
}

void grpc_call_count(struct grpc_call *call, enum status_code code)
{
    if (call->meter != NULL) {
        int64_t now = runtime_now(event_loop_runtime(call->session->server->loop));
        method_meter_add(call->meter, code, now - call->started_at);
        call->meter = NULL;
    }
}

static void cancel_handler(struct grpc_call *call)
{
    bool handling = call->state == CALL_HANDLING;
    grpc_call_set_state(call, CALL_FINISHED);
    if (handling && call->observer != NULL) {
        call->observer->cancelled(call->context);
    }
}

void grpc_call_abort(struct grpc_call *call, const struct status *status)
{
    bool answered = call->state == CALL_FINISHED;
    grpc_call_count(call, status->code);
    cancel_handler(call);
    if (grpc_response_unsent(call) > 0) {
        /* Trailers would wait behind messages that the client may never take. */
        nghttp2_submit_rst_stream(call->session->http2, NGHTTP2_FLAG_NONE, call->stream_id,
                                  NGHTTP2_CANCEL);
        connection_flush_soon(call->session->connection);
    } else if (!answered) {
        grpc_call_finish(call, status);
    }
}

static void expire(void *call)
{
    static const struct status expired = {STATUS_DEADLINE_EXCEEDED, "the deadline has passed"};
    grpc_call_abort(call, &expired);
}

/* A client takes a reset for a cancellation, unless its own clock has passed the deadline too. */
static void on_deadline(void *context)
{
    struct grpc_call *call = context;
    if (grpc_response_unsent(call) == 0) {
        expire(call);
        return;
    }
    timer_init(&call->deadline, call->deadline.runtime, expire, call);
    timer_start(&call->deadline, RESET_GRACE);
}

static void on_writable(void *context)
{
    struct grpc_call *call = context;
    call->observer->writable(call->context);
}

static struct grpc_call *take_spare(struct grpc_server *server)
{
    struct grpc_call *call = TAILQ_FIRST(&server->spare_calls);
    TAILQ_REMOVE(&server->spare_calls, call, link);
    server->spare_call_count--;
    return call;
}

struct grpc_call *grpc_call_create(struct grpc_session *session, int32_t stream_id)
{
    struct grpc_server *server = session->server;
    struct grpc_call *call =
        server->spare_call_count > 0 ? take_spare(server) : NEW(struct grpc_call);
    call->session = session;
    call->stream_id = stream_id;
    call->started_at = runtime_now(event_loop_runtime(server->loop));
    call->meter = server->unrouted_meter;
    timer_init(&call->deadline, event_loop_runtime(server->loop), on_deadline, call);
    timer_init(&call->writable, event_loop_runtime(server->loop), on_writable, call);
    TAILQ_INSERT_TAIL(&session->calls, call, link);
    return call;
}

static void free_call(struct grpc_call *call)
{
    arena_free(&call->arena);
    buffer_free(&call->request.message);
    buffer_free(&call->response.messages);
    free(call);
}

static struct buffer recycle_buffer(struct buffer buffer)
{
    if (buffer.capacity > MAX_SPARE_BUFFER_SIZE) {
        buffer_free(&buffer);
    }
    buffer.size = 0;
    return buffer;
}

static void keep_as_spare(struct grpc_server *server, struct grpc_call *call)
{
    arena_reset(&call->arena);
    *call = (struct grpc_call){
        .arena = call->arena,
        .request.message = recycle_buffer(call->request.message),
        .response.messages = recycle_buffer(call->response.messages),
    };
    TAILQ_INSERT_HEAD(&server->spare_calls, call, link);
    server->spare_call_count++;
}

void grpc_call_destroy(struct grpc_call *call)
{
    struct grpc_session *session = call->session;
    struct grpc_server *server = session->server;
    grpc_call_count(call, STATUS_CANCELLED);
    cancel_handler(call);
    timer_stop(&call->deadline);
    grpc_decoder_reset(&call->request);
    TAILQ_REMOVE(&session->calls, call, link);
    session->response_memory -= grpc_response_unsent(call);
    server->request_memory -= call->memory;
    if (server->spare_call_count < MAX_SPARE_CALLS) {
        keep_as_spare(server, call);
    } else {
        free_call(call);
    }
}

void grpc_call_free_spares(struct grpc_server *server)
{
    while (server->spare_call_count > 0) {
        free_call(take_spare(server));
    }
}

void grpc_call_dispatch(struct grpc_call *call)
{
    const struct grpc_route *route = &call->headers.route;
    grpc_call_set_state(call, CALL_HANDLING);
    route->method->handle(call, buffer_bytes(&call->request.message), route->context,
                          route->method);
}

struct arena *grpc_call_arena(struct grpc_call *call)
{
    return &call->arena;
}

void grpc_call_observe(struct grpc_call *call, const struct grpc_call_observer *observer,
                       void *context)
{
    call->observer = observer;
    call->context = context;
}
