/* grpc_internal.h: what the gRPC server's files share.
 *
 * A server has sessions, one for each connection, and a session has calls, one for each stream. A
 * call lives exactly as long as its stream, which may be longer than its handler knows of it. */
#ifndef ROWBOAT_NET_GRPC_INTERNAL_H
#define ROWBOAT_NET_GRPC_INTERNAL_H

#include "net/grpc.h"
#include "net/grpc_wire.h"
#include "net/http2.h"

enum {
    GRPC_KEPT_HEADER_COUNT = 3
};

TAILQ_HEAD(grpc_call_list, grpc_call);

struct grpc_route {
    struct bytes path;
    const struct grpc_method *method;
    void *context;
    struct method_meter *meter;
};

struct grpc_server {
    struct event_loop *loop;
    struct listener *listener; /* NULL once the server drains. */
    struct tls *tls;
    grpc_gate *gate;
    struct grpc_limits limits;
    struct grpc_route *routes;
    size_t route_count;
    size_t route_capacity;
    struct method_meter *unrouted_meter;

    TAILQ_HEAD(, grpc_session) sessions;
    size_t session_count;
    size_t request_memory;
    struct grpc_call_list spare_calls; /* Ended calls, kept with their buffers for reuse. */
    size_t spare_call_count;
    struct grpc_call_list inflating_calls;
    struct timer inflate;
    struct timer drained;
};

struct grpc_session {
    struct grpc_server *server;
    TAILQ_ENTRY(grpc_session) link;
    struct connection *connection;
    nghttp2_session *http2;
    struct buffer *output; /* The connection's, while nghttp2 writes. */
    struct grpc_call_list calls;
    struct grpc_call_list held_calls; /* Those in CALL_HELD, oldest first. */
    size_t response_memory;
    bool room_is_awaited; /* By a call that has reached its handler. */
    struct timer sweep;
};

enum grpc_call_state {
    CALL_RECEIVING,
    CALL_INFLATING, /* The request is whole, and waits for its turns to be decompressed. */
    CALL_HELD,      /* The request is whole, but the client has too many responses left to take. */
    CALL_HANDLING,  /* The handler owes an answer. */
    CALL_FINISHED,  /* What is left of the response is on its way. */
};

/* What the request headers said. */
struct grpc_headers {
    size_t size;
    bool is_post;
    bool is_grpc;
    struct grpc_route route;
    const struct status *refusal; /* The first fault in them. */
    struct bytes kept[GRPC_KEPT_HEADER_COUNT];
};

struct grpc_response {
    struct buffer messages;
    size_t sent;  /* Offset up to which nghttp2 has taken `messages`. */
    size_t ended; /* Offset after the last whole message. */
    bool started; /* The response headers have been submitted. */
    bool awaits_writable;
    const nghttp2_nv *trailers; /* Set while they wait for the messages to leave. */
    size_t trailer_count;
};

struct grpc_call {
    struct grpc_session *session;
    TAILQ_ENTRY(grpc_call) link;
    TAILQ_ENTRY(grpc_call) queue_link; /* While it is inflating or held. */
    int32_t stream_id;
    enum grpc_call_state state;
    struct arena arena;
    size_t memory; /* This call's share of the server's request_memory. */
    bool quiet;    /* Nothing has arrived since the last sweep. */
    int64_t started_at;
    struct method_meter *meter; /* NULL once the call has been counted. */

    struct grpc_headers headers;
    struct grpc_decoder request;
    struct grpc_response response;
    const struct grpc_call_observer *observer;
    void *context;
    struct timer deadline;
    struct timer writable;
};

/* grpc_server.c */
const struct grpc_route *grpc_server_find_route(const struct grpc_server *server,
                                                struct bytes path);
void grpc_server_note_session_closed(struct grpc_server *server);

/* grpc_session.c */
void grpc_session_open(struct grpc_server *server, uv_tcp_t *socket);
bool grpc_session_has_room(const struct grpc_session *session); /* For more responses. */
void grpc_session_drain(struct grpc_session *session);
void grpc_session_close(struct grpc_session *session);

/* grpc_call.c. Destroying or aborting a call cancels its handler's work. */
struct grpc_call *grpc_call_create(struct grpc_session *session, int32_t stream_id);
void grpc_call_destroy(struct grpc_call *call);
void grpc_call_free_spares(struct grpc_server *server);
void grpc_call_abort(struct grpc_call *call, const struct status *status);
void grpc_call_dispatch(struct grpc_call *call);
void grpc_call_set_state(struct grpc_call *call, enum grpc_call_state state);
void grpc_call_count(struct grpc_call *call, enum status_code code); /* The first code counts. */

/* grpc_request.c. The parts of a request, in order. */
void grpc_request_add_header(struct grpc_call *call, struct bytes name, struct bytes value);
void grpc_request_end_headers(struct grpc_call *call);
void grpc_request_add_data(struct grpc_call *call, struct bytes data);
void grpc_request_end(struct grpc_call *call);
void grpc_request_inflate_some(void *context); /* The server's timer. */

/* grpc_response.c */
size_t grpc_response_unsent(const struct grpc_call *call);
void grpc_response_take(struct grpc_call *call, size_t size, struct buffer *output);
void grpc_response_review_writable(struct grpc_call *call);
void grpc_response_refuse_protocol(struct grpc_call *call);

#endif
