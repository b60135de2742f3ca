#include "bench/grpc_client.h"

#include <ctype.h>
#include <inttypes.h>
#include <openssl/evp.h>

#include "base/assert.h"
#include "net/grpc_wire.h"
#include "net/http2.h"

#define MAX_RESPONSE_SIZE (512 * MIB)
#define MAX_HEADER_SIZE (64 * KIB)
#define MAX_TIMEOUT_COUNT 99999999 /* Eight digits. */

struct grpc_client_call {
    struct grpc_client *client;
    TAILQ_ENTRY(grpc_client_call) link;
    const struct grpc_client_observer *observer; /* NULL once cancelled. */
    void *context;
    int32_t stream_id;

    struct grpc_decoder response;
    bool has_status;
    struct status status;
    struct buffer details;

    struct bytes unsent; /* Of `request`. */
    uint8_t request[];
};

TAILQ_HEAD(call_list, grpc_client_call);

struct grpc_client {
    char *authority;
    struct connection *connection; /* NULL once it has ended, and so is `http2`. */
    nghttp2_session *http2;
    struct call_list calls;
    struct status failure; /* Why it ended. */
    struct timer fail_calls;
};

static void free_call(struct grpc_client_call *call)
{
    grpc_decoder_reset(&call->response);
    buffer_free(&call->response.message);
    buffer_free(&call->details);
    free(call);
}

static void finish(struct call_list *list, struct grpc_client_call *call,
                   const struct status *fallback)
{
    TAILQ_REMOVE(list, call, link);
    if (call->observer != NULL) {
        call->observer->finished(call->context, call->has_status ? &call->status : fallback,
                                 buffer_bytes(&call->details));
    }
    free_call(call);
}

/* Calls that the observers start meanwhile fail in a later turn. */
static void fail_calls(void *context)
{
    struct grpc_client *client = context;
    struct call_list failed = TAILQ_HEAD_INITIALIZER(failed);
    TAILQ_CONCAT(&failed, &client->calls, link);
    struct grpc_client_call *call;
    struct grpc_client_call *next;
    TAILQ_FOREACH_SAFE (call, &failed, link, next) {
        finish(&failed, call, &client->failure);
    }
}

static void reset_stream(struct grpc_client_call *call)
{
    struct grpc_client *client = call->client;
    if (client->connection != NULL) {
        nghttp2_submit_rst_stream(client->http2, NGHTTP2_FLAG_NONE, call->stream_id,
                                  NGHTTP2_CANCEL);
        connection_flush_soon(client->connection);
    }
}

/* `text` ends in a NUL, as nghttp2's values do. */
static void percent_decode(const char *text, struct status *status)
{
    size_t length = 0;
    while (*text != '\0' && length < sizeof status->message - 1) {
        if (text[0] == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2])) {
            const char digits[] = {text[1], text[2], '\0'};
            status->message[length++] = (char)strtol(digits, NULL, 16);
            text += 3;
        } else {
            status->message[length++] = *text++;
        }
    }
    status->message[length] = '\0';
}

/* gRPC's padding is optional, and OpenSSL's is not. */
static void base64_decode(const char *text, struct buffer *decoded)
{
    size_t length = strcspn(text, "=");
    char *padded = memory_format("%.*s===", (int)length, text);
    size_t padded_length = roundup(length, 4);
    decoded->size = 0;
    uint8_t *room = buffer_reserve(decoded, padded_length);
    if (EVP_DecodeBlock(room, (const uint8_t *)padded, (int)padded_length) >= 0) {
        decoded->size = length * 3 / 4;
    }
    free(padded);
}

