/* call.c: unpacking, waiting, cancelling and answering, for every method. */
#include "api/bigtable/call.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/assert.h"

static void release(struct call *call)
{
    request_cancel(&call->request);
    if (call->cleanup != NULL) {
        call->cleanup(call);
    }
    call->cleanup = NULL;
    call->state = NULL;
}

static void on_cancelled(void *call)
{
    release(call);
}

static void on_writable(void *context)
{
    struct call *call = context;
    call->writable(call);
}

static void on_request_done(struct request *request, const struct status *failure,
                            struct bytes result)
{
    struct call *call = CONTAINER_OF(request, struct call, request);
    if (failure != NULL) {
        call->failed(call, failure);
    } else {
        call->succeeded(call, result);
    }
}

void service_add_methods(struct service *service, struct grpc_server *server,
                         const struct method *methods, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        grpc_server_add_method(server, &methods[index].grpc, service);
    }
}

static bool sign_in(const struct service *service, const struct grpc_call *grpc,
                    const struct principal **principal_out, struct status *status)
{
    struct runtime *runtime = node_runtime(service->node);
    return credentials_sign_in(service->credentials, grpc_call_header(grpc, "authorization"),
                               runtime->wall_micros(runtime), principal_out, status);
}

static bool is_guarded(const struct service *service, const struct method *method)
{
    return service->credentials != NULL && method->need.role != ROLE_PUBLIC;
}

bool call_admit(const struct grpc_call *grpc, void *service, const struct grpc_method *method,
                struct status *status)
{
    const struct principal *principal = NULL;
    return !is_guarded(service, CONTAINER_OF(method, const struct method, grpc)) ||
           sign_in(service, grpc, &principal, status);
}

/* Signs in afresh, since the credentials may have changed while the request arrived. */
static bool authorize(const struct call *call, struct status *status)
{
    const struct principal *principal = NULL;
    return !is_guarded(call->service, call->method) ||
           (sign_in(call->service, call->grpc, &principal, status) &&
            need_check(&call->method->need, principal, call->message, BYTES_EMPTY, call->arena,
                       status));
}

void call_begin(struct grpc_call *grpc, struct bytes request, void *service,
                const struct grpc_method *method)
{
    static const struct grpc_call_observer observer = {on_cancelled, on_writable};

    struct arena *arena = grpc_call_arena(grpc);
    struct call *call = ARENA_NEW(arena, struct call);
    call->service = service;
    call->node = call->service->node;
    call->grpc = grpc;
    call->arena = arena;
    call->method = CONTAINER_OF(method, const struct method, grpc);
    call->request.done = on_request_done;

    struct status status;
    call->message = message_unpack_borrowing(call->method->request_type, request, arena, &status);
    if (call->message == NULL || !authorize(call, &status)) {
        call_fail(call, &status);
        return;
    }
    grpc_call_observe(grpc, &observer, call);
    call->method->handle(call);
}

struct request *call_await(struct call *call, call_success *succeeded)
{
    return call_await_either(call, succeeded, call_fail);
}

struct request *call_await_either(struct call *call, call_success *succeeded, call_failure *failed)
{
    call->succeeded = succeeded;
    call->failed = failed;
    return &call->request;
}

void call_await_writable(struct call *call, call_step *writable)
{
    call->writable = writable;
    grpc_call_await_writable(call->grpc);
}

static void handle_again(struct call *call, struct bytes result)
{
    (void)result;
    call->method->handle(call);
}

void call_await_refresh(struct call *call)
{
    ASSERT(!call->refreshed && !call->responded);
    release(call);
    call->refreshed = true;
    node_refresh_catalog(call->node, call_await(call, handle_again));
}

struct buffer *call_begin_message(struct call *call)
{
    call->responded = true;
    return grpc_call_begin_message(call->grpc);
}

void call_end_message(struct call *call)
{
    grpc_call_end_message(call->grpc);
}

void call_send(struct call *call, const ProtobufCMessage *response)
{
    struct buffer *output = call_begin_message(call);
    if (response != NULL) {
        message_pack(response, output);
    }
    call_end_message(call);
}

void call_reply(struct call *call, const ProtobufCMessage *response)
{
    call_send(call, response);
    call_finish(call);
}

void call_finish(struct call *call)
{
    release(call);
    grpc_call_finish(call->grpc, NULL);
}

void call_fail(struct call *call, const struct status *failure)
{
    if (failure->code == STATUS_NOT_FOUND && !call->refreshed && !call->responded) {
        call_await_refresh(call);
        return;
    }
    release(call);
    grpc_call_finish(call->grpc, failure);
}

void call_refuse(struct call *call, enum status_code code, const char *format, ...)
{
    struct status failure = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    call_fail(call, &failure);
}

void call_fail_with_details(struct call *call, const struct status *failure, struct bytes details)
{
    release(call);
    grpc_call_finish_with_details(call->grpc, failure, details);
}
