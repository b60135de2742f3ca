/* grpc_response.c: sends a call's headers, messages and trailers, as flow control allows. */
#include "base/assert.h"
#include "net/grpc_internal.h"

/* A stream may produce again once no more than this is unsent. */
#define WRITABLE_BELOW (32 * KIB)

enum {
    MAX_FAILURE_HEADERS = 6
};

static const nghttp2_nv RESPONSE_HEADERS[] = {
    HTTP2_LITERAL(":status", "200"),
    HTTP2_LITERAL("content-type", "application/grpc"),
    HTTP2_LITERAL("grpc-accept-encoding", "gzip"),
};

size_t grpc_response_unsent(const struct grpc_call *call)
{
    return call->response.ended - call->response.sent;
}

/* Tells nghttp2 the size of the next DATA frame, which grpc_response_take() then fills. */
static ssize_t offer_data(nghttp2_session *http2, int32_t stream_id, uint8_t *frame, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)http2;
    (void)stream_id;
    (void)frame;
    (void)context;
    size_t unsent = grpc_response_unsent(source->ptr);
    if (unsent == 0) {
        return NGHTTP2_ERR_DEFERRED;
    }
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    return (ssize_t)MIN(unsent, room);
}

static void start_response(struct grpc_call *call)
{
    const nghttp2_data_provider messages = {.source.ptr = call, .read_callback = offer_data};
    nghttp2_submit_response(call->session->http2, call->stream_id, RESPONSE_HEADERS,
                            COUNT_OF(RESPONSE_HEADERS), &messages);
    call->response.started = true;
}

/* A stream that has begun always goes on, so a client can drain its streams one at a time. */
bool grpc_call_has_room(const struct grpc_call *call)
{
    return call->response.started || grpc_session_has_room(call->session);
}

void grpc_response_review_writable(struct grpc_call *call)
{
    if (!call->response.awaits_writable || grpc_response_unsent(call) > WRITABLE_BELOW) {
        return;
    }
    if (grpc_call_has_room(call)) {
        call->response.awaits_writable = false;
        timer_start(&call->writable, 0);
    } else {
        call->session->room_is_awaited = true;
    }
}

/* Does whatever was waiting for the messages to leave. */
static void follow_messages(struct grpc_call *call)
{
    struct grpc_response *response = &call->response;
    if (response->trailers != NULL && grpc_response_unsent(call) == 0) {
        nghttp2_submit_trailer(call->session->http2, call->stream_id, response->trailers,
                               response->trailer_count);
        response->trailers = NULL;
    }
    grpc_response_review_writable(call);
}

void grpc_response_take(struct grpc_call *call, size_t size, struct buffer *output)
{
    struct grpc_response *response = &call->response;
    buffer_append(output, bytes_of(response->messages.data + response->sent, size));
    response->sent += size;
    call->session->response_memory -= size;
    follow_messages(call);
}

struct buffer *grpc_call_begin_message(struct grpc_call *call)
{
    ASSERT(call->state == CALL_HANDLING);
    struct grpc_response *response = &call->response;
    struct buffer *messages = &response->messages;

    /* Moving no more than has been sent keeps the cost linear. */
    size_t unsent = grpc_response_unsent(call);
    if (response->sent > unsent) {
        memmove(messages->data, messages->data + response->sent, unsent);
        response->sent = 0;
        response->ended = unsent;
    }
    messages->size = response->ended;
    buffer_reserve(messages, GRPC_PREFIX_SIZE);
    messages->size += GRPC_PREFIX_SIZE;
    return messages;
}

void grpc_call_end_message(struct grpc_call *call)
{
    struct grpc_session *session = call->session;
    struct grpc_response *response = &call->response;
    size_t size = response->messages.size - response->ended;
    ASSERT(size >= GRPC_PREFIX_SIZE);
    grpc_write_prefix(response->messages.data + response->ended, size - GRPC_PREFIX_SIZE);
    response->ended += size;
    session->response_memory += size;

    if (response->started) {
        nghttp2_session_resume_data(session->http2, call->stream_id);
    } else {
        start_response(call);
    }
    connection_flush_soon(session->connection);
}

void grpc_call_await_writable(struct grpc_call *call)
{
    ASSERT(call->state == CALL_HANDLING && call->observer != NULL);
    call->response.awaits_writable = true;
    follow_messages(call);
}

static void mark_finished(struct grpc_call *call)
{
    grpc_call_set_state(call, CALL_FINISHED);
    connection_flush_soon(call->session->connection);
}

/* `trailers` must live as long as the call. */
static void finish_with_trailers(struct grpc_call *call, const nghttp2_nv *trailers, size_t count)
{
    if (!call->response.started) {
        start_response(call);
    }
    call->response.trailers = trailers;
    call->response.trailer_count = count;
    mark_finished(call);
    follow_messages(call);
}

static void finish_in_one_frame(struct grpc_call *call, const nghttp2_nv *headers, size_t count)
{
    nghttp2_submit_response(call->session->http2, call->stream_id, headers, count, NULL);
    mark_finished(call);
}

/* A failure before any message is sent as trailers alone, which lets the client retry the call. */
static void fail(struct grpc_call *call, const struct status *status, struct bytes details)
{
    struct arena *arena = &call->arena;
    nghttp2_nv *headers = ARENA_ARRAY(arena, nghttp2_nv, MAX_FAILURE_HEADERS);
    size_t count = call->response.started ? 0 : COUNT_OF(RESPONSE_HEADERS);
    memcpy(headers, RESPONSE_HEADERS, count * sizeof *headers);
    headers[count++] = http2_header("grpc-status", arena_format(arena, "%d", status->code));
    headers[count++] = http2_header("grpc-message", grpc_percent_encode(status->message, arena));
    if (details.size > 0) {
        headers[count++] =
            http2_header("grpc-status-details-bin", grpc_base64_encode(details, arena));
    }
    if (call->response.started) {
        finish_with_trailers(call, headers, count);
    } else {
        finish_in_one_frame(call, headers, count);
    }
}

void grpc_call_finish_with_details(struct grpc_call *call, const struct status *status,
                                   struct bytes details)
{
    static const nghttp2_nv ok[] = {HTTP2_LITERAL("grpc-status", "0")};

    enum status_code code = status == NULL ? STATUS_OK : status->code;
    grpc_call_count(call, code);
    if (code == STATUS_OK) {
        finish_with_trailers(call, ok, COUNT_OF(ok));
    } else {
        fail(call, status, details);
    }
}

void grpc_call_finish(struct grpc_call *call, const struct status *status)
{
    grpc_call_finish_with_details(call, status, BYTES_EMPTY);
}

/* An HTTP error, so that a client that knows nothing of gRPC does not see a success. */
void grpc_response_refuse_protocol(struct grpc_call *call)
{
    static const nghttp2_nv headers[] = {
        HTTP2_LITERAL(":status", "415"),
        HTTP2_LITERAL("grpc-status", "3"),
        HTTP2_LITERAL("grpc-message", "this port serves only gRPC: POST application/grpc"),
    };
    grpc_call_count(call, STATUS_INVALID_ARGUMENT);
    finish_in_one_frame(call, headers, COUNT_OF(headers));
}
