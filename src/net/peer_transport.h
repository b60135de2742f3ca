/* peer_transport.h: network.h over TCP. */
#ifndef ROWBOAT_NET_PEER_TRANSPORT_H
#define ROWBOAT_NET_PEER_TRANSPORT_H

#include "net/event_loop.h"
#include "net/network.h"

struct peer_transport;

struct peer_transport_options {
    const char *listen_address; /* NULL for a node without peers. */
    uint64_t deployment_id;     /* Connections from other deployments are refused. */
    uint32_t node_id;
};

bool peer_transport_open(struct event_loop *loop, const struct peer_transport_options *options,
                         struct peer_transport **transport_out, struct status *status);
void peer_transport_close(struct peer_transport *transport);

/* Lives as long as the transport. */
struct network *peer_transport_network(struct peer_transport *transport);

#endif
