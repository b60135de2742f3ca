#include "net/http.h"
#include "tests/net/fixture.h"

struct rig {
    struct fixture base;
    struct http_server *server;
    struct raw_client raw;
    struct http_request *held;
    size_t handled;
    size_t cancelled;
    size_t drained;
};

static void on_cancelled(void *context)
{
    struct rig *rig = context;
    rig->cancelled++;
}

/* Holds requests for /hold, and describes the others. */
static void handle(struct http_request *request, const struct http_message *message, void *context)
{
    struct rig *rig = context;
    rig->handled++;
    if (strcmp(message->path, "/hold") == 0) {
        rig->held = request;
        http_request_observe(request, on_cancelled, rig);
        return;
    }
    const char *date = http_message_header(message, "x-ots-date");
    const char *text = arena_format(http_request_arena(request), "<%s %s %s %zu%s>",
                                    message->method, message->path, date == NULL ? "undated" : date,
                                    message->body.size, message->body_too_large ? " cut" : "");
    http_request_respond(request, 200, NULL, 0, bytes_of_string(text));
}

static void rig_open(struct rig *rig)
{
    *rig = (struct rig){0};
    fixture_open(&rig->base);
    const char *address = fixture_address(&rig->base, 0);
    struct status status;
    CHECK(http_server_open(rig->base.loop, address, NULL, handle, rig, &rig->server, &status), "%s",
          status.message);
    raw_open(&rig->raw, &rig->base, address);
}

static void rig_close(struct rig *rig)
{
    raw_close(&rig->raw);
    if (rig->server != NULL) {
        http_server_close(rig->server);
    }
    fixture_close(&rig->base);
}

static void reconnect(struct rig *rig)
{
    raw_close(&rig->raw);
    raw_open(&rig->raw, &rig->base, fixture_address(&rig->base, 0));
}

static void post(struct rig *rig, const char *path, size_t size)
{
    const char *head =
        arena_format(&rig->base.arena,
                     "POST %s HTTP/1.1\r\nHost: test\r\nContent-Length: %zu\r\n\r\n", path, size);
    raw_send(&rig->raw, bytes_of_string(head));
    struct buffer *output = connection_output(rig->raw.connection);
    memset(buffer_reserve(output, size), 'x', size);
    output->size += size;
}

static void expect(struct rig *rig, const char *text)
{
    RUN_UNTIL(&rig->base, raw_has_received(&rig->raw, text) || rig->raw.connection == NULL);
    CHECK(raw_has_received(&rig->raw, text), "closed while waiting for %s", text);
}

static void hold(struct rig *rig)
{
    rig->held = NULL;
    post(rig, "/hold", 3);
    RUN_UNTIL(&rig->base, rig->held != NULL);
}

TEST(http, serves_many_requests_on_one_connection)
{
    struct rig rig;
    rig_open(&rig);
    raw_send(&rig.raw, LITERAL("GET /a?b=c HTTP/1.1\r\nHost: test\r\nX-Ots-Date: today\r\n\r\n"));
    expect(&rig, "<GET /a today 0>");
    raw_send(&rig.raw, LITERAL("POST /chunks HTTP/1.1\r\nHost: test\r\n"
                               "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"));
    post(&rig, "/pipelined", 7);
    expect(&rig, "<POST /chunks undated 3>");
    expect(&rig, "<POST /pipelined undated 7>");
    rig_close(&rig);
}

TEST(http, discards_a_body_past_the_limit)
{
    struct rig rig;
    rig_open(&rig);
    post(&rig, "/fits", HTTP_MAX_BODY_SIZE);
    expect(&rig, "<POST /fits undated 5242880>");
    post(&rig, "/large", HTTP_MAX_BODY_SIZE + 1);
    expect(&rig, "<POST /large undated 0 cut>");
    rig_close(&rig);
}

TEST(http, pushes_back_when_bodies_fill_its_memory)
{
    struct rig rig;
    rig_open(&rig);
    for (size_t count = 1; count <= 256 * MIB / HTTP_MAX_BODY_SIZE; count++) {
        post(&rig, "/hold", HTTP_MAX_BODY_SIZE);
        RUN_UNTIL(&rig.base, rig.handled == count);
        reconnect(&rig);
    }
    post(&rig, "/large", HTTP_MAX_BODY_SIZE);
    expect(&rig, "HTTP/1.1 503");
    http_request_respond(rig.held, 200, NULL, 0, BYTES_EMPTY);
    post(&rig, "/small", 1);
    expect(&rig, "<POST /small undated 1>");
    post(&rig, "/large", HTTP_MAX_BODY_SIZE);
    expect(&rig, "<POST /large undated 5242880>");
    rig_close(&rig);
}

TEST(http, answers_later_and_keeps_line_breaks_out_of_headers)
{
    const struct http_header headers[] = {{"x-good", "yes"}, {"x-bad", "a\r\nx-forged: b"}};
    struct rig rig;
    rig_open(&rig);
    hold(&rig);
    post(&rig, "/next", 0);
    http_request_respond(rig.held, 404, headers, COUNT_OF(headers), LITERAL("<late>"));
    expect(&rig, "HTTP/1.1 404");
    expect(&rig, "x-good: yes\r\n");
    expect(&rig, "<late>");
    expect(&rig, "<POST /next undated 0>");
    cr_assert(!raw_has_received(&rig.raw, "x-forged"));
    cr_assert_eq(rig.handled, 2);
    rig_close(&rig);
}

TEST(http, drops_an_answer_to_a_client_that_left)
{
    struct rig rig;
    rig_open(&rig);
    hold(&rig);
    reconnect(&rig);
    post(&rig, "/other", 0);
    expect(&rig, "<POST /other undated 0>");
    http_request_respond(rig.held, 200, NULL, 0, BYTES_EMPTY);
    rig_close(&rig);
    cr_assert_eq(rig.cancelled, 0);
}

static void on_drained(void *context)
{
    struct rig *rig = context;
    rig->drained++;
}

TEST(http, draining_waits_for_the_answer_and_then_closes_the_connection)
{
    struct rig rig;
    rig_open(&rig);
    hold(&rig);
    http_server_drain(rig.server, on_drained, &rig);
    fixture_turn(&rig.base);
    cr_assert_eq(rig.drained, 0);
    http_request_respond(rig.held, 200, NULL, 0, LITERAL("<last>"));
    RUN_UNTIL(&rig.base, rig.drained > 0 && rig.raw.connection == NULL);
    cr_assert(raw_has_received(&rig.raw, "<last>") && rig.drained == 1);
    rig_close(&rig);
}

TEST(http, closing_cancels_what_is_unanswered)
{
    struct rig rig;
    rig_open(&rig);
    hold(&rig);
    http_server_close(rig.server);
    rig.server = NULL;
    RUN_UNTIL(&rig.base, rig.raw.connection == NULL);
    cr_assert(rig.handled == 1 && rig.cancelled == 1 && rig.raw.received.size == 0);
    rig_close(&rig);
}

TEST(http, refuses_large_headers_and_other_protocols)
{
    struct rig rig;
    rig_open(&rig);
    const char *requests[] = {
        arena_format(&rig.base.arena, "GET / HTTP/1.1\r\nX-Large: %040000d\r\n\r\n", 0),
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: many\r\n\r\n",
    };
    for (size_t index = 0; index < COUNT_OF(requests); index++) {
        raw_send(&rig.raw, bytes_of_string(requests[index]));
        RUN_UNTIL(&rig.base, rig.raw.connection == NULL);
        reconnect(&rig);
    }
    cr_assert_eq(rig.handled, 0);
    rig_close(&rig);
}
