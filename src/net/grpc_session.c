/* grpc_session.c: one client's connection. Turns nghttp2's callbacks into steps of its calls. */
#include "base/assert.h"
#include "net/grpc_internal.h"

enum {
    FRAME_HEADER_SIZE = 9,
    /* A cancelled call is a stream reset, so nghttp2's own 33 a second would cut off a client that
     * merely ends its scans early. */
    RESET_BURST = 50000,
    RESETS_PER_SECOND = 25000,
    /* A client that provokes this many frames and reads none of them is cut off. */
    MAX_QUEUED_FRAMES = 32768,
};

/* NULL for a stream that was refused. */
static struct grpc_call *find_call(nghttp2_session *http2, int32_t stream_id)
{
    return nghttp2_session_get_stream_user_data(http2, stream_id);
}

static bool is_request_headers(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static bool ends_stream(const nghttp2_frame *frame)
{
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

static int on_begin_headers(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    struct grpc_session *session = context;
    int32_t stream_id = frame->hd.stream_id;
    if (!is_request_headers(frame)) {
        return 0;
    }
    /* The GOAWAY may not have left yet, but it already promises that this stream is not handled. */
    if (session->server->listener == NULL) {
        return nghttp2_submit_rst_stream(http2, NGHTTP2_FLAG_NONE, stream_id,
                                         NGHTTP2_REFUSED_STREAM);
    }
    struct grpc_call *call = grpc_call_create(session, stream_id);
    return nghttp2_session_set_stream_user_data(http2, stream_id, call);
}

static int on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    (void)flags;
    (void)context;
    struct grpc_call *call = find_call(http2, frame->hd.stream_id);
    if (call != NULL && is_request_headers(frame)) {
        grpc_request_add_header(call, bytes_of(name, name_size), bytes_of(value, value_size));
    }
    return 0;
}

static int on_data(nghttp2_session *http2, uint8_t flags, int32_t stream_id, const uint8_t *data,
                   size_t size, void *context)
{
    (void)flags;
    (void)context;
    struct grpc_call *call = find_call(http2, stream_id);
    if (call != NULL && call->state == CALL_RECEIVING) {
        grpc_request_add_data(call, bytes_of(data, size));
    }
    return 0;
}

static int on_frame_received(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    struct grpc_session *session = context;
    if (frame->hd.type == NGHTTP2_SETTINGS) {
        connection_clear_deadline(session->connection);
    }
    struct grpc_call *call = find_call(http2, frame->hd.stream_id);
    if (call == NULL) {
        return 0;
    }
    if (call->state == CALL_RECEIVING && is_request_headers(frame)) {
        grpc_request_end_headers(call);
    }
    if (call->state == CALL_RECEIVING && ends_stream(frame)) {
        grpc_request_end(call);
    }
    return 0;
}

/* After an early answer, tells the client to stop sending the request. */
static int on_frame_sent(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    (void)context;
    int32_t stream_id = frame->hd.stream_id;
    if (ends_stream(frame) && nghttp2_session_get_stream_remote_close(http2, stream_id) == 0) {
        return nghttp2_submit_rst_stream(http2, NGHTTP2_FLAG_NONE, stream_id, NGHTTP2_NO_ERROR);
    }
    return 0;
}

/* Copies a DATA frame straight from the call to the connection. */
static int send_data(nghttp2_session *http2, nghttp2_frame *frame, const uint8_t *frame_header,
                     size_t size, nghttp2_data_source *source, void *context)
{
    (void)http2;
    (void)frame;
    struct grpc_session *session = context;
    buffer_append(session->output, bytes_of(frame_header, FRAME_HEADER_SIZE));
    grpc_response_take(source->ptr, size, session->output);
    return session->output->size < HTTP2_WRITE_SIZE ? 0 : NGHTTP2_ERR_PAUSE;
}

static int on_stream_closed(nghttp2_session *http2, int32_t stream_id, uint32_t error,
                            void *context)
{
    (void)error;
    (void)context;
    struct grpc_call *call = find_call(http2, stream_id);
    if (call != NULL) {
        grpc_call_destroy(call);
    }
    return 0;
}

static nghttp2_session *create_http2(struct grpc_session *session)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    int error = nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&options);
    ASSERT(error == 0);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, send_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_option_set_no_closed_streams(options, true);
    nghttp2_option_set_stream_reset_rate_limit(options, RESET_BURST, RESETS_PER_SECOND);

    nghttp2_session *http2 = NULL;
    error = nghttp2_session_server_new2(&http2, callbacks, session, options);
    ASSERT(error == 0);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return http2;
}

