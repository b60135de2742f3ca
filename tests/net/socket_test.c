#include "tests/net/fixture.h"

static void count_and_close(void *context, uv_tcp_t *socket)
{
    size_t *count = context;
    ++*count;
    socket_close(socket);
}

static void check_refused(struct fixture *fixture, const char *address, const char *cause)
{
    struct listener *listener = NULL;
    struct status status;
    cr_assert(
        !listener_open(fixture->loop, address, false, count_and_close, NULL, &listener, &status));
    cr_assert(strstr(status.message, address) && strstr(status.message, cause), "%s",
              status.message);
}

static void check_reachable(struct fixture *fixture, const char *address)
{
    struct raw_client raw;
    raw_open(&raw, fixture, address);
    RUN_UNTIL(fixture, raw.connection == NULL);
    raw_close(&raw);
}

TEST(socket, listens_on_loopback_only)
{
    struct fixture fixture;
    fixture_open(&fixture);
    check_refused(&fixture, fixture_address_at(&fixture, "0.0.0.0", 0), "loopback only");
    check_refused(&fixture, fixture_address_at(&fixture, "[::]", 0), "loopback only");
    check_refused(&fixture, "127.0.0.1", "cannot listen");
    fixture_close(&fixture);
}

TEST(socket, resolves_names_and_reports_a_port_in_use)
{
    struct fixture fixture;
    fixture_open(&fixture);
    const char *by_name = fixture_address_at(&fixture, "localhost", 0);
    size_t accepted = 0;
    struct listener *listener = NULL;
    struct status status;
    cr_assert(listener_open(fixture.loop, by_name, false, count_and_close, &accepted, &listener,
                            &status));
    check_reachable(&fixture, by_name);
    check_reachable(&fixture, fixture_address(&fixture, 0));
    cr_assert_eq(accepted, 2);
    check_refused(&fixture, fixture_address(&fixture, 0), "already in use");
    listener_close(listener);
    fixture_close(&fixture);
}

TEST(socket, speaks_ipv6)
{
    struct fixture fixture;
    fixture_open(&fixture);
    const char *address = fixture_address_at(&fixture, "[::1]", 0);
    size_t accepted = 0;
    struct listener *listener = NULL;
    struct status status;
    if (!listener_open(fixture.loop, address, false, count_and_close, &accepted, &listener,
                       &status)) {
        cr_assert(strstr(status.message, "does not have that address"), "%s", status.message);
        fixture_close(&fixture);
        cr_skip_test("IPv6 is off");
    }
    check_reachable(&fixture, address);
    cr_assert_eq(accepted, 1);
    listener_close(listener);
    fixture_close(&fixture);
}

TEST(socket, dialling_can_be_abandoned_at_any_step)
{
    struct fixture fixture;
    fixture_open(&fixture);
    size_t accepted = 0;
    struct listener *listener = NULL;
    struct status status;
    const char *address = fixture_address(&fixture, 0);
    cr_assert(listener_open(fixture.loop, address, false, count_and_close, &accepted, &listener,
                            &status));
    for (int attempt = 0; attempt < 200; attempt++) {
        struct raw_client raw;
        raw_open(&raw, &fixture, address);
        for (int step = 0; step < attempt % 5; step++) {
            uv_run(event_loop_uv(fixture.loop), UV_RUN_NOWAIT);
            sched_yield();
        }
        raw_close(&raw);
    }
    listener_close(listener);
    fixture_close(&fixture); /* Asserts that no handle or request is left. */
}
