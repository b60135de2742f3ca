/* handover.c: passing on leadership before a graceful stop. */
#include "node/presence.h"
#include "node/waits.h"

#define HANDOVER_PATIENCE (2 * SECOND)

struct handover {
    struct node *node;
    struct request *request;
    uint32_t successor_id; /* 0 if nothing is being transferred. */
    struct wait wait;
};

static void destroy(void *holder)
{
    struct handover *handover = holder;
    wait_cancel(&handover->wait);
    free(handover);
}

static bool is_over(struct wait *wait)
{
    const struct handover *handover = CONTAINER_OF(wait, struct handover, wait);
    uint32_t leader_id = presence_leader(handover->node, handover->node->cluster_id);
    /* The successor may be stopping too, as when a whole deployment is. */
    return handover->successor_id == 0 ||
           presence_note(handover->node, handover->successor_id) == NULL ||
           (leader_id != 0 && leader_id != handover->node->id);
}

static void finish(struct wait *wait, bool met)
{
    (void)met;
    struct handover *handover = CONTAINER_OF(wait, struct handover, wait);
    struct request *request = handover->request;
    destroy(handover);
    request_finish(request, NULL, BYTES_EMPTY);
}

/* The voter within reach that has the most of the log, or 0. */
static uint32_t choose_successor(const struct node *node)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    const struct consensus_member *best = NULL;
    for (size_t index = 0; index < state->member_count; index++) {
        const struct consensus_member *member = &state->members[index];
        if (member->voter && member->id != node->id && presence_note(node, member->id) != NULL &&
            (best == NULL || member->match_index > best->match_index)) {
            best = member;
        }
    }
    return best == NULL ? 0 : best->id;
}

void node_hand_over(struct node *node, struct request *request)
{
    uint32_t successor_id = node_leads(node) ? choose_successor(node) : 0;
    struct status ignored; /* The others then elect a leader once this node has gone. */
    bool transferring =
        successor_id != 0 && consensus_transfer(node->consensus, successor_id, &ignored);
    struct handover *handover = NEW(struct handover);
    *handover = (struct handover){
        .node = node,
        .request = request,
        .successor_id = transferring ? successor_id : 0,
        .wait = {.is_met = is_over, .finish = finish},
    };
    request_hold(request, destroy, handover);
    wait_begin(node, &handover->wait, HANDOVER_PATIENCE);
}
