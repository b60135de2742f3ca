#include "api/tablestore/exchange.h"

#include "api/tablestore/responses.h"

static void on_done(struct request *request, const struct status *failure, struct bytes result)
{
    struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);
    exchange->resume(exchange, failure, result);
}

static void on_cancelled(void *context)
{
    struct exchange *exchange = context;
    request_cancel(&exchange->request);
}

struct request *exchange_await(struct exchange *exchange, exchange_continuation *resume)
{
    exchange->resume = resume;
    exchange->request.done = on_done;
    http_request_observe(exchange->http, on_cancelled, exchange);
    return &exchange->request;
}

static void start_again(struct exchange *exchange, const struct status *failure,
                        struct bytes result)
{
    (void)failure;
    (void)result;
    exchange->handle(exchange);
}

void exchange_await_refresh(struct exchange *exchange)
{
    exchange->refreshed = true;
    node_refresh_catalog(exchange->node, exchange_await(exchange, start_again));
}

static void respond(struct exchange *exchange, enum status_code outcome, unsigned http_code,
                    struct bytes body)
{
    struct runtime *runtime = node_runtime(exchange->node);
    struct seal seal;
    envelope_seal(&exchange->envelope, exchange->signer, body, runtime->wall_micros(runtime),
                  random_next(&runtime->random), &seal);
    method_meter_add(exchange->meter, outcome, runtime_now(runtime) - exchange->started_at);
    http_request_respond(exchange->http, http_code, seal.headers, seal.header_count, body);
}

void exchange_reply(struct exchange *exchange, const ProtobufCMessage *response)
{
    respond(exchange, STATUS_OK, 200, response_pack(response, exchange->arena));
}

static void respond_with_error(struct exchange *exchange, enum status_code outcome,
                               struct error_code code, const char *message)
{
    Ots__Error error = error_describe(code, message);
    respond(exchange, outcome, code.http_code, response_pack(&error.base, exchange->arena));
}

void exchange_refuse(struct exchange *exchange, struct error_code code, const char *message)
{
    respond_with_error(exchange, STATUS_INVALID_ARGUMENT, code, message);
}

void exchange_fail(struct exchange *exchange, const struct status *failure)
{
    if (failure->code == STATUS_NOT_FOUND && !exchange->refreshed) {
        exchange_await_refresh(exchange);
    } else {
        respond_with_error(exchange, failure->code, error_code_of(failure->code), failure->message);
    }
}

void exchange_finish(struct exchange *exchange, const struct status *failure, struct bytes result)
{
    if (failure != NULL) {
        exchange_fail(exchange, failure);
    } else {
        respond(exchange, STATUS_OK, 200, result);
    }
}
