/* exchange.h: the life of one Tablestore request, so that a handler holds only its own logic.
 *
 * A handler, and each continuation after it, must either answer or wait. If the client leaves
 * during a wait, the work is cancelled and no continuation runs.
 *
 * This node's catalog may lag, so the first NOT_FOUND is not sent: the catalog is refreshed and the
 * handler runs again. It must therefore have changed nothing when it fails with that code. */
#ifndef ROWBOAT_API_TABLESTORE_EXCHANGE_H
#define ROWBOAT_API_TABLESTORE_EXCHANGE_H

#include "api/bigtable/message.h"
#include "api/tablestore/envelope.h"
#include "api/tablestore/errors.h"
#include "node/node.h"

struct exchange;

typedef void exchange_handler(struct exchange *exchange);

/* `failure` is NULL on success. Both it and `result` are borrowed for the call. */
typedef void exchange_continuation(struct exchange *exchange, const struct status *failure,
                                   struct bytes result);

struct exchange {
    struct node *node;
    struct signer *signer;
    struct http_request *http;
    struct arena *arena; /* Freed with the exchange, which lives in it. */
    struct envelope envelope;
    struct method_meter *meter;
    int64_t started_at;

    struct bytes instance; /* Its full name in the catalog. */
    const void *message;   /* The request, of the action's type. */
    exchange_handler *handle;
    void *state;    /* The handler's. */
    bool refreshed; /* Whether the catalog has been refreshed for this request. */

    /* Private to exchange.c. */
    struct request request;
    exchange_continuation *resume;
};

/* Returns the request to pass to a node function. */
struct request *exchange_await(struct exchange *exchange, exchange_continuation *resume);

/* Refreshes the catalog and runs the handler again. Only while `refreshed` is false. */
void exchange_await_refresh(struct exchange *exchange);

/* Each of these answers, after which the exchange is gone. */
void exchange_reply(struct exchange *exchange, const ProtobufCMessage *response);
void exchange_fail(struct exchange *exchange, const struct status *failure);
void exchange_refuse(struct exchange *exchange, struct error_code code, const char *message);

/* A continuation that answers with the failure, or with the result as the body. */
void exchange_finish(struct exchange *exchange, const struct status *failure, struct bytes result);

#endif
