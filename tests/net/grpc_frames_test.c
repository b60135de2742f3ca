/* grpc_frames_test.c: the server against HTTP/2 frames written by hand, good and bad. */
#include "base/reader.h"
#include "net/http2.h"
#include "tests/net/grpc_fixture.h"

#define EMPTY_MESSAGE LITERAL("\0\0\0\0\0")

struct rig {
    struct grpc_fixture grpc;
    struct raw_client raw;
    nghttp2_hd_inflater *inflater;
    size_t parsed; /* Of what `raw` has received. */
    /* The server's frames as text, apart from those that manage the connection. */
    struct buffer transcript;
    bool drained;
};

static void send_frame(struct rig *rig, uint8_t type, uint8_t flags, uint32_t stream_id,
                       struct bytes payload)
{
    struct buffer *output = connection_output(rig->raw.connection);
    buffer_put_uint32(output, (uint32_t)payload.size << 8 | type);
    buffer_put_byte(output, flags);
    buffer_put_uint32(output, stream_id);
    buffer_append(output, payload);
}

/* In HPACK's plainest form: no index and no Huffman code. */
static void put_header(struct buffer *block, const char *name, const char *value)
{
    buffer_put_byte(block, 0);
    buffer_put_bytes(block, bytes_of_string(name));
    buffer_put_bytes(block, bytes_of_string(value));
}

static void send_headers(struct rig *rig, uint32_t stream_id, const char *path, const char *type)
{
    struct buffer block = {0};
    put_header(&block, ":method", "POST");
    put_header(&block, ":scheme", "http");
    put_header(&block, ":authority", "test");
    put_header(&block, ":path", path);
    put_header(&block, "content-type", type);
    put_header(&block, "grpc-encoding", "gzip");
    send_frame(rig, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, stream_id, buffer_bytes(&block));
    buffer_free(&block);
}

static void send_request(struct rig *rig, uint32_t stream_id, const char *path, struct bytes body)
{
    send_headers(rig, stream_id, path, "application/grpc+proto");
    send_frame(rig, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, stream_id, body);
}

static void transcribe_headers(struct rig *rig, struct bytes block)
{
    int flags = 0;
    while ((flags & NGHTTP2_HD_INFLATE_FINAL) == 0) {
        nghttp2_nv header;
        ssize_t used =
            nghttp2_hd_inflate_hd2(rig->inflater, &header, &flags, block.data, block.size, true);
        CHECK(used >= 0, "bad headers");
        block = bytes_skip(block, (size_t)used);
        if ((flags & NGHTTP2_HD_INFLATE_EMIT) != 0) {
            const char *text =
                arena_format(&rig->grpc.base.arena, "%s=%s,", header.name, header.value);
            buffer_append(&rig->transcript, bytes_of_string(text));
        }
    }
    nghttp2_hd_inflate_end_headers(rig->inflater);
}

static bool transcribe_frame(struct rig *rig)
{
    struct reader reader = reader_of(bytes_skip(buffer_bytes(&rig->raw.received), rig->parsed));
    uint32_t size_and_type = reader_uint32(&reader);
    reader_take(&reader, 5); /* Flags and stream. */
    struct bytes payload = reader_take(&reader, size_and_type >> 8);
    if (reader.failed) {
        return false;
    }
    rig->parsed = rig->raw.received.size - reader.rest.size;
    uint8_t type = (uint8_t)size_and_type;
    if (type == NGHTTP2_HEADERS) {
        transcribe_headers(rig, payload);
    } else if (type == NGHTTP2_DATA || type == NGHTTP2_PING) {
        buffer_append(&rig->transcript, payload);
    } else if (type == NGHTTP2_RST_STREAM) {
        struct reader error = reader_of(payload);
        const char *name = nghttp2_http2_strerror(reader_uint32(&error));
        buffer_append(&rig->transcript, bytes_of_string(name));
    }
    buffer_put_byte(&rig->transcript, '|');
    return true;
}

/* Waits for `text` in the transcript, and then starts a new one. */
static void expect(struct rig *rig, const char *text)
{
    struct buffer *transcript = &rig->transcript;
    while (!memmem(buffer_reserve(transcript, 1) - transcript->size, transcript->size, text,
                   strlen(text))) {
        if (!transcribe_frame(rig)) {
            CHECK(rig->raw.connection != NULL, "closed while waiting for %s", text);
            fixture_turn(&rig->grpc.base);
        }
    }
    transcript->size = 0;
}

