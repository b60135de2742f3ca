/* http.c: libmicrohttpd, with no thread of its own. The loop accepts for it, watches its epoll
 * descriptor and runs it. A request that is answered later is suspended meanwhile. */
#include "net/http.h"

#include <ctype.h>
#include <fcntl.h>
#include <microhttpd.h>

#include "base/assert.h"
#include "base/buffer.h"
#include "net/tunnel.h"

#define MAX_CONNECTIONS 4096U
#define MAX_HEADER_MEMORY (32 * KIB) /* Of each connection. Larger headers get 431. */
#define MAX_BODY_MEMORY (256 * MIB)  /* Of all requests together. Beyond it they get 503. */
#define IDLE_SECONDS 300U

/* A refused body is read to its end, because clients look for an answer only then. Past this size
 * the connection is closed instead. */
#define MAX_DISCARDED_SIZE (64 * MIB)

struct http_server {
    http_handler *handler;
    void *context;
    struct listener *listener; /* NULL while draining. */
    struct tunnels tunnels;    /* Stays empty without TLS. */
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    struct timer run;
    TAILQ_HEAD(, http_request) suspended;
    size_t request_count;
    size_t body_memory;
    struct timer drain;
    void (*drained)(void *context); /* Set while a drain is awaited. */
    void *drained_context;
    bool closing;
};

struct http_request {
    struct http_server *server;
    struct MHD_Connection *connection;
    TAILQ_ENTRY(http_request) link;
    bool suspended;
    struct arena arena;

    struct http_message message;
    struct buffer body;
    size_t received_size;
    bool overloaded;

    void (*cancelled)(void *context);
    void *context;
    unsigned code;
    struct MHD_Response *response; /* NULL until the request is answered. */
};

struct header_list {
    struct arena *arena;
    struct http_header *headers;
    size_t count;
};

static void discard_body(struct http_request *request)
{
    request->server->body_memory -= request->body.size;
    buffer_free(&request->body);
}

static void add_to_body(struct http_request *request, struct bytes part)
{
    struct http_server *server = request->server;
    request->received_size += part.size;
    request->message.body_too_large = request->received_size > HTTP_MAX_BODY_SIZE;
    request->overloaded |= server->body_memory + part.size > MAX_BODY_MEMORY;
    if (request->message.body_too_large || request->overloaded) {
        discard_body(request);
        return;
    }
    buffer_append(&request->body, part);
    server->body_memory += part.size;
}

static enum MHD_Result add_header(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind;
    struct header_list *list = context;
    size_t size = strlen(name) + 1;
    char *lower_case = arena_allocate(list->arena, size);
    for (size_t index = 0; index < size; index++) {
        lower_case[index] = (char)tolower((unsigned char)name[index]);
    }
    list->headers[list->count++] = (struct http_header){lower_case, value == NULL ? "" : value};
    return MHD_YES;
}

static void dispatch(struct http_request *request)
{
    if (request->overloaded) {
        http_request_respond(request, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, 0,
                             bytes_of_string("This node is overloaded.\n"));
        return;
    }
    int count = MHD_get_connection_values(request->connection, MHD_HEADER_KIND, NULL, NULL);
    struct header_list list = {
        .arena = &request->arena,
        .headers = ARENA_ARRAY(&request->arena, struct http_header, (size_t)count),
    };
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, add_header, &list);
    request->message.headers = list.headers;
    request->message.header_count = list.count;
    request->message.body = buffer_bytes(&request->body);
    request->server->handler(request, &request->message, request->server->context);
}

static void suspend(struct http_request *request)
{
    request->suspended = true;
    TAILQ_INSERT_TAIL(&request->server->suspended, request, link);
    MHD_suspend_connection(request->connection);
}

static void resume(struct http_request *request)
{
    request->suspended = false;
    TAILQ_REMOVE(&request->server->suspended, request, link);
    MHD_resume_connection(request->connection);
    timer_start_this_turn(&request->server->run);
}

static enum MHD_Result answer_or_suspend(struct http_request *request)
{
    if (request->response == NULL && request->server->closing) {
        return MHD_NO;
    }
    if (request->response == NULL) {
        dispatch(request);
    }
    if (request->response == NULL) {
        suspend(request);
        return MHD_YES;
    }
    if (request->server->listener == NULL) {
        MHD_add_response_header(request->response, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    return MHD_queue_response(request->connection, request->code, request->response);
}

/* Runs for the headers, for each part of the body, at its end, and again after a suspension. */
static enum MHD_Result on_progress(void *server, struct MHD_Connection *connection,
                                   const char *path, const char *method, const char *version,
                                   const char *part, size_t *part_size, void **request_slot)
{
    (void)version;
    struct http_request *request = *request_slot;
    if (request == NULL) {
        request = NEW(struct http_request);
        request->server = server;
        request->server->request_count++;
        request->connection = connection;
        request->message = (struct http_message){.method = method, .path = path};
        *request_slot = request;
        return MHD_YES;
    }
    if (*part_size > 0) {
        add_to_body(request, bytes_of(part, *part_size));
        *part_size = 0;
        return request->received_size <= MAX_DISCARDED_SIZE ? MHD_YES : MHD_NO;
    }
    return answer_or_suspend(request);
}

static void report_drained(void *context)
{
    struct http_server *server = context;
    void (*drained)(void *context) = server->drained;
    if (server->request_count > 0) {
        return;
    }
    tunnels_finish(&server->tunnels);
    if (TAILQ_EMPTY(&server->tunnels.open)) {
        server->drained = NULL;
        drained(server->drained_context);
    }
}

static void check_drained(void *context)
{
    struct http_server *server = context;
    if (server->drained != NULL && server->request_count == 0) {
        timer_start_this_turn(&server->drain);
    }
}

static void on_completed(void *server, struct MHD_Connection *connection, void **request_slot,
                         enum MHD_RequestTerminationCode reason)
{
    (void)server;
    (void)connection;
    (void)reason;
    struct http_request *request = *request_slot;
    if (request == NULL) {
        return;
    }
    if (request->response != NULL) {
        MHD_destroy_response(request->response);
    }
    request->server->request_count--;
    check_drained(request->server);
    discard_body(request);
    arena_free(&request->arena);
    free(request);
    *request_slot = NULL;
}

static void run(void *context)
{
    struct http_server *server = context;
    timer_stop(&server->run);
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG millis = 0;
    if (!server->run.armed && MHD_get_timeout(server->daemon, &millis) == MHD_YES) {
        timer_start(&server->run, (int64_t)millis * MILLISECOND);
    }
}

static void on_ready(uv_poll_t *poll, int error, int events)
{
    (void)error;
    (void)events;
    run(CONTAINER_OF(poll, struct http_server, poll));
}

/* Closes the socket and returns a descriptor for it, or -1. */
static int detach(uv_tcp_t *socket)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)socket, &descriptor);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    socket_close(socket);
    return copy;
}

