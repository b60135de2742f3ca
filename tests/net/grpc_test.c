/* grpc_test.c: the server as a well-formed client sees it. */
#include "base/reader.h"
#include "tests/net/grpc_fixture.h"

#define REQUEST(...) ((struct grpc_client_request){.path = __VA_ARGS__})

struct stream_reader {
    uint32_t count;
    bool finished;
};

static void check_stream_message(void *context, struct bytes message)
{
    struct stream_reader *stream = context;
    struct reader reader = reader_of(message);
    CHECK(message.size == STREAM_MESSAGE_SIZE, "a message of %zu bytes", message.size);
    CHECK(reader_uint32(&reader) == stream->count, "message %u is missing", stream->count);
    stream->count++;
}

static void check_stream_end(void *context, const struct status *status, struct bytes details)
{
    (void)details;
    struct stream_reader *stream = context;
    CHECK(status->code == STATUS_OK, "%s", status->message);
    stream->finished = true;
}

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

/* Lets the server work, by making calls on a connection of their own. */
static void serve_another_client(struct grpc_fixture *fixture, size_t call_count)
{
    struct grpc_client *other = grpc_client_open(fixture->base.loop, fixture->address);
    for (size_t index = 0; index < call_count; index++) {
        struct outcome outcome;
        start_call(other, REQUEST(ECHO_PATH), &outcome);
        await_status(fixture, &outcome, STATUS_OK, "");
    }
    grpc_client_close(other);
}

TEST(grpc, carries_messages_up_to_the_methods_limit)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    const size_t sizes[] = {0, 1, 16 * KIB - 5, 64 * KIB, MIB + 1, ECHO_LIMIT};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        struct bytes message = fixture_pattern(&fixture.base, sizes[index]);
        check_reply(&fixture, REQUEST(ECHO_PATH, .message = message), message);
    }
    check_call(&fixture,
               REQUEST(ECHO_PATH, .message = fixture_pattern(&fixture.base, ECHO_LIMIT + 1)),
               STATUS_INVALID_ARGUMENT, "12582913 bytes");
    check_reply(&fixture, REQUEST(ECHO_PATH, .message = LITERAL("after")), LITERAL("after"));
    grpc_fixture_close(&fixture);
}

TEST(grpc, a_request_lasts_as_long_as_its_call)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct bytes message = fixture_pattern(&fixture.base, MIB);
    struct outcome outcome;
    hold_call(&fixture, message, &outcome);
    check_reply(&fixture, REQUEST(ECHO_PATH, .message = LITERAL("other")), LITERAL("other"));
    CHECK_BYTES(fixture.held_request, message);
    grpc_call_finish(fixture.held, NULL);
    await_status(&fixture, &outcome, STATUS_OK, "");
    grpc_fixture_close(&fixture);
}

TEST(grpc, serves_more_calls_than_it_allows_streams)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    size_t count = 3 * GRPC_DEFAULT_LIMITS.streams;
    struct outcome *outcomes = ARENA_ARRAY(&fixture.base.arena, struct outcome, count);
    for (size_t index = 0; index < count; index++) {
        start_call(fixture.client, REQUEST(ECHO_PATH, .message = LITERAL("row")), &outcomes[index]);
    }
    for (size_t index = 0; index < count; index++) {
        await_status(&fixture, &outcomes[index], STATUS_OK, "");
    }
    cr_assert_eq(fixture.handled, count);
    grpc_fixture_close(&fixture);
}

TEST(grpc, judges_the_headers)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    check_call(&fixture, REQUEST("/test/Missing"), STATUS_UNIMPLEMENTED, "/test/Missing");
    check_call(&fixture,
               REQUEST(ECHO_PATH, .header_name = "grpc-encoding", .header_value = "snappy"),
               STATUS_UNIMPLEMENTED, "snappy");
    check_call(&fixture, REQUEST(ECHO_PATH, .header_name = "grpc-timeout", .header_value = "soon"),
               STATUS_INTERNAL, "grpc-timeout");
    const char *large = arena_format(&fixture.base.arena, "%017000d", 0);
    check_call(&fixture, REQUEST(ECHO_PATH, .header_name = "x-large", .header_value = large),
               STATUS_RESOURCE_EXHAUSTED, "headers");
    cr_assert_eq(fixture.handled, 0);
    check_reply(&fixture,
                REQUEST(AGENT_PATH, .header_name = "user-agent", .header_value = "grpc-go"),
                LITERAL("grpc-go"));
    check_reply(&fixture, REQUEST(AGENT_PATH), BYTES_EMPTY);
    grpc_fixture_close(&fixture);
}

