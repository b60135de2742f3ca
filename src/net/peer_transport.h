/* peer_transport.h: network.h over TCP. */
#ifndef ROWBOAT_NET_PEER_TRANSPORT_H
#define ROWBOAT_NET_PEER_TRANSPORT_H

#include "net/event_loop.h"
#include "net/network.h"
#include "net/tls.h"

struct peer_transport;

struct peer_transport_options {
    const char *listen_address; /* NULL for a node without peers. */
    uint64_t deployment_id;     /* Connections from other deployments are refused. */
    uint32_t node_id;
    struct tls *tls; /* Without it, the address must be on loopback. */
    /* With TLS: the name that a node's certificate must bear. It is asked for each new connection,
     * because nodes come and go. NULL is for a node that this one has not heard of yet, which may
     * dial in with any of the authority's certificates to bring the news. */
    const char *(*name_of)(void *context, uint32_t node_id);
    void *context;
};

bool peer_transport_open(struct event_loop *loop, const struct peer_transport_options *options,
                         struct peer_transport **transport_out, struct status *status);
void peer_transport_close(struct peer_transport *transport);

/* Lives as long as the transport. */
struct network *peer_transport_network(struct peer_transport *transport);

#endif
