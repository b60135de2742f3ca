#include "tests/net/grpc_fixture.h"

#include <xxhash.h>

static void reply(struct grpc_call *call, struct bytes message)
{
    buffer_append(grpc_call_begin_message(call), message);
    grpc_call_end_message(call);
    grpc_call_finish(call, NULL);
}

static void on_cancelled(void *context)
{
    struct grpc_fixture *fixture = context;
    fixture->held = NULL;
    fixture->cancelled++;
}

static void stream_next(void *context)
{
    struct grpc_fixture *fixture = context;
    if (fixture->streamed == STREAM_LENGTH) {
        grpc_call_finish(fixture->held, NULL);
        return;
    }
    struct buffer *output = grpc_call_begin_message(fixture->held);
    size_t padding = STREAM_MESSAGE_SIZE - sizeof(uint32_t);
    buffer_put_uint32(output, fixture->streamed++);
    memset(buffer_reserve(output, padding), 'x', padding);
    output->size += padding;
    grpc_call_end_message(fixture->held);
    grpc_call_await_writable(fixture->held);
}

static void handle(struct grpc_call *call, struct bytes request, void *context,
                   const struct grpc_method *method)
{
    static const struct grpc_call_observer observer = {on_cancelled, stream_next};

    struct grpc_fixture *fixture = context;
    fixture->handled++;
    if (strcmp(method->path, ECHO_PATH) == 0) {
        reply(call, request);
        return;
    }
    if (strcmp(method->path, AGENT_PATH) == 0) {
        reply(call, grpc_call_header(call, "user-agent"));
        return;
    }
    fixture->held = call;
    fixture->held_request = request;
    grpc_call_observe(call, &observer, fixture);
    if (strcmp(method->path, STREAM_PATH) == 0) {
        stream_next(fixture);
    }
}

void grpc_fixture_open(struct grpc_fixture *fixture, const struct grpc_limits *limits)
{
    static const struct grpc_method methods[] = {
        {ECHO_PATH, ECHO_LIMIT, handle},
        {AGENT_PATH, 0, handle},
        {HOLD_PATH, ECHO_LIMIT, handle},
        {STREAM_PATH, 0, handle},
    };

    *fixture = (struct grpc_fixture){0};
    fixture_open(&fixture->base);
    fixture->address = fixture_address(&fixture->base, 0);
    struct status status;
    CHECK(grpc_server_open(fixture->base.loop, fixture->address, NULL, limits, &fixture->server,
                           &status),
          "%s", status.message);
    for (size_t index = 0; index < COUNT_OF(methods); index++) {
        grpc_server_add_method(fixture->server, &methods[index], fixture);
    }
    fixture->client = grpc_client_open(fixture->base.loop, fixture->address);
}

void grpc_fixture_close(struct grpc_fixture *fixture)
{
    grpc_client_close(fixture->client);
    if (fixture->server != NULL) {
        grpc_server_close(fixture->server);
    }
    fixture_close(&fixture->base);
}

static void on_message(void *context, struct bytes message)
{
    struct outcome *outcome = context;
    outcome->message_count++;
    outcome->last_message_hash = XXH3_64bits(message.data, message.size);
}

static void on_finished(void *context, const struct status *status, struct bytes details)
{
    struct outcome *outcome = context;
    CHECK(!outcome->finished, "the call finished twice");
    outcome->finished = true;
    outcome->status = *status;
    outcome->details = bytes_quote(details);
}

struct grpc_client_call *start_call(struct grpc_client *client, struct grpc_client_request request,
                                    struct outcome *outcome)
{
    static const struct grpc_client_observer observer = {on_message, on_finished};
    *outcome = (struct outcome){0};
    return grpc_client_start(client, &request, &observer, outcome);
}

struct grpc_client_call *hold_call(struct grpc_fixture *fixture, struct bytes message,
                                   struct outcome *outcome)
{
    fixture->held = NULL;
    struct grpc_client_request request = {.path = HOLD_PATH, .message = message};
    struct grpc_client_call *call = start_call(fixture->client, request, outcome);
    RUN_UNTIL(&fixture->base, fixture->held != NULL);
    return call;
}

void await_status(struct grpc_fixture *fixture, struct outcome *outcome, enum status_code code,
                  const char *text)
{
    RUN_UNTIL(&fixture->base, outcome->finished);
    CHECK(outcome->status.code == code && strstr(outcome->status.message, text) != NULL,
          "expected %d \"%s\", got %d \"%s\"", code, text, outcome->status.code,
          outcome->status.message);
}

void check_call(struct grpc_fixture *fixture, struct grpc_client_request request,
                enum status_code code, const char *text)
{
    struct outcome outcome;
    start_call(fixture->client, request, &outcome);
    await_status(fixture, &outcome, code, text);
}

void check_reply(struct grpc_fixture *fixture, struct grpc_client_request request,
                 struct bytes reply)
{
    struct outcome outcome;
    start_call(fixture->client, request, &outcome);
    await_status(fixture, &outcome, STATUS_OK, "");
    CHECK(outcome.message_count == 1, "%zu messages", outcome.message_count);
    CHECK(outcome.last_message_hash == XXH3_64bits(reply.data, reply.size), "a different reply");
}