static void rig_open_silent(struct rig *rig, const struct grpc_limits *limits)
{
    *rig = (struct rig){0};
    grpc_fixture_open(&rig->grpc, limits);
    raw_open(&rig->raw, &rig->grpc.base, rig->grpc.address);
    cr_assert_eq(nghttp2_hd_inflate_new(&rig->inflater), 0);
}

static void rig_open(struct rig *rig, const struct grpc_limits *limits)
{
    rig_open_silent(rig, limits);
    raw_send(&rig->raw, LITERAL(NGHTTP2_CLIENT_MAGIC));
    send_frame(rig, NGHTTP2_SETTINGS, 0, 0, BYTES_EMPTY);
}

static void rig_free(struct rig *rig)
{
    nghttp2_hd_inflate_del(rig->inflater);
    buffer_free(&rig->transcript);
    raw_close(&rig->raw);
    grpc_fixture_close(&rig->grpc);
}

/* Whatever the test did, another client must still be served. */
static void rig_close(struct rig *rig)
{
    check_call(&rig->grpc, (struct grpc_client_request){.path = ECHO_PATH}, STATUS_OK, "");
    rig_free(rig);
}

static void expect_cut_off(struct rig *rig)
{
    RUN_UNTIL(&rig->grpc.base, rig->raw.connection == NULL);
    rig_close(rig);
}

static void note_drained(void *context)
{
    struct rig *rig = context;
    rig->drained = true;
}

static void start_draining(struct grpc_call *call, struct bytes request, void *context,
                           const struct grpc_method *method)
{
    (void)request;
    (void)method;
    struct rig *rig = context;
    grpc_server_drain(rig->grpc.server, note_drained, rig);
    grpc_call_finish(call, NULL);
}

TEST(grpc_frames, a_call_that_arrives_before_the_goaway_leaves_is_not_handled)
{
    static const struct grpc_method drain = {"/test/Drain", 0, start_draining};
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    grpc_server_add_method(rig.grpc.server, &drain, &rig);
    send_request(&rig, 1, drain.path, EMPTY_MESSAGE);
    send_request(&rig, 3, ECHO_PATH, EMPTY_MESSAGE);
    expect(&rig, "grpc-status=0,");
    RUN_UNTIL(&rig.grpc.base, rig.drained);
    cr_assert_eq(rig.grpc.handled, 0);
    rig_free(&rig);
}

TEST(grpc_frames, success_has_headers_before_trailers_and_failure_has_one_frame)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_request(&rig, 1, HOLD_PATH, EMPTY_MESSAGE);
    RUN_UNTIL(&rig.grpc.base, rig.grpc.held != NULL);
    grpc_call_finish(rig.grpc.held, NULL);
    expect(&rig, "|:status=200,content-type=application/grpc,grpc-accept-encoding=gzip,|"
                 "grpc-status=0,|");
    send_request(&rig, 3, "/test/Missing", EMPTY_MESSAGE);
    expect(&rig, "grpc-accept-encoding=gzip,grpc-status=12,");
    rig_close(&rig);
}

TEST(grpc_frames, trailers_do_not_wait_for_a_window)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_frame(&rig, NGHTTP2_SETTINGS, 0, 0, LITERAL("\0\4\0\0\0\7")); /* A window of 7 bytes. */
    send_request(&rig, 1, ECHO_PATH, LITERAL("\0\0\0\0\2hi"));
    expect(&rig, "hi|grpc-status=0,");
    rig_close(&rig);
}

TEST(grpc_frames, takes_gzip)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_request(&rig, 1, ECHO_PATH,
                 LITERAL("\1\0\0\0\x19\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\x48\xcd\xc9\xc9\x07\0"
                         "\x86\xa6\x10\x36\x05\0\0\0"));
    expect(&rig, "\5hello|grpc-status=0,");
    rig_close(&rig);
}

