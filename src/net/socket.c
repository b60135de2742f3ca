#include "net/socket.h"

#include <netinet/in.h>

#include "base/assert.h"
#include "base/memory.h"

enum {
    MAX_LISTENER_SOCKETS = 4
};

struct listener {
    listener_callback *accepted;
    void *context;
    uv_tcp_t *sockets[MAX_LISTENER_SOCKETS];
    size_t socket_count;
};

/* One of its two requests is always under way, and that request's callback frees it. */
struct dialer {
    dialer_callback *done; /* NULL once cancelled. */
    void *context;
    uv_getaddrinfo_t lookup;
    uv_connect_t attempt;
    const struct addrinfo *untried;
    uv_tcp_t *socket; /* Of the attempt. */
};

static uv_tcp_t *socket_create(uv_loop_t *loop)
{
    uv_tcp_t *socket = NEW(uv_tcp_t);
    uv_tcp_init(loop, socket);
    return socket;
}

uv_tcp_t *socket_adopt(struct event_loop *loop, int descriptor)
{
    uv_tcp_t *socket = socket_create(event_loop_uv(loop));
    int error = uv_tcp_open(socket, descriptor);
    ASSERT(error == 0);
    return socket;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void socket_close(uv_tcp_t *socket)
{
    socket->data = NULL;
    uv_close((uv_handle_t *)socket, free_handle);
}

/* Blocks if `done` is NULL. */
static int resolve(struct event_loop *loop, const struct address *address, uv_getaddrinfo_t *lookup,
                   uv_getaddrinfo_cb done)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    return uv_getaddrinfo(event_loop_uv(loop), lookup, done, address->host, port, &hints);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    }
    uint32_t host = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
    return host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool check_loopback(const struct addrinfo *list, struct status *status)
{
    for (const struct addrinfo *entry = list; entry != NULL; entry = entry->ai_next) {
        if (!is_loopback(entry->ai_addr)) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "without TLS and credentials, Rowboat listens on loopback only. Use "
                        "127.0.0.1, [::1] or localhost; or give a configuration file a [security] "
                        "section, then run `rowboat certs` and `rowboat principal add`, as "
                        "`rowboat certs --help` shows");
        }
    }
    return true;
}

static void on_incoming(uv_stream_t *listening, int error)
{
    struct listener *listener = listening->data;
    if (error != 0) {
        return;
    }
    uv_tcp_t *socket = socket_create(listening->loop);
    if (uv_accept(listening, (uv_stream_t *)socket) != 0) {
        socket_close(socket);
        return;
    }
    listener->accepted(listener->context, socket);
}

static int listen_on(struct listener *listener, uv_loop_t *loop, const struct sockaddr *address)
{
    uv_tcp_t *socket = socket_create(loop);
    socket->data = listener;
    int error = uv_tcp_bind(socket, address, 0);
    if (error == 0) {
        error = uv_listen((uv_stream_t *)socket, SOMAXCONN, on_incoming);
    }
    if (error != 0) {
        socket_close(socket);
        return error;
    }
    listener->sockets[listener->socket_count++] = socket;
    return 0;
}

/* A hosts file may give a name the same address twice. */
static bool is_repeat(const struct addrinfo *list, const struct addrinfo *entry)
{
    struct bytes address = bytes_of(entry->ai_addr, entry->ai_addrlen);
    for (const struct addrinfo *earlier = list; earlier != entry; earlier = earlier->ai_next) {
        if (bytes_equal(bytes_of(earlier->ai_addr, earlier->ai_addrlen), address)) {
            return true;
        }
    }
    return false;
}

/* Skips addresses that this machine lacks, such as localhost's ::1 where IPv6 is off. */
static bool listen_on_all(struct listener *listener, uv_loop_t *loop, const struct addrinfo *list,
                          struct status *status)
{
    for (const struct addrinfo *entry = list;
         entry != NULL && listener->socket_count < MAX_LISTENER_SOCKETS; entry = entry->ai_next) {
        int error = is_repeat(list, entry) ? 0 : listen_on(listener, loop, entry->ai_addr);
        if (error != 0 && error != UV_EADDRNOTAVAIL && error != UV_EAFNOSUPPORT) {
            return FAIL(status, STATUS_FAILED_PRECONDITION, "%s", uv_strerror(error));
        }
    }
    return listener->socket_count > 0 ||
           FAIL(status, STATUS_FAILED_PRECONDITION, "this machine does not have that address");
}

