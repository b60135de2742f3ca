#include "node/stability.h"

#include "node/calls.h"
#include "node/proposer.h"
#include "node/routing.h"

void stability_mark(struct node *node, struct route route, struct request *request)
{
    proposer_propose(node, &route, (struct operation){.kind = OPERATION_MARK}, request);
}

struct poll;

struct voter {
    struct poll *poll;
    uint32_t cluster_id;
    struct request call;
};

struct poll {
    struct node *node;
    struct request *request;
    struct buffer question;
    int64_t deadline;
    struct voter voters[MAX_CLUSTERS];
    size_t undecided_count;
};

static void destroy(void *holder)
{
    struct poll *poll = holder;
    for (size_t index = 0; index < COUNT_OF(poll->voters); index++) {
        request_cancel(&poll->voters[index].call);
    }
    buffer_free(&poll->question);
    free(poll);
}

static void finish(struct poll *poll, const struct status *failure, uint8_t stable)
{
    struct request *request = poll->request;
    destroy(poll);
    request_finish(request, failure, bytes_of(&stable, sizeof stable));
}

static void ask(struct voter *voter)
{
    struct poll *poll = voter->poll;
    struct call_options options = {
        .kind = CALL_STABILITY,
        .question = buffer_bytes(&poll->question),
        .cluster_id = voter->cluster_id,
        .patience = poll->deadline - node_now(poll->node),
    };
    calls_ask(poll->node, &options, &voter->call);
}

static bool all_were_asked(const struct poll *poll, struct reader *cluster_ids)
{
    while (reader_has_more(cluster_ids)) {
        uint64_t cluster_id = reader_varint(cluster_ids);
        size_t index = 0;
        while (index < COUNT_OF(poll->voters) && poll->voters[index].cluster_id != cluster_id) {
            index++;
        }
        if (index == COUNT_OF(poll->voters)) {
            return false;
        }
    }
    return true;
}

/* An answer is a yes or no, then the clusters that the voter counts. */
static void answered(struct request *call, const struct status *failure, struct bytes answer)
{
    struct voter *voter = CONTAINER_OF(call, struct voter, call);
    struct poll *poll = voter->poll;
    struct reader reader = reader_of(answer);
    if (failure != NULL) {
        finish(poll, failure->code == STATUS_UNAVAILABLE ? NULL : failure, false);
    } else if (reader_byte(&reader) == 0) {
        ask(voter);
    } else if (!all_were_asked(poll, &reader)) {
        finish(poll, NULL, false);
    } else if (--poll->undecided_count == 0) {
        finish(poll, NULL, true);
    }
}

void stability_await(struct node *node, struct log_place place, int64_t patience,
                     struct request *request)
{
    struct poll *poll = NEW(struct poll);
    poll->node = node;
    poll->request = request;
    poll->deadline = node_now(node) + patience;
    log_place_encode(place, &poll->question);
    request_hold(request, destroy, poll);

    poll->undecided_count = node->topology->cluster_count;
    for (size_t index = 0; index < poll->undecided_count; index++) {
        struct voter *voter = &poll->voters[index];
        *voter = (struct voter){poll, node->topology->clusters[index].id, {.done = answered}};
        ask(voter);
    }
}

bool stability_is_ripe(struct node *node, struct bytes question)
{
    struct reader reader = reader_of(question);
    return ledger_is_stable(&node->machine.ledger, log_place_decode(&reader));
}

bool stability_answer(struct node *node, struct bytes question, struct buffer *answer,
                      struct status *status)
{
    const struct ledger *ledger = &node->machine.ledger;
    struct reader reader = reader_of(question);
    uint32_t origin_id = log_place_decode(&reader).origin_id;
    if (origin_id <= node->machine.last_cluster_id && ledger_find(ledger, origin_id) == NULL) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "The cluster that issued this token has been removed. Generate another");
    }
    buffer_put_byte(answer, stability_is_ripe(node, question));
    for (size_t index = 0; index < ledger->count; index++) {
        if (ledger->accounts[index].standing == STANDING_MEMBER) {
            buffer_put_varint(answer, ledger->accounts[index].cluster_id);
        }
    }
    return true;
}