static int on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name_data,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    (void)value_size;
    (void)flags;
    (void)context;
    struct grpc_client_call *call =
        nghttp2_session_get_stream_user_data(http2, frame->hd.stream_id);
    struct bytes name = bytes_of(name_data, name_size);
    if (call == NULL) {
        return 0;
    }
    if (http2_text_is(name, "grpc-status")) {
        call->status.code = (enum status_code)strtol((const char *)value, NULL, 10);
        call->has_status = true;
    } else if (http2_text_is(name, "grpc-message")) {
        percent_decode((const char *)value, &call->status);
    } else if (http2_text_is(name, "grpc-status-details-bin")) {
        base64_decode((const char *)value, &call->details);
    }
    return 0;
}

static int on_data(nghttp2_session *http2, uint8_t flags, int32_t stream_id, const uint8_t *data,
                   size_t size, void *context)
{
    (void)flags;
    (void)context;
    struct grpc_client_call *call = nghttp2_session_get_stream_user_data(http2, stream_id);
    struct bytes input = bytes_of(data, size);
    while (call != NULL && call->observer != NULL && !call->has_status && input.size > 0) {
        if (!grpc_decoder_feed(&call->response, &input, &call->status)) {
            call->has_status = true;
            reset_stream(call);
        } else if (grpc_decoder_has_message(&call->response)) {
            if (call->observer->message != NULL) {
                call->observer->message(call->context, buffer_bytes(&call->response.message));
            }
            grpc_decoder_reset(&call->response);
        }
    }
    return 0;
}

static int on_stream_closed(nghttp2_session *http2, int32_t stream_id, uint32_t error,
                            void *context)
{
    static const struct status refused = {STATUS_UNAVAILABLE, "the server refused the stream"};
    static const struct status cancelled = {STATUS_CANCELLED, "the server cancelled the stream"};
    static const struct status broken = {STATUS_INTERNAL, "the stream ended without a status"};

    struct grpc_client *client = context;
    struct grpc_client_call *call = nghttp2_session_get_stream_user_data(http2, stream_id);
    const struct status *fallback = error == NGHTTP2_CANCEL ? &cancelled : &broken;
    if (call != NULL) {
        finish(&client->calls, call, error == NGHTTP2_REFUSED_STREAM ? &refused : fallback);
    }
    return 0;
}

static ssize_t read_request(nghttp2_session *http2, int32_t stream_id, uint8_t *frame, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)http2;
    (void)stream_id;
    (void)context;
    struct grpc_client_call *call = source->ptr;
    size_t size = MIN(room, call->unsent.size);
    memcpy(frame, call->unsent.data, size);
    call->unsent = bytes_skip(call->unsent, size);
    if (call->unsent.size == 0) {
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    return (ssize_t)size;
}

static nghttp2_session *create_http2(struct grpc_client *client)
{
    nghttp2_session_callbacks *callbacks = NULL;
    int error = nghttp2_session_callbacks_new(&callbacks);
    ASSERT(error == 0);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);

    nghttp2_session *http2 = NULL;
    error = nghttp2_session_client_new(&http2, callbacks, client);
    ASSERT(error == 0);
    nghttp2_session_callbacks_del(callbacks);
    http2_send_settings(http2, 0, MAX_HEADER_SIZE);
    return http2;
}

static void disconnect(struct grpc_client *client)
{
    if (client->connection != NULL) {
        connection_close(client->connection);
        nghttp2_session_del(client->http2);
        client->connection = NULL;
        client->http2 = NULL;
    }
}

static void on_ended(void *context, const char *reason)
{
    struct grpc_client *client = context;
    status_set(&client->failure, STATUS_UNAVAILABLE, "%s: %s", client->authority, reason);
    disconnect(client);
    timer_start_this_turn(&client->fail_calls);
}

static void on_received(void *context, struct bytes input)
{
    struct grpc_client *client = context;
    ssize_t result = nghttp2_session_mem_recv(client->http2, input.data, input.size);
    if (result < 0) {
        on_ended(client, nghttp2_strerror((int)result));
    } else {
        connection_flush_soon(client->connection);
    }
}

static enum production produce(void *context, struct buffer *output)
{
    struct grpc_client *client = context;
    return http2_produce(client->http2, output);
}

