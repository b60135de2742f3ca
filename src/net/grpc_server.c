/* grpc_server.c: the listener, the table of methods, and draining. */
#include "net/grpc_internal.h"

const struct grpc_limits GRPC_DEFAULT_LIMITS = {
    .connections = 4096,
    .streams = 1024,
    .header_size = 16 * KIB,
    .request_memory = 2 * GRPC_MAX_REQUEST_SIZE,
    .response_memory = 64 * MIB,
    .stall_micros = 30 * SECOND,
};

static void on_accepted(void *context, uv_tcp_t *socket)
{
    struct grpc_server *server = context;
    if (server->session_count >= server->limits.connections) {
        socket_close(socket);
        return;
    }
    grpc_session_open(server, socket);
    if (server->session_count == server->limits.connections) {
        LOG_WARNING(&event_loop_runtime(server->loop)->logger,
                    "gRPC has reached its limit of %zu connections", server->session_count);
    }
}

static struct method_meter *meter_of(struct grpc_server *server, const char *method)
{
    return metrics_meter(&event_loop_runtime(server->loop)->metrics, "grpc", method);
}

bool grpc_server_open(struct event_loop *loop, const char *listen_address, struct tls *tls,
                      const struct grpc_limits *limits, struct grpc_server **server_out,
                      struct status *status)
{
    struct grpc_server *server = NEW(struct grpc_server);
    server->loop = loop;
    server->tls = tls;
    server->limits = *limits;
    server->unrouted_meter = meter_of(server, "other");
    TAILQ_INIT(&server->sessions);
    TAILQ_INIT(&server->spare_calls);
    TAILQ_INIT(&server->inflating_calls);
    timer_init(&server->inflate, event_loop_runtime(loop), grpc_request_inflate_some, server);
    if (!listener_open(loop, listen_address, tls != NULL, on_accepted, server, &server->listener,
                       status)) {
        free(server);
        return false;
    }
    *server_out = server;
    return true;
}

void grpc_server_set_gate(struct grpc_server *server, grpc_gate *gate)
{
    server->gate = gate;
}

void grpc_server_add_method(struct grpc_server *server, const struct grpc_method *method,
                            void *context)
{
    server->routes = memory_grow(server->routes, &server->route_capacity, server->route_count + 1,
                                 sizeof *server->routes);
    server->routes[server->route_count++] = (struct grpc_route){
        .path = bytes_of_string(method->path),
        .method = method,
        .context = context,
        .meter = meter_of(server, strrchr(method->path, '/') + 1),
    };
}

const struct grpc_route *grpc_server_find_route(const struct grpc_server *server, struct bytes path)
{
    for (size_t index = 0; index < server->route_count; index++) {
        if (bytes_equal(server->routes[index].path, path)) {
            return &server->routes[index];
        }
    }
    return NULL;
}

static void stop_listening(struct grpc_server *server)
{
    if (server->listener != NULL) {
        listener_close(server->listener);
        server->listener = NULL;
    }
}

void grpc_server_note_session_closed(struct grpc_server *server)
{
    if (server->session_count == 0 && server->drained.fire != NULL) {
        timer_start_this_turn(&server->drained);
    }
}

void grpc_server_drain(struct grpc_server *server, void (*drained)(void *context), void *context)
{
    stop_listening(server);
    timer_stop(&server->drained);
    timer_init(&server->drained, event_loop_runtime(server->loop), drained, context);
    struct grpc_session *session;
    TAILQ_FOREACH (session, &server->sessions, link) {
        grpc_session_drain(session);
    }
    grpc_server_note_session_closed(server);
}

void grpc_server_close(struct grpc_server *server)
{
    stop_listening(server);
    while (!TAILQ_EMPTY(&server->sessions)) {
        grpc_session_close(TAILQ_FIRST(&server->sessions));
    }
    timer_stop(&server->drained);
    timer_stop(&server->inflate);
    grpc_call_free_spares(server);
    free(server->routes);
    free(server);
}
