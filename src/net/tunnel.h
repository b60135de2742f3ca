/* tunnel.h: TLS for a library that insists on a socket of its own. The library gets one end of a
 * socket pair, and the tunnel copies between the other end and the client. */
#ifndef ROWBOAT_NET_TUNNEL_H
#define ROWBOAT_NET_TUNNEL_H

#include "base/containers.h"
#include "net/connection.h"

/* The owner sets the first four fields and calls tunnels_init(). */
struct tunnels {
    struct event_loop *loop;
    struct tls *tls;
    void (*emptied)(void *context); /* The last tunnel has closed. */
    void *context;
    TAILQ_HEAD(, tunnel) open;
};

void tunnels_init(struct tunnels *tunnels);

/* Takes over a listener's socket. Returns the library's descriptor, or -1 if none is left. */
int tunnels_add(struct tunnels *tunnels, uv_tcp_t *socket);

/* Tells the library that every client has stopped sending. Each tunnel closes once the library has
 * closed its end and what it wrote has gone. */
void tunnels_finish(struct tunnels *tunnels);

void tunnels_close(struct tunnels *tunnels);

#endif
