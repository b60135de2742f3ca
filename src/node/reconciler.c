#include "node/reconciler.h"

#include "node/amendment.h"
#include "node/presence.h"

struct reconciler {
    uint64_t term;
    uint64_t changed_index; /* The log's end when this leader last changed the group. */
    struct request farewell;
    bool bidding_farewell;
};

static void farewell_done(struct request *request, const struct status *failure,
                          struct bytes result)
{
    (void)failure; /* The next tick tries again. */
    (void)result;
    CONTAINER_OF(request, struct reconciler, farewell)->bidding_farewell = false;
}

struct reconciler *reconciler_create(void)
{
    struct reconciler *reconciler = NEW(struct reconciler);
    reconciler->farewell.done = farewell_done;
    return reconciler;
}

void reconciler_destroy(struct reconciler *reconciler)
{
    request_cancel(&reconciler->farewell);
    free(reconciler);
}

static const struct consensus_member *find_in_group(const struct node *node, uint32_t node_id)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    for (size_t index = 0; index < state->member_count; index++) {
        if (state->members[index].id == node_id) {
            return &state->members[index];
        }
    }
    return NULL;
}

/* A refusal only means "not yet". */
static bool change_group(struct node *node, enum consensus_change change,
                         const struct topology_node *member, const char *news)
{
    struct status refusal;
    if (!consensus_change_member(node->consensus, change, member->id, &refusal)) {
        return false;
    }
    node->reconciler->changed_index = consensus_state(node->consensus)->last_index;
    LOG_INFO(&node->runtime->logger, "%s %s", member->config->name, news);
    return true;
}

static bool plan_farewell(struct amendment *amendment, struct topology *topology,
                          struct catalog_change *change, struct status *status)
{
    (void)change;
    if (topology_find_node(topology, amendment->subject_id) == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "the node has gone already");
    }
    topology_remove_node(topology, amendment->subject_id);
    return true;
}

static void bid_farewell(struct node *node, const struct topology_node *member)
{
    struct reconciler *reconciler = node->reconciler;
    if (!reconciler->bidding_farewell) {
        reconciler->bidding_farewell = true;
        struct amendment *amendment =
            amendment_create(node, member->config->name, &reconciler->farewell);
        amendment->subject_id = member->id;
        amendment_edit(amendment, plan_farewell, amendment_succeed);
    }
}

/* Its replacement may still be a standby. */
static bool others_have_quorum(const struct node *node, uint32_t leaving_id)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    size_t voters = 0;
    size_t running = 0;
    for (size_t index = 0; index < state->member_count; index++) {
        const struct consensus_member *member = &state->members[index];
        if (member->voter && member->id != leaving_id) {
            voters++;
            running += presence_note(node, member->id) != NULL;
        }
    }
    return 2 * running > voters;
}

/* These return whether they have changed the group. */
static bool see_out(struct node *node, const struct topology_node *member)
{
    if (find_in_group(node, member->id) == NULL) {
        bid_farewell(node, member);
        return false;
    }
    if (!others_have_quorum(node, member->id)) {
        return false;
    }
    struct status refusal;
    return member->id == node->id ? consensus_transfer(node->consensus, 0, &refusal)
                                  : change_group(node, CONSENSUS_REMOVE, member, "has left");
}

static bool see_in(struct node *node, const struct topology_node *member)
{
    const struct consensus_member *in_group = find_in_group(node, member->id);
    if (in_group == NULL) {
        return change_group(node, CONSENSUS_ADD_STANDBY, member, "has joined, and is catching up");
    }
    return !in_group->voter && change_group(node, CONSENSUS_PROMOTE, member, "now votes");
}

/* A leader acts only on a topology that its own log has, so that the next one knows as much. */
void reconciler_tick(struct node *node)
{
    struct reconciler *reconciler = node->reconciler;
    const struct consensus_state *state = consensus_state(node->consensus);
    if (state->term != reconciler->term) {
        reconciler->term = state->term;
        reconciler->changed_index = 0;
    }
    if (!state->ready || state->commit_index < reconciler->changed_index ||
        node->machine.topology_version != node->topology->version) {
        return;
    }
    for (size_t index = 0; index < node->topology->node_count; index++) {
        const struct topology_node *member = &node->topology->nodes[index];
        bool goes = member->leaving || identity_has_shut_out(&node->identity, member->id);
        if (member->cluster_id == node->cluster_id &&
            (goes ? see_out(node, member) : see_in(node, member))) {
            return;
        }
    }
}

bool reconciler_answer_transfer(struct node *node, struct bytes question, struct buffer *answer,
                                struct status *status)
{
    (void)answer;
    struct reader reader = reader_of(question);
    uint32_t successor_id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    if (presence_note(node, successor_id) == NULL) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "the leader cannot reach that node");
    }
    return successor_id == node->id || consensus_transfer(node->consensus, successor_id, status);
}
