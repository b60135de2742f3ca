/* fixture.h: a real event loop, a loopback port, and connections that send raw bytes to it. */
#ifndef ROWBOAT_TESTS_NET_FIXTURE_H
#define ROWBOAT_TESTS_NET_FIXTURE_H

#include "net/connection.h"
#include "tests/support/ports.h"
#include "tests/support/test.h"

struct fixture {
    struct event_loop *loop;
    struct ports ports;
    struct arena arena;
};

struct raw_client {
    struct connection *connection; /* NULL once it has ended. */
    struct buffer received;
};

/* Runs the loop until the condition holds. The test's time limit catches one that never does. */
#define RUN_UNTIL(fixture, condition) \
    while (!(condition)) {            \
        fixture_turn(fixture);        \
    }

void fixture_open(struct fixture *fixture);
void fixture_close(struct fixture *fixture);

/* "127.0.0.1:PORT" for one of the fixture's ports. */
const char *fixture_address(struct fixture *fixture, int index);
const char *fixture_address_at(struct fixture *fixture, const char *host, int index);

/* Runs the loop for about a millisecond. */
void fixture_turn(struct fixture *fixture);

/* Bytes that differ from place to place, so that a misplaced piece shows. */
struct bytes fixture_pattern(struct fixture *fixture, size_t size);

void raw_open(struct raw_client *raw, struct fixture *fixture, const char *address);
void raw_send(struct raw_client *raw, struct bytes data);
bool raw_has_received(const struct raw_client *raw, const char *text);
void raw_close(struct raw_client *raw);

#endif