struct grpc_client *grpc_client_open(struct event_loop *loop, const char *address)
{
    static const struct connection_observer observer = {on_received, produce, on_ended};

    struct grpc_client *client = NEW(struct grpc_client);
    client->authority = memory_copy_string(address);
    TAILQ_INIT(&client->calls);
    timer_init(&client->fail_calls, event_loop_runtime(loop), fail_calls, client);

    struct address parsed;
    struct status status;
    if (!address_parse(address, &parsed, &status)) {
        on_ended(client, status.message);
        return client;
    }
    client->http2 = create_http2(client);
    client->connection = connection_dial(loop, &parsed, 0, &observer, client);
    return client;
}

void grpc_client_close(struct grpc_client *client)
{
    disconnect(client);
    struct grpc_client_call *call;
    struct grpc_client_call *next;
    TAILQ_FOREACH_SAFE (call, &client->calls, link, next) {
        free_call(call);
    }
    timer_stop(&client->fail_calls);
    free(client->authority);
    free(client);
}

bool grpc_client_is_broken(const struct grpc_client *client)
{
    return client->connection == NULL || !nghttp2_session_check_request_allowed(client->http2);
}

static void format_timeout(int64_t micros, char *text, size_t size)
{
    if (micros <= MAX_TIMEOUT_COUNT) {
        snprintf(text, size, "%" PRId64 "u", micros);
    } else {
        snprintf(text, size, "%" PRId64 "S", MIN(howmany(micros, SECOND), MAX_TIMEOUT_COUNT));
    }
}

static void submit(struct grpc_client_call *call, const struct grpc_client_request *request)
{
    struct grpc_client *client = call->client;
    nghttp2_nv headers[8] = {
        HTTP2_LITERAL(":method", "POST"),
        HTTP2_LITERAL(":scheme", "http"),
        http2_header(":path", request->path),
        http2_header(":authority", client->authority),
        HTTP2_LITERAL("content-type", "application/grpc"),
        HTTP2_LITERAL("te", "trailers"),
    };
    size_t count = 6;
    char timeout[24];
    if (request->timeout_micros > 0) {
        format_timeout(request->timeout_micros, timeout, sizeof timeout);
        headers[count++] = http2_header("grpc-timeout", timeout);
    }
    if (request->header_name != NULL) {
        headers[count++] = http2_header(request->header_name, request->header_value);
    }
    const nghttp2_data_provider body = {.source.ptr = call, .read_callback = read_request};
    call->stream_id = nghttp2_submit_request(client->http2, NULL, headers, count, &body, call);
    ASSERT(call->stream_id > 0);
    connection_flush_soon(client->connection);
}

struct grpc_client_call *grpc_client_start(struct grpc_client *client,
                                           const struct grpc_client_request *request,
                                           const struct grpc_client_observer *observer,
                                           void *context)
{
    size_t size = GRPC_PREFIX_SIZE + request->message.size;
    struct grpc_client_call *call = memory_allocate(sizeof *call + size);
    *call = (struct grpc_client_call){
        .client = client,
        .observer = observer,
        .context = context,
        .response.max_size = MAX_RESPONSE_SIZE,
        .unsent = bytes_of(call->request, size),
    };
    grpc_write_prefix(call->request, request->message.size);
    bytes_copy_to(call->request + GRPC_PREFIX_SIZE, request->message);
    TAILQ_INSERT_TAIL(&client->calls, call, link);

    if (client->connection != NULL) {
        submit(call, request);
    } else if (!client->fail_calls.armed) {
        timer_start(&client->fail_calls, 0);
    }
    return call;
}

void grpc_client_cancel(struct grpc_client_call *call)
{
    call->observer = NULL;
    reset_stream(call);
}

void grpc_client_pause(struct grpc_client *client, bool paused)
{
    if (client->connection != NULL) {
        connection_pause_reading(client->connection, paused);
    }
}
