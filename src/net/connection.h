/* connection.h: a stream of bytes, written once a turn. gRPC and the peers' protocol both run on
 * it, and neither touches a socket. */
#ifndef ROWBOAT_NET_CONNECTION_H
#define ROWBOAT_NET_CONNECTION_H

#include "base/buffer.h"
#include "net/socket.h"
#include "net/tls.h"

struct connection;

enum production {
    PRODUCED_ALL,
    PRODUCED_SOME, /* Ask again once this has been written. */
    PRODUCED_LAST, /* End the connection once this has been written. */
};

/* None of these runs from inside a connection function. */
struct connection_observer {
    /* `input` is borrowed for the call. May close the connection. */
    void (*received)(void *context, struct bytes input);
    /* Answers connection_flush_soon() when the socket can take more, so that a protocol need hold
     * no more than one write in `output`. May be NULL. May not close the connection. */
    enum production (*produce)(void *context, struct buffer *output);
    /* The connection broke, ended or could not be made. Must close it. */
    void (*ended)(void *context, const char *reason);
};

/* Takes over a listener's socket. */
struct connection *connection_accept(struct event_loop *loop, uv_tcp_t *socket,
                                     const struct connection_observer *observer, void *context);

/* Output waits until the connection is made. If `patience_micros` is not 0, the connection ends
 * when the other machine leaves bytes unacknowledged for that long. */
struct connection *connection_dial(struct event_loop *loop, const struct address *address,
                                   int64_t patience_micros,
                                   const struct connection_observer *observer, void *context);

/* Takes over the session, and runs everything through it. Call it in the turn that made the
 * connection. Output waits until the handshake is over. */
void connection_secure(struct connection *connection, struct tls_session *session);

/* Whether the other end has shown that node's certificate. */
bool connection_is_with(const struct connection *connection, const char *node_name);

/* Drops unwritten output and frees the connection, with no further callbacks. */
void connection_close(struct connection *connection);

/* Asks for one write at the end of this turn, or as soon after as the socket allows. */
void connection_flush_soon(struct connection *connection);

/* The same, and returns the buffer to append to. */
struct buffer *connection_output(struct connection *connection);

/* Bytes of output that the kernel has not taken yet. */
size_t connection_backlog(const struct connection *connection);

/* Gives back the memory of an empty output buffer. */
void connection_trim(struct connection *connection);

/* Ends the connection after `delay_micros`, unless the deadline is cleared first. */
void connection_set_deadline(struct connection *connection, int64_t delay_micros);
void connection_clear_deadline(struct connection *connection);

void connection_pause_reading(struct connection *connection, bool paused);

#endif
