#include "node/services.h"

#include "node/calls.h"
#include "node/mail.h"
#include "node/routing.h"
#include "node/waits.h"

#define RIPENING_PATIENCE (1 * SECOND)

struct incoming {
    struct node *node;
    const struct service *service;
    struct batch_id id;
    uint64_t catalog_version;
    struct buffer question;
    struct request catch_up;
    struct wait wait;
    LIST_ENTRY(incoming) link;
};

struct services {
    const struct service *table;
    LIST_HEAD(, incoming) incoming;
};

struct services *services_create(const struct service *table)
{
    struct services *services = NEW(struct services);
    services->table = table;
    return services;
}

static void forget(struct incoming *call)
{
    request_cancel(&call->catch_up);
    wait_cancel(&call->wait);
    LIST_REMOVE(call, link);
    buffer_free(&call->question);
    free(call);
}

void services_destroy(struct services *services)
{
    struct incoming *call;
    struct incoming *next;
    LIST_FOREACH_SAFE(call, &services->incoming, link, next)
    {
        forget(call);
    }
    free(services);
}

static void reply(struct incoming *call, const struct status *failure, struct bytes answer)
{
    struct buffer message = {0};
    batch_id_encode(&call->id, &message);
    outcome_put(&message, failure, answer);
    mail_send(call->node, call->id.node_id, MESSAGE_ANSWER,
              &(struct bytes){message.data, message.size}, 1);
    buffer_free(&message);
    forget(call);
}

static bool knows_catalog(const struct incoming *call)
{
    return !call->service->catches_up ||
           catalog_version(call->node->machine.catalog) >= call->catalog_version;
}

static bool can_answer(struct wait *wait)
{
    const struct incoming *call = CONTAINER_OF(wait, struct incoming, wait);
    const struct service *service = call->service;
    return knows_catalog(call) && (service->is_ripe == NULL ||
                                   service->is_ripe(call->node, buffer_bytes(&call->question)));
}

static void answer(struct wait *wait, bool ripe)
{
    (void)ripe;
    struct incoming *call = CONTAINER_OF(wait, struct incoming, wait);
    struct node *node = call->node;
    struct buffer result = {0};
    struct status failure;
    bool answered =
        knows_catalog(call)
            ? call->service->answer(node, buffer_bytes(&call->question), &result, &failure)
            : FAIL(&failure, STATUS_UNAVAILABLE, "Cluster %s has yet to receive a change of schema",
                   routing_cluster_name(node, node->cluster_id));
    reply(call, answered ? NULL : &failure, buffer_bytes(&result));
    buffer_free(&result);
}

static void answer_when_ripe(struct incoming *call)
{
    if (can_answer(&call->wait)) {
        answer(&call->wait, true);
    } else {
        wait_begin(call->node, &call->wait, RIPENING_PATIENCE);
    }
}

static void caught_up(struct request *request, const struct status *failure, struct bytes result)
{
    struct incoming *call = CONTAINER_OF(request, struct incoming, catch_up);
    if (failure != NULL) {
        reply(call, failure, result);
    } else {
        answer_when_ripe(call);
    }
}

static bool is_under_way(const struct services *services, const struct batch_id *id)
{
    const struct incoming *call;
    LIST_FOREACH(call, &services->incoming, link)
    {
        if (batch_id_equal(&call->id, id)) {
            return true;
        }
    }
    return false;
}

void services_receive(struct node *node, const struct topology_node *sender, struct bytes message)
{
    struct reader reader = reader_of(message);
    struct batch_id id = batch_id_decode(&reader);
    enum call_kind kind = (enum call_kind)reader_bounded(&reader, CALL_LAST);
    uint64_t version = reader_varint(&reader);
    if (reader.failed || id.node_id != sender->id || is_under_way(node->services, &id)) {
        return;
    }
    struct incoming *call = NEW(struct incoming);
    call->node = node;
    call->service = &node->services->table[kind];
    call->id = id;
    call->catalog_version = version;
    buffer_assign(&call->question, reader.rest);
    call->catch_up.done = caught_up;
    call->wait = (struct wait){.is_met = can_answer, .finish = answer};
    LIST_INSERT_HEAD(&node->services->incoming, call, link);

    if (call->service->catches_up && !node_is_current(node)) {
        node_catch_up(node, NULL, &call->catch_up);
    } else {
        answer_when_ripe(call);
    }
}
