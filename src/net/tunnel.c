/* tunnel.c: each side stops reading while the other has a backlog, which bounds the memory. */
#include "net/tunnel.h"

#include "base/memory.h"

#define PATIENCE (30 * SECOND) /* For a client's first bytes, and for it to take the last. */
#define MAX_BACKLOG (256 * KIB)

struct tunnel {
    struct tunnels *owner;
    TAILQ_ENTRY(tunnel) link;
    struct connection *client;
    struct connection *library; /* NULL once the library has closed its end. */
    int descriptor;             /* That of `library`. */
    bool finishing;
};

static void close_tunnel(struct tunnels *tunnels, struct tunnel *tunnel)
{
    connection_close(tunnel->client);
    if (tunnel->library != NULL) {
        connection_close(tunnel->library);
    }
    TAILQ_REMOVE(&tunnels->open, tunnel, link);
    free(tunnel);
}

static void forward(struct connection *from, struct connection *to, struct bytes input)
{
    buffer_append(connection_output(to), input);
    if (connection_backlog(to) > MAX_BACKLOG) {
        connection_pause_reading(from, true);
    }
}

static void on_client_received(void *context, struct bytes input)
{
    struct tunnel *tunnel = context;
    if (!tunnel->finishing) {
        connection_clear_deadline(tunnel->client);
        forward(tunnel->client, tunnel->library, input);
    }
}

static enum production on_client_writable(void *context, struct buffer *output)
{
    (void)output;
    struct tunnel *tunnel = context;
    if (tunnel->library == NULL) {
        return PRODUCED_LAST;
    }
    connection_pause_reading(tunnel->library, false);
    return PRODUCED_ALL;
}

static void on_client_ended(void *context, const char *reason)
{
    (void)reason;
    struct tunnel *tunnel = context;
    struct tunnels *tunnels = tunnel->owner;
    close_tunnel(tunnels, tunnel);
    if (TAILQ_EMPTY(&tunnels->open)) {
        tunnels->emptied(tunnels->context);
    }
}

static void on_library_received(void *context, struct bytes input)
{
    struct tunnel *tunnel = context;
    forward(tunnel->library, tunnel->client, input);
}

static enum production on_library_writable(void *context, struct buffer *output)
{
    (void)output;
    struct tunnel *tunnel = context;
    connection_pause_reading(tunnel->client, false);
    return PRODUCED_ALL;
}

static void on_library_ended(void *context, const char *reason)
{
    (void)reason;
    struct tunnel *tunnel = context;
    connection_close(tunnel->library);
    tunnel->library = NULL;
    tunnel->finishing = true;
    connection_set_deadline(tunnel->client, PATIENCE);
    connection_flush_soon(tunnel->client);
}

void tunnels_init(struct tunnels *tunnels)
{
    TAILQ_INIT(&tunnels->open);
}

int tunnels_add(struct tunnels *tunnels, uv_tcp_t *socket)
{
    static const struct connection_observer client = {on_client_received, on_client_writable,
                                                      on_client_ended};
    static const struct connection_observer library = {on_library_received, on_library_writable,
                                                       on_library_ended};
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0) {
        socket_close(socket);
        return -1;
    }
    struct event_loop *loop = tunnels->loop;
    struct tunnel *tunnel = NEW(struct tunnel);
    tunnel->owner = tunnels;
    tunnel->descriptor = pair[0];
    tunnel->library = connection_accept(loop, socket_adopt(loop, pair[0]), &library, tunnel);
    tunnel->client = connection_accept(loop, socket, &client, tunnel);
    connection_secure(tunnel->client, tls_session_accept(tunnels->tls, TLS_FOR_HTTP));
    connection_set_deadline(tunnel->client, PATIENCE);
    TAILQ_INSERT_TAIL(&tunnels->open, tunnel, link);
    return pair[1];
}

void tunnels_finish(struct tunnels *tunnels)
{
    struct tunnel *tunnel;
    TAILQ_FOREACH (tunnel, &tunnels->open, link) {
        if (!tunnel->finishing) {
            tunnel->finishing = true;
            shutdown(tunnel->descriptor, SHUT_WR);
        }
    }
}

void tunnels_close(struct tunnels *tunnels)
{
    struct tunnel *tunnel;
    struct tunnel *next;
    TAILQ_FOREACH_SAFE (tunnel, &tunnels->open, link, next) {
        close_tunnel(tunnels, tunnel);
    }
}
