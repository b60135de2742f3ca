/* call.h: the life of one gRPC call, so that a handler holds only its own logic.
 *
 * A handler gets its request unpacked and authorized. It, and each continuation after it, must do
 * exactly one of two things: end the call, or wait through one of the call_await functions. If the
 * client leaves during a wait, the work is cancelled and no continuation runs.
 *
 * This node's catalog may lag, so the first NOT_FOUND of a call is not sent: the catalog is
 * refreshed and the handler runs again from the start. A handler must therefore have changed
 * nothing when it, or the node on its behalf, fails with that code. */
#ifndef ROWBOAT_API_BIGTABLE_CALL_H
#define ROWBOAT_API_BIGTABLE_CALL_H

#include "api/auth/credentials.h"
#include "api/auth/need.h"
#include "api/bigtable/message.h"
#include "net/grpc.h"
#include "node/node.h"

struct call;

typedef void call_step(struct call *call);

/* These borrow `failure` and `result`, as a request's `done` does. */
typedef void call_success(struct call *call, struct bytes result);
typedef void call_failure(struct call *call, const struct status *failure);

/* A service with state of its own embeds this, and finds itself with CONTAINER_OF. */
struct service {
    struct node *node;
    struct credentials *credentials;
};

struct method {
    struct grpc_method grpc;
    const ProtobufCMessageDescriptor *request_type;
    call_step *handle;
    struct need need;
};

/* A row of a method table. `request_type` is a generated descriptor, and the rest is a NEED(). */
#define METHOD(path, max_request_size, request_type, handle, ...)                  \
    {                                                                              \
        {path, max_request_size, call_begin}, &(request_type), handle, __VA_ARGS__ \
    }

struct call {
    const struct method *method;
    struct service *service;
    struct node *node;
    struct grpc_call *grpc;
    struct arena *arena; /* Freed with the call, which lives in it. */
    const void *message; /* The request, of the method's type. */
    bool refreshed;      /* Whether the catalog has been refreshed for this call. */

    /* The handler's, and NULL each time it starts. `cleanup` runs once, when the call ends in any
     * way or starts again, to release what is not in the arena. */
    void *state;
    call_step *cleanup;

    /* Private to call.c. */
    struct request request;
    call_success *succeeded;
    call_failure *failed;
    call_step *writable;
    bool responded;
};

/* Borrows the service and the table for the server's life. */
void service_add_methods(struct service *service, struct grpc_server *server,
                         const struct method *methods, size_t count);

/* A grpc_gate that turns strangers away. Rights are checked once the request is known. */
bool call_admit(const struct grpc_call *grpc, void *service, const struct grpc_method *method,
                struct status *status);

/* For METHOD(). */
void call_begin(struct grpc_call *grpc, struct bytes request, void *service,
                const struct grpc_method *method);

/* Returns the request to pass to a node function. A failure goes to call_fail(). */
struct request *call_await(struct call *call, call_success *succeeded);

/* The same, for a handler that has its own use for a failure. */
struct request *call_await_either(struct call *call, call_success *succeeded, call_failure *failed);

/* Goes on in a later turn, once the client has taken most of what was sent. */
void call_await_writable(struct call *call, call_step *writable);

/* Refreshes the catalog and runs the handler again. Only while `refreshed` is false:
 *
 *     if (!call->refreshed) {
 *         call_await_refresh(call);
 *         return;
 *     }
 */
void call_await_refresh(struct call *call);

/* Sends one message of a stream; NULL stands for a message with no fields set. */
void call_send(struct call *call, const ProtobufCMessage *response);

/* The same for a message encoded by hand, as grpc_call_begin_message() describes. */
struct buffer *call_begin_message(struct call *call);
void call_end_message(struct call *call);

/* Each of these ends the call, which may not be used again. */
void call_reply(struct call *call, const ProtobufCMessage *response); /* Sends, then finishes. */
void call_finish(struct call *call);
void call_fail(struct call *call, const struct status *failure);
PRINTF_LIKE(3) void call_refuse(struct call *call, enum status_code code, const char *format, ...);

/* `details` is a serialised google.rpc.Status. The handler does not run again. */
void call_fail_with_details(struct call *call, const struct status *failure, struct bytes details);

#endif