TEST(grpc_frames, refuses_bad_requests_without_handling_them)
{
    const struct {
        struct bytes body;
        const char *answer;
    } cases[] = {
        {BYTES_EMPTY, "13,grpc-message=the request ended without a whole message"},
        {LITERAL("\0\0\0\0\5abc"), "13,grpc-message=the request ended without a whole message"},
        {LITERAL("\0\0\0\0\0\0\0\0\0\0"), "13,grpc-message=the request has more than one message"},
        {LITERAL("\2\0\0\0\0"), "13,grpc-message=the message has an unknown flag"},
        {LITERAL("\1\0\0\0\3abc"), "13,grpc-message=the message is not valid gzip"},
    };
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    for (uint32_t index = 0; index < COUNT_OF(cases); index++) {
        send_request(&rig, 2 * index + 1, ECHO_PATH, cases[index].body);
        expect(&rig, cases[index].answer);
    }
    send_headers(&rig, 101, ECHO_PATH, "text/plain");
    expect(&rig, ":status=415,");
    cr_assert_eq(rig.grpc.handled, 0);
    rig_close(&rig);
}

TEST(grpc_frames, refuses_a_large_message_by_its_prefix_and_stops_the_upload)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_headers(&rig, 1, ECHO_PATH, "application/grpc");
    send_frame(&rig, NGHTTP2_DATA, 0, 1, LITERAL("\0\xff\xff\xff\xff"));
    expect(&rig, "grpc-status=3,");
    expect(&rig, "NO_ERROR");
    rig_close(&rig);
}

TEST(grpc_frames, refuses_a_stream_past_the_limit)
{
    struct grpc_limits limits = GRPC_DEFAULT_LIMITS;
    limits.streams = 2;
    struct rig rig;
    rig_open(&rig, &limits);
    for (uint32_t stream_id = 1; stream_id <= 5; stream_id += 2) {
        send_request(&rig, stream_id, HOLD_PATH, EMPTY_MESSAGE);
    }
    expect(&rig, "REFUSED_STREAM");
    cr_assert_eq(rig.grpc.handled, 2);
    rig_close(&rig);
}

TEST(grpc_frames, answers_every_ping)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    for (int count = 0; count < 50; count++) {
        send_frame(&rig, NGHTTP2_PING, 0, 0, LITERAL("any one?"));
        expect(&rig, "any one?");
    }
    rig_close(&rig);
}

TEST(grpc_frames, ends_a_request_or_a_greeting_that_stalls)
{
    struct grpc_limits limits = GRPC_DEFAULT_LIMITS;
    limits.stall_micros = SECOND;
    struct rig rig;
    rig_open(&rig, &limits);
    struct raw_client silent;
    raw_open(&silent, &rig.grpc.base, rig.grpc.address);
    send_headers(&rig, 1, ECHO_PATH, "application/grpc");
    send_frame(&rig, NGHTTP2_DATA, 0, 1, LITERAL("\0\0\0\0\5a"));
    expect(&rig, "grpc-status=4,grpc-message=the request stopped half way");
    RUN_UNTIL(&rig.grpc.base, silent.connection == NULL);
    raw_close(&silent);
    rig_close(&rig);
}

TEST(grpc_frames, cuts_off_another_protocol)
{
    struct rig rig;
    rig_open_silent(&rig, &GRPC_DEFAULT_LIMITS);
    raw_send(&rig.raw, LITERAL("GET / HTTP/1.1\r\nHost: test\r\n\r\n"));
    expect_cut_off(&rig);
}

TEST(grpc_frames, cuts_off_headers_without_end)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_frame(&rig, NGHTTP2_HEADERS, 0, 1, BYTES_EMPTY);
    for (int count = 0; count < 100; count++) {
        send_frame(&rig, NGHTTP2_CONTINUATION, 0, 1, BYTES_EMPTY);
    }
    expect_cut_off(&rig);
}

TEST(grpc_frames, cuts_off_a_flood_of_resets)
{
    struct rig rig;
    rig_open(&rig, &GRPC_DEFAULT_LIMITS);
    send_request(&rig, 1, HOLD_PATH, EMPTY_MESSAGE);
    for (int count = 0; count < 400000; count++) {
        send_frame(&rig, NGHTTP2_RST_STREAM, 0, 1, LITERAL("\0\0\0\x08"));
    }
    expect_cut_off(&rig);
}