TEST(grpc, a_failure_keeps_its_text_and_details_with_or_without_messages)
{
    const struct status failure = {STATUS_NOT_FOUND, " 100% \"caf\xc3\xa9\"\r\nx: y "};
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    for (size_t count = 0; count < 4; count++) {
        struct outcome outcome;
        hold_call(&fixture, BYTES_EMPTY, &outcome);
        for (size_t index = 0; index < count; index++) {
            buffer_append(grpc_call_begin_message(fixture.held), LITERAL("whole"));
            grpc_call_end_message(fixture.held);
        }
        buffer_append(grpc_call_begin_message(fixture.held), LITERAL("never ended"));
        struct bytes details = bytes_of("\xff\0\xfe", count);
        grpc_call_finish_with_details(fixture.held, &failure, details);
        await_status(&fixture, &outcome, STATUS_NOT_FOUND, failure.message);
        cr_assert_eq(outcome.message_count, count);
        cr_assert(strcmp(outcome.details.text, bytes_quote(details).text) == 0);
    }
    cr_assert_eq(fixture.cancelled, 0);
    grpc_fixture_close(&fixture);
}

TEST(grpc, a_deadline_cancels_the_handler)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    check_call(&fixture, REQUEST(HOLD_PATH, .timeout_micros = 20 * MILLISECOND),
               STATUS_DEADLINE_EXCEEDED, "deadline");
    cr_assert_eq(fixture.cancelled, fixture.handled);
    grpc_fixture_close(&fixture);
}

TEST(grpc, a_deadline_frees_a_stream_that_nobody_reads)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct outcome outcome;
    grpc_client_pause(fixture.client, true);
    start_call(fixture.client, REQUEST(STREAM_PATH, .timeout_micros = 100 * MILLISECOND), &outcome);
    RUN_UNTIL(&fixture.base, fixture.cancelled == 1);
    grpc_client_pause(fixture.client, false);
    RUN_UNTIL(&fixture.base, outcome.finished);
    cr_assert_neq(outcome.status.code, STATUS_OK);
    grpc_fixture_close(&fixture);
}

TEST(grpc, every_way_of_leaving_cancels_the_handler_once)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct outcome outcome;
    grpc_client_cancel(hold_call(&fixture, BYTES_EMPTY, &outcome));
    RUN_UNTIL(&fixture.base, fixture.cancelled == 1);
    cr_assert(!outcome.finished);

    hold_call(&fixture, BYTES_EMPTY, &outcome);
    grpc_client_close(fixture.client);
    RUN_UNTIL(&fixture.base, fixture.cancelled == 2);

    fixture.client = grpc_client_open(fixture.base.loop, fixture.address);
    hold_call(&fixture, BYTES_EMPTY, &outcome);
    grpc_server_close(fixture.server);
    fixture.server = NULL;
    await_status(&fixture, &outcome, STATUS_UNAVAILABLE, fixture.address);
    cr_assert_eq(fixture.cancelled, 3);
    cr_assert(grpc_client_is_broken(fixture.client));
    grpc_fixture_close(&fixture);
}

TEST(grpc, ordinary_cancellation_keeps_the_connection)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct outcome outcome;
    struct grpc_client_call *calls[500];
    for (size_t round = 1; round <= 6; round++) {
        for (size_t index = 0; index < COUNT_OF(calls); index++) {
            calls[index] = start_call(fixture.client, REQUEST(HOLD_PATH), &outcome);
        }
        RUN_UNTIL(&fixture.base, fixture.handled == round * COUNT_OF(calls));
        for (size_t index = 0; index < COUNT_OF(calls); index++) {
            grpc_client_cancel(calls[index]);
        }
    }
    grpc_client_cancel(start_call(fixture.client, REQUEST(HOLD_PATH), &outcome)); /* Never sent. */
    check_call(&fixture, REQUEST(ECHO_PATH), STATUS_OK, "");
    cr_assert_eq(fixture.cancelled, 3000);
    grpc_fixture_close(&fixture);
}

TEST(grpc, a_stream_waits_for_a_client_that_stops_reading)
{
    static const struct grpc_client_observer observer = {check_stream_message, check_stream_end};
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct stream_reader stream = {0};
    grpc_client_pause(fixture.client, true);
    grpc_client_start(fixture.client, &REQUEST(STREAM_PATH), &observer, &stream);
    serve_another_client(&fixture, 200);
    cr_assert(fixture.streamed > 0 && fixture.streamed * STREAM_MESSAGE_SIZE < 5 * MIB);

    grpc_client_pause(fixture.client, false);
    RUN_UNTIL(&fixture.base, stream.finished);
    cr_assert_eq(stream.count, STREAM_LENGTH);
    grpc_fixture_close(&fixture);
}

