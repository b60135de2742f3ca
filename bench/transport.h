/* transport.h: how a driver's requests reach a server. Calls behave as in grpc_client.h. */
#ifndef ROWBOAT_BENCH_TRANSPORT_H
#define ROWBOAT_BENCH_TRANSPORT_H

#include "bench/grpc_client.h"

struct transport {
    bool is_multiplexed; /* Otherwise a connection takes one call at a time. */
    void *(*open)(struct event_loop *loop, const char *address);
    void (*close)(void *connection);
    bool (*is_broken)(const void *connection);
    void (*start)(void *connection, const struct grpc_client_request *request,
                  const struct grpc_client_observer *observer, void *context);
};

extern const struct transport GRPC_TRANSPORT;
extern const struct transport TABLESTORE_TRANSPORT;

#endif
