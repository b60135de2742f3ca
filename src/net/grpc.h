/* grpc.h: a gRPC server for calls with one request and any number of responses. */
#ifndef ROWBOAT_NET_GRPC_H
#define ROWBOAT_NET_GRPC_H

#include "base/arena.h"
#include "base/buffer.h"
#include "net/event_loop.h"
#include "net/tls.h"

#define GRPC_MAX_REQUEST_SIZE (256 * MIB)

struct grpc_server;
struct grpc_call;

struct grpc_method {
    const char *path;        /* "/package.Service/Method" */
    size_t max_request_size; /* A larger request is refused as soon as its length is known. */
    /* Runs once the request has arrived. `request` is decompressed, and lasts as long as the call.
     * The handler must finish the call, now or later, unless it is cancelled first. */
    void (*handle)(struct grpc_call *call, struct bytes request, void *context,
                   const struct grpc_method *method);
};

/* For a call that outlasts its handler. Neither runs from inside a grpc_call function. */
struct grpc_call_observer {
    /* The client left, the deadline passed or the server is closing. Stop the work and forget the
     * call, which is gone once this returns. */
    void (*cancelled)(void *context);
    /* Answers grpc_call_await_writable(). */
    void (*writable)(void *context);
};

struct grpc_limits {
    size_t connections;     /* One more is closed at once. */
    uint32_t streams;       /* Of each connection. Clients queue further calls themselves. */
    uint32_t header_size;   /* Of each request, counted as HTTP/2 counts it. */
    size_t request_memory;  /* Of all calls together. Beyond it they answer UNAVAILABLE. */
    size_t response_memory; /* Unsent on one connection. Beyond it, its new calls wait. */
    int64_t stall_micros;   /* How long a greeting or a request may stop half way. */
};

extern const struct grpc_limits GRPC_DEFAULT_LIMITS;

/* Without `tls`, the address must be on loopback. */
bool grpc_server_open(struct event_loop *loop, const char *listen_address, struct tls *tls,
                      const struct grpc_limits *limits, struct grpc_server **server_out,
                      struct status *status);

/* Borrows `method` for the server's life. Other paths answer UNIMPLEMENTED. */
void grpc_server_add_method(struct grpc_server *server, const struct grpc_method *method,
                            void *context);

/* Judges a call by its headers, so that a stranger's request takes no memory. `context` is the
 * method's. */
typedef bool grpc_gate(const struct grpc_call *call, void *context,
                       const struct grpc_method *method, struct status *status);
void grpc_server_set_gate(struct grpc_server *server, grpc_gate *gate);

/* Refuses new connections and calls, and runs `drained` once the calls under way have ended. */
void grpc_server_drain(struct grpc_server *server, void (*drained)(void *context), void *context);

/* Cancels what is left and frees the server. Not from a handler or an observer. */
void grpc_server_close(struct grpc_server *server);

/* Freed with the call. */
struct arena *grpc_call_arena(struct grpc_call *call);

/* A request header by its lower-case name; empty if absent. Only "authorization",
 * "bigtable-features" and "user-agent" are kept. */
struct bytes grpc_call_header(const struct grpc_call *call, const char *name);

void grpc_call_observe(struct grpc_call *call, const struct grpc_call_observer *observer,
                       void *context);

/* Starts a response message. Append its bytes to the buffer, leaving what is already there, and
 * call grpc_call_end_message() before returning to the loop. */
struct buffer *grpc_call_begin_message(struct grpc_call *call);
void grpc_call_end_message(struct grpc_call *call);

/* False if the call has sent nothing yet, and its client has too much left to take from others.
 * A handler that has waited asks this before it makes a large response. */
bool grpc_call_has_room(const struct grpc_call *call);

/* Asks for one `writable`, in a later turn, once the call has room and the client has taken most of
 * what was sent. A stream that waits for this between messages holds bounded memory and lets others
 * run. */
void grpc_call_await_writable(struct grpc_call *call);

/* Ends the call after its messages; a NULL status means OK. Response headers are always sent
 * before OK trailers, because Node's client waits for them. The call may not be used again. */
void grpc_call_finish(struct grpc_call *call, const struct status *status);

/* The same, with a serialised google.rpc.Status for grpc-status-details-bin. */
void grpc_call_finish_with_details(struct grpc_call *call, const struct status *status,
                                   struct bytes details);

#endif