static void on_received(void *context, struct bytes input)
{
    struct grpc_session *session = context;
    if (nghttp2_session_mem_recv(session->http2, input.data, input.size) < 0 ||
        nghttp2_session_get_outbound_queue_size(session->http2) > MAX_QUEUED_FRAMES) {
        grpc_session_close(session);
        return;
    }
    connection_flush_soon(session->connection);
}

bool grpc_session_has_room(const struct grpc_session *session)
{
    return session->response_memory <= session->server->limits.response_memory;
}

static void share_room(struct grpc_session *session)
{
    if (session->room_is_awaited && grpc_session_has_room(session)) {
        session->room_is_awaited = false;
        struct grpc_call *call;
        TAILQ_FOREACH (call, &session->calls, link) {
            grpc_response_review_writable(call);
        }
    }
    while (!TAILQ_EMPTY(&session->held_calls) && grpc_session_has_room(session)) {
        grpc_call_dispatch(TAILQ_FIRST(&session->held_calls));
    }
}

static enum production produce(void *context, struct buffer *output)
{
    struct grpc_session *session = context;
    session->output = output;
    enum production production = http2_produce(session->http2, output);
    session->output = NULL;
    if (production != PRODUCED_LAST) {
        share_room(session);
    }
    return production;
}

static void on_ended(void *session, const char *reason)
{
    (void)reason;
    grpc_session_close(session);
}

/* Frees what a quiet client holds: half-sent requests, and the output buffer. */
static void sweep(void *context)
{
    static const struct status stalled = {STATUS_DEADLINE_EXCEEDED, "the request stopped half way"};

    struct grpc_session *session = context;
    struct grpc_call *call;
    TAILQ_FOREACH (call, &session->calls, link) {
        if (call->state == CALL_RECEIVING && call->quiet) {
            grpc_call_abort(call, &stalled);
        }
        call->quiet = true;
    }
    connection_trim(session->connection);
    timer_start(&session->sweep, session->server->limits.stall_micros);
}

void grpc_session_open(struct grpc_server *server, uv_tcp_t *socket)
{
    static const struct connection_observer observer = {on_received, produce, on_ended};

    struct grpc_session *session = NEW(struct grpc_session);
    session->server = server;
    TAILQ_INIT(&session->calls);
    TAILQ_INIT(&session->held_calls);
    TAILQ_INSERT_TAIL(&server->sessions, session, link);
    server->session_count++;

    session->http2 = create_http2(session);
    http2_send_settings(session->http2, server->limits.streams, server->limits.header_size);
    session->connection = connection_accept(server->loop, socket, &observer, session);
    if (server->tls != NULL) {
        connection_secure(session->connection, tls_session_accept(server->tls, TLS_FOR_GRPC));
    }
    connection_set_deadline(session->connection, server->limits.stall_micros);
    timer_init(&session->sweep, event_loop_runtime(server->loop), sweep, session);
    timer_start(&session->sweep, server->limits.stall_micros);
}

void grpc_session_drain(struct grpc_session *session)
{
    int32_t last_stream_id = nghttp2_session_get_last_proc_stream_id(session->http2);
    nghttp2_submit_goaway(session->http2, NGHTTP2_FLAG_NONE, last_stream_id, NGHTTP2_NO_ERROR, NULL,
                          0);
    connection_flush_soon(session->connection);
}

void grpc_session_close(struct grpc_session *session)
{
    /* The calls go first, because cancelling one may finish another. */
    while (!TAILQ_EMPTY(&session->calls)) {
        grpc_call_destroy(TAILQ_FIRST(&session->calls));
    }
    nghttp2_session_del(session->http2);
    connection_close(session->connection);
    timer_stop(&session->sweep);

    struct grpc_server *server = session->server;
    TAILQ_REMOVE(&server->sessions, session, link);
    server->session_count--;
    free(session);
    grpc_server_note_session_closed(server);
}