/* The library closes its descriptor, even if it refuses the connection. */
static void on_accepted(void *context, uv_tcp_t *socket)
{
    struct http_server *server = context;
    struct sockaddr_storage client;
    int client_size = sizeof client;
    if (uv_tcp_getpeername(socket, (struct sockaddr *)&client, &client_size) != 0) {
        socket_close(socket);
        return;
    }
    int descriptor =
        server->tunnels.tls == NULL ? detach(socket) : tunnels_add(&server->tunnels, socket);
    if (descriptor >= 0) {
        MHD_add_connection(server->daemon, descriptor, (struct sockaddr *)&client, client_size);
        timer_start_this_turn(&server->run);
    }
}

static struct MHD_Daemon *start_daemon(struct http_server *server)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEADER_MEMORY, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0,
                            NULL, NULL, on_progress, server, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

bool http_server_open(struct event_loop *loop, const char *listen_address, struct tls *tls,
                      http_handler *handler, void *context, struct http_server **server_out,
                      struct status *status)
{
    struct http_server *server = NEW(struct http_server);
    if (!listener_open(loop, listen_address, tls != NULL, on_accepted, server, &server->listener,
                       status)) {
        free(server);
        return false;
    }
    server->handler = handler;
    server->context = context;
    server->tunnels =
        (struct tunnels){.loop = loop, .tls = tls, .emptied = check_drained, .context = server};
    tunnels_init(&server->tunnels);
    TAILQ_INIT(&server->suspended);
    timer_init(&server->run, event_loop_runtime(loop), run, server);
    timer_init(&server->drain, event_loop_runtime(loop), report_drained, server);
    server->daemon = start_daemon(server);
    ASSERT(server->daemon != NULL);

    int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int error = uv_poll_init(event_loop_uv(loop), &server->poll, epoll) ||
                uv_poll_start(&server->poll, UV_READABLE, on_ready);
    ASSERT(error == 0);
    *server_out = server;
    return true;
}

static void stop_listening(struct http_server *server)
{
    if (server->listener != NULL) {
        listener_close(server->listener);
        server->listener = NULL;
    }
}

void http_server_drain(struct http_server *server, void (*drained)(void *context), void *context)
{
    stop_listening(server);
    server->drained = drained;
    server->drained_context = context;
    check_drained(server);
}

static void free_server(uv_handle_t *poll)
{
    free(CONTAINER_OF(poll, struct http_server, poll));
}

void http_server_close(struct http_server *server)
{
    server->closing = true;
    stop_listening(server);
    uv_close((uv_handle_t *)&server->poll, free_server);
    while (!TAILQ_EMPTY(&server->suspended)) {
        struct http_request *request = TAILQ_FIRST(&server->suspended);
        resume(request);
        if (request->cancelled != NULL) {
            request->cancelled(request->context);
        }
    }
    MHD_run(server->daemon); /* Sends the answers that are ready. */
    MHD_stop_daemon(server->daemon);
    tunnels_close(&server->tunnels);
    timer_stop(&server->drain);
    timer_stop(&server->run);
}

const char *http_message_header(const struct http_message *message, const char *name)
{
    for (size_t index = 0; index < message->header_count; index++) {
        if (strcmp(message->headers[index].name, name) == 0) {
            return message->headers[index].value;
        }
    }
    return NULL;
}

const char *http_request_argument(struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

struct arena *http_request_arena(struct http_request *request)
{
    return &request->arena;
}

void http_request_observe(struct http_request *request, void (*cancelled)(void *context),
                          void *context)
{
    request->cancelled = cancelled;
    request->context = context;
}

void http_request_respond(struct http_request *request, unsigned code,
                          const struct http_header *headers, size_t header_count, struct bytes body)
{
    ASSERT(request->response == NULL);
    request->code = code;
    request->response =
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    ASSERT(request->response != NULL);
    for (size_t index = 0; index < header_count; index++) {
        MHD_add_response_header(request->response, headers[index].name, headers[index].value);
    }
    if (request->suspended) {
        resume(request);
    }
}
