#include "tests/net/fixture.h"

void fixture_open(struct fixture *fixture)
{
    *fixture = (struct fixture){
        .loop = event_loop_create((struct logger){0}),
        .ports = ports_reserve(),
    };
}

void fixture_close(struct fixture *fixture)
{
    event_loop_destroy(fixture->loop);
    ports_release(fixture->ports);
    arena_free(&fixture->arena);
}

const char *fixture_address_at(struct fixture *fixture, const char *host, int index)
{
    return arena_format(&fixture->arena, "%s:%d", host, fixture->ports.first + index);
}

const char *fixture_address(struct fixture *fixture, int index)
{
    return fixture_address_at(fixture, "127.0.0.1", index);
}

static void stop(void *loop)
{
    event_loop_stop(loop);
}

void fixture_turn(struct fixture *fixture)
{
    struct timer timer;
    timer_init(&timer, event_loop_runtime(fixture->loop), stop, fixture->loop);
    timer_start(&timer, MILLISECOND);
    event_loop_run(fixture->loop);
    timer_stop(&timer);
}

struct bytes fixture_pattern(struct fixture *fixture, size_t size)
{
    size_t count = howmany(size, sizeof(uint64_t));
    uint64_t *words = ARENA_ARRAY(&fixture->arena, uint64_t, count);
    struct random random = {size};
    for (size_t index = 0; index < count; index++) {
        words[index] = random_next(&random);
    }
    return bytes_of(words, size);
}

static void on_received(void *context, struct bytes input)
{
    struct raw_client *raw = context;
    buffer_append(&raw->received, input);
}

static void on_ended(void *context, const char *reason)
{
    (void)reason;
    struct raw_client *raw = context;
    connection_close(raw->connection);
    raw->connection = NULL;
}

void raw_open(struct raw_client *raw, struct fixture *fixture, const char *address)
{
    static const struct connection_observer observer = {.received = on_received, .ended = on_ended};

    struct address parsed;
    struct status status;
    CHECK(address_parse(address, &parsed, &status), "%s", status.message);
    *raw = (struct raw_client){0};
    raw->connection = connection_dial(fixture->loop, &parsed, 0, &observer, raw);
}

void raw_send(struct raw_client *raw, struct bytes data)
{
    CHECK(raw->connection != NULL, "the connection has ended");
    buffer_append(connection_output(raw->connection), data);
}

bool raw_has_received(const struct raw_client *raw, const char *text)
{
    return raw->received.size > 0 &&
           memmem(raw->received.data, raw->received.size, text, strlen(text)) != NULL;
}

void raw_close(struct raw_client *raw)
{
    if (raw->connection != NULL) {
        on_ended(raw, NULL);
    }
    buffer_free(&raw->received);
}
