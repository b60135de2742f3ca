#include "node/calls.h"

#include "node/mail.h"
#include "node/presence.h"
#include "node/routing.h"

#define RESEND_DELAY_STEP (400 * MILLISECOND)

struct outgoing {
    struct calls *calls;
    struct request *request;
    uint64_t sequence;
    struct call_options options;
    struct buffer message;
    int64_t deadline;
    uint32_t asked_id; /* The last node that it was sent to. */
    int64_t resend_at;
    int64_t resend_delay;
    TAILQ_ENTRY(outgoing) link;
};

struct calls {
    TAILQ_HEAD(, outgoing) outgoing;
    uint64_t last_sequence;
};

struct calls *calls_create(void)
{
    struct calls *calls = NEW(struct calls);
    TAILQ_INIT(&calls->outgoing);
    return calls;
}

void calls_destroy(struct calls *calls)
{
    free(calls);
}

static void forget(void *holder)
{
    struct outgoing *call = holder;
    TAILQ_REMOVE(&call->calls->outgoing, call, link);
    buffer_free(&call->message);
    free(call);
}

static void finish(struct outgoing *call, const struct status *failure, struct bytes answer)
{
    struct request *request = call->request;
    forget(call);
    request_finish(request, failure, answer);
}

static void send_if_due(struct node *node, struct outgoing *call, int64_t now)
{
    uint32_t cluster_id = call->options.cluster_id;
    uint32_t node_id = cluster_id != 0 ? presence_leader(node, cluster_id) : call->options.node_id;
    if (node_id != 0 && (node_id != call->asked_id || now >= call->resend_at)) {
        struct bytes message = buffer_bytes(&call->message);
        mail_send(node, node_id, MESSAGE_CALL, &message, 1);
        call->resend_delay += RESEND_DELAY_STEP;
        call->resend_at = now + call->resend_delay;
    }
    call->asked_id = node_id;
}

void calls_ask(struct node *node, const struct call_options *options, struct request *request)
{
    struct calls *calls = node->calls;
    int64_t now = node_now(node);
    struct outgoing *call = NEW(struct outgoing);
    call->calls = calls;
    call->request = request;
    call->sequence = ++calls->last_sequence;
    call->options = *options;
    call->deadline = now + options->patience;

    struct batch_id id = {node->id, node->identity.boot, call->sequence};
    batch_id_encode(&id, &call->message);
    buffer_put_varint(&call->message, options->kind);
    buffer_put_varint(&call->message, catalog_version(node->machine.catalog));
    buffer_append(&call->message, options->question);

    TAILQ_INSERT_TAIL(&calls->outgoing, call, link);
    request_hold(request, forget, call);
    send_if_due(node, call, now);
    node_review_soon(node);
}

void calls_receive(struct node *node, const struct topology_node *sender, struct bytes message)
{
    (void)sender;
    struct reader reader = reader_of(message);
    struct batch_id id = batch_id_decode(&reader);
    struct outgoing *call;
    TAILQ_FOREACH (call, &node->calls->outgoing, link) {
        if (batch_id_equal(&id,
                           &(struct batch_id){node->id, node->identity.boot, call->sequence})) {
            struct bytes answer;
            struct status failure;
            bool succeeded = outcome_next(&reader, &answer, &failure);
            finish(call, succeeded ? NULL : &failure, answer);
            return;
        }
    }
}

static bool is_hopeless(struct node *node, const struct outgoing *call, int64_t now,
                        struct status *failure)
{
    uint32_t cluster_id = call->options.cluster_id;
    if (cluster_id != 0 && presence_leaderless_for(node, cluster_id) >= LEADERLESS_PATIENCE) {
        routing_explain_leaderless(node, cluster_id, failure);
        return true;
    }
    if (now >= call->deadline) {
        status_set(failure, STATUS_UNAVAILABLE, "Another node did not answer in time");
        return true;
    }
    return false;
}

void calls_review(struct node *node)
{
    struct outgoing *call = TAILQ_FIRST(&node->calls->outgoing);
    int64_t now = call == NULL ? 0 : node_now(node);
    while (call != NULL) {
        struct status failure;
        if (is_hopeless(node, call, now, &failure)) {
            /* Its owner may cancel any other call, so the rest wait for another review. */
            finish(call, &failure, BYTES_EMPTY);
            timer_start(&node->review_timer, 0);
            return;
        }
        send_if_due(node, call, now);
        call = TAILQ_NEXT(call, link);
    }
}