TEST(grpc, calls_wait_while_their_client_has_too_much_unread)
{
    struct grpc_limits limits = GRPC_DEFAULT_LIMITS;
    limits.response_memory = MIB;
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &limits);
    struct outcome large;
    struct outcome waiting;
    hold_call(&fixture, BYTES_EMPTY, &large);
    grpc_client_pause(fixture.client, true);
    buffer_append(grpc_call_begin_message(fixture.held), fixture_pattern(&fixture.base, 8 * MIB));
    grpc_call_end_message(fixture.held);
    grpc_call_finish(fixture.held, NULL);

    start_call(fixture.client, REQUEST(ECHO_PATH), &waiting);
    serve_another_client(&fixture, 20);
    cr_assert_eq(fixture.handled, 21);
    grpc_client_pause(fixture.client, false);
    await_status(&fixture, &large, STATUS_OK, "");
    await_status(&fixture, &waiting, STATUS_OK, "");
    grpc_fixture_close(&fixture);
}

TEST(grpc, pushes_back_when_requests_fill_its_memory)
{
    struct grpc_limits limits = GRPC_DEFAULT_LIMITS;
    limits.request_memory = 3 * MIB;
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &limits);
    struct bytes message = fixture_pattern(&fixture.base, 2 * MIB);
    struct outcome first;
    hold_call(&fixture, message, &first);
    check_call(&fixture, REQUEST(ECHO_PATH, .message = message), STATUS_UNAVAILABLE, "overloaded");
    check_call(&fixture, REQUEST(ECHO_PATH), STATUS_OK, "");

    grpc_call_finish(fixture.held, NULL);
    await_status(&fixture, &first, STATUS_OK, "");
    check_reply(&fixture, REQUEST(ECHO_PATH, .message = message), message);
    grpc_fixture_close(&fixture);
}

TEST(grpc, closes_a_connection_past_the_limit)
{
    struct grpc_limits limits = GRPC_DEFAULT_LIMITS;
    limits.connections = 1;
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &limits);
    check_call(&fixture, REQUEST(ECHO_PATH), STATUS_OK, "");
    struct grpc_client *extra = grpc_client_open(fixture.base.loop, fixture.address);
    struct outcome outcome;
    start_call(extra, REQUEST(ECHO_PATH), &outcome);
    await_status(&fixture, &outcome, STATUS_UNAVAILABLE, "");
    grpc_client_close(extra);
    check_call(&fixture, REQUEST(ECHO_PATH), STATUS_OK, "");
    grpc_fixture_close(&fixture);
}

TEST(grpc, draining_finishes_old_calls_and_never_handles_new_ones)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    struct outcome old;
    struct outcome racing;
    bool drained = false;
    hold_call(&fixture, BYTES_EMPTY, &old);
    start_call(fixture.client, REQUEST(ECHO_PATH), &racing);
    grpc_server_drain(fixture.server, set_flag, &drained);
    await_status(&fixture, &racing, STATUS_UNAVAILABLE, "");
    check_call(&fixture, REQUEST(ECHO_PATH), STATUS_UNAVAILABLE, "");
    cr_assert(!drained);

    grpc_call_finish(fixture.held, NULL);
    await_status(&fixture, &old, STATUS_OK, "");
    RUN_UNTIL(&fixture.base, drained);
    cr_assert_eq(fixture.handled, 1);
    grpc_fixture_close(&fixture);
}

TEST(grpc, the_client_reports_an_address_that_it_cannot_reach)
{
    struct grpc_fixture fixture;
    grpc_fixture_open(&fixture, &GRPC_DEFAULT_LIMITS);
    const char *addresses[] = {"no port", fixture_address(&fixture.base, 1)};
    for (size_t index = 0; index < COUNT_OF(addresses); index++) {
        grpc_client_close(fixture.client);
        fixture.client = grpc_client_open(fixture.base.loop, addresses[index]);
        check_call(&fixture, REQUEST(ECHO_PATH), STATUS_UNAVAILABLE, addresses[index]);
        check_call(&fixture, REQUEST(ECHO_PATH), STATUS_UNAVAILABLE, addresses[index]);
    }
    grpc_fixture_close(&fixture);
}