static bool start_listening(struct listener *listener, struct event_loop *loop, const char *text,
                            bool secure, struct status *status)
{
    struct address address;
    if (!address_parse(text, &address, status)) {
        return false;
    }
    uv_getaddrinfo_t lookup;
    int error = resolve(loop, &address, &lookup, NULL);
    if (error != 0) {
        /* A name server may only be down, so a supervisor should try again. */
        return FAIL(status, STATUS_UNAVAILABLE, "%s", uv_strerror(error));
    }
    bool listening = (secure || check_loopback(lookup.addrinfo, status)) &&
                     listen_on_all(listener, event_loop_uv(loop), lookup.addrinfo, status);
    uv_freeaddrinfo(lookup.addrinfo);
    return listening;
}

bool listener_open(struct event_loop *loop, const char *address, bool secure,
                   listener_callback *accepted, void *context, struct listener **listener_out,
                   struct status *status)
{
    struct listener *listener = NEW(struct listener);
    listener->accepted = accepted;
    listener->context = context;
    if (!start_listening(listener, loop, address, secure, status)) {
        status_add_context(status, "cannot listen on %s",
                           bytes_quote(bytes_of_string(address)).text);
        listener_close(listener);
        return false;
    }
    *listener_out = listener;
    return true;
}

void listener_close(struct listener *listener)
{
    for (size_t index = 0; index < listener->socket_count; index++) {
        socket_close(listener->sockets[index]);
    }
    free(listener);
}

static void finish_dialling(struct dialer *dialer, int error)
{
    if (dialer->done != NULL) {
        dialer->done(dialer->context, dialer->socket, error);
    }
    uv_freeaddrinfo(dialer->lookup.addrinfo);
    free(dialer);
}

static void abandon_attempt(struct dialer *dialer)
{
    if (dialer->socket != NULL) {
        socket_close(dialer->socket);
        dialer->socket = NULL;
    }
}

static void on_attempted(uv_connect_t *attempt, int error);

/* `error` is what to report if no address is left. */
static void try_next_address(struct dialer *dialer, int error)
{
    while (dialer->done != NULL && dialer->untried != NULL) {
        const struct sockaddr *address = dialer->untried->ai_addr;
        dialer->untried = dialer->untried->ai_next;
        dialer->socket = socket_create(dialer->lookup.loop);
        error = uv_tcp_connect(&dialer->attempt, dialer->socket, address, on_attempted);
        if (error == 0) {
            return;
        }
        abandon_attempt(dialer);
    }
    finish_dialling(dialer, error);
}

static void on_attempted(uv_connect_t *attempt, int error)
{
    struct dialer *dialer = CONTAINER_OF(attempt, struct dialer, attempt);
    if (error == 0) {
        finish_dialling(dialer, 0);
        return;
    }
    abandon_attempt(dialer);
    try_next_address(dialer, error);
}

static void on_resolved(uv_getaddrinfo_t *lookup, int error, struct addrinfo *list)
{
    struct dialer *dialer = CONTAINER_OF(lookup, struct dialer, lookup);
    dialer->untried = list;
    try_next_address(dialer, error);
}

struct dialer *dialer_start(struct event_loop *loop, const struct address *address,
                            dialer_callback *done, void *context)
{
    struct dialer *dialer = NEW(struct dialer);
    dialer->done = done;
    dialer->context = context;
    if (resolve(loop, address, &dialer->lookup, on_resolved) != 0) {
        free(dialer);
        return NULL;
    }
    return dialer;
}

void dialer_cancel(struct dialer *dialer)
{
    dialer->done = NULL;
    if (dialer->socket == NULL) {
        uv_cancel((uv_req_t *)&dialer->lookup);
    }
    abandon_attempt(dialer);
}
