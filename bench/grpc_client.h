/* grpc_client.h: a lean gRPC client on the event loop, for the load generator and for tests. */
#ifndef ROWBOAT_BENCH_GRPC_CLIENT_H
#define ROWBOAT_BENCH_GRPC_CLIENT_H

#include "base/bytes.h"
#include "net/event_loop.h"

struct grpc_client; /* One connection. It does not reconnect. */
struct grpc_client_call;

/* Both run on the loop, never from inside a grpc_client function, and may start and cancel calls.
 * Neither may close the client. */
struct grpc_client_observer {
    /* May be NULL. `message` is borrowed for the call. */
    void (*message)(void *context, struct bytes message);
    /* Runs once, last; the call is gone when it returns. The code is STATUS_OK on success, and
     * STATUS_UNAVAILABLE if the connection could not be made or broke. `details` is the decoded
     * grpc-status-details-bin, or empty. */
    void (*finished)(void *context, const struct status *status, struct bytes details);
};

struct grpc_client_request {
    const char *path;        /* "/package.Service/Method". Must outlive the client. */
    struct bytes message;    /* Copied. */
    int64_t timeout_micros;  /* Sent as grpc-timeout, for the server to enforce. 0 for none. */
    const char *header_name; /* One more header, in lower case, or NULL. Both are copied. */
    const char *header_value;
};

/* Starts to connect to host:port. Calls may be started at once. If the address is bad or nobody
 * listens, the calls say so. */
struct grpc_client *grpc_client_open(struct event_loop *loop, const char *address);

/* Drops the calls under way, with no further callbacks, and frees the client. */
void grpc_client_close(struct grpc_client *client);

/* Whether the connection has failed, so that every further call will too. */
bool grpc_client_is_broken(const struct grpc_client *client);

/* Borrows `observer` until the call has finished. */
struct grpc_client_call *grpc_client_start(struct grpc_client *client,
                                           const struct grpc_client_request *request,
                                           const struct grpc_client_observer *observer,
                                           void *context);

/* Resets the stream, with no further callbacks. The call may not be used again. */
void grpc_client_cancel(struct grpc_client_call *call);

/* Stops or resumes reading from the socket, to play a client that is stuck. */
void grpc_client_pause(struct grpc_client *client, bool paused);

#endif
