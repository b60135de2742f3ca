/* grpc_fixture.h: a gRPC server with a few plain methods, and a client of it. */
#ifndef ROWBOAT_TESTS_NET_GRPC_FIXTURE_H
#define ROWBOAT_TESTS_NET_GRPC_FIXTURE_H

#include "bench/grpc_client.h"
#include "net/grpc.h"
#include "tests/net/fixture.h"

#define ECHO_PATH "/test/Echo"     /* Answers with the request. */
#define AGENT_PATH "/test/Agent"   /* Answers with the user-agent header. */
#define HOLD_PATH "/test/Hold"     /* Leaves the call in `held`, for the test to finish. */
#define STREAM_PATH "/test/Stream" /* Sends STREAM_LENGTH numbered messages. */

#define ECHO_LIMIT (12 * MIB)
#define STREAM_LENGTH 1000
#define STREAM_MESSAGE_SIZE (64 * KIB)

struct grpc_fixture {
    struct fixture base;
    const char *address;
    struct grpc_server *server;
    struct grpc_client *client;
    struct grpc_call *held;
    struct bytes held_request;
    size_t handled;
    size_t cancelled;
    uint32_t streamed;
};

struct outcome {
    bool finished;
    struct status status;
    struct quoted details;
    size_t message_count;
    uint64_t last_message_hash;
};

void grpc_fixture_open(struct grpc_fixture *fixture, const struct grpc_limits *limits);
void grpc_fixture_close(struct grpc_fixture *fixture);

struct grpc_client_call *start_call(struct grpc_client *client, struct grpc_client_request request,
                                    struct outcome *outcome);

/* Starts a call to HOLD_PATH, and returns once the server has it. */
struct grpc_client_call *hold_call(struct grpc_fixture *fixture, struct bytes message,
                                   struct outcome *outcome);

/* Waits for the call, and checks its code and that its status message contains `text`. */
void await_status(struct grpc_fixture *fixture, struct outcome *outcome, enum status_code code,
                  const char *text);
void check_call(struct grpc_fixture *fixture, struct grpc_client_request request,
                enum status_code code, const char *text);
void check_reply(struct grpc_fixture *fixture, struct grpc_client_request request,
                 struct bytes reply);

#endif
