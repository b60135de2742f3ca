/* administration.c: handing leadership over, and changing who belongs to the group. */
#include "node/raft/driver.h"

#include <inttypes.h>

void driver_note_contact(struct consensus *consensus, uint32_t node_id)
{
    struct contact *chosen = &consensus->contacts[0];
    for (size_t index = 1; index < COUNT_OF(consensus->contacts); index++) {
        struct contact *contact = &consensus->contacts[index];
        if (chosen->node_id != node_id &&
            (contact->node_id == node_id || contact->heard_at < chosen->heard_at)) {
            chosen = contact;
        }
    }
    *chosen = (struct contact){node_id, runtime_now(consensus->runtime)};
}

/* On an idle log, a member that has just died still looks caught up. */
static bool is_responsive(const struct consensus *consensus, uint32_t node_id)
{
    for (size_t index = 0; index < COUNT_OF(consensus->contacts); index++) {
        const struct contact *contact = &consensus->contacts[index];
        if (contact->node_id == node_id) {
            return runtime_now(consensus->runtime) - contact->heard_at < ELECTION_TIMEOUT / 2;
        }
    }
    return false;
}

static const struct membership *membership_of(const struct consensus *consensus)
{
    return history_membership(&consensus->core_state->history);
}

static bool check_ready(const struct consensus *consensus, struct status *status)
{
    return consensus->state.ready ||
           FAIL(status, STATUS_UNAVAILABLE, "this node is not leading, or is handing over");
}

/* 0 if no other voter answers. */
static uint32_t most_current_voter(const struct consensus *consensus)
{
    const struct consensus_member *best = NULL;
    for (size_t index = 0; index < consensus->state.member_count; index++) {
        const struct consensus_member *member = &consensus->state.members[index];
        if (member->voter && is_responsive(consensus, member->id) &&
            (best == NULL || member->match_index > best->match_index)) {
            best = member;
        }
    }
    return best != NULL ? best->id : 0;
}

static bool choose_successor(const struct consensus *consensus, uint32_t *node_id,
                             struct status *status)
{
    uint32_t own_id = consensus->core_state->node_id;
    if (membership_is_quorum(membership_of(consensus), &own_id, 1)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "there is no other voter");
    }
    if (*node_id == 0) {
        *node_id = most_current_voter(consensus);
        return *node_id != 0 || FAIL(status, STATUS_UNAVAILABLE, "no other voter is answering");
    }
    if (*node_id == own_id || !membership_is_voter(membership_of(consensus), *node_id)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "node %" PRIu32 " is not another voter",
                    *node_id);
    }
    return true;
}

bool consensus_transfer(struct consensus *consensus, uint32_t node_id, struct status *status)
{
    if (!check_ready(consensus, status) || !choose_successor(consensus, &node_id, status)) {
        return false;
    }
    consensus->successor_id = node_id;
    consensus->transfer_deadline = runtime_now(consensus->runtime) + ELECTION_TIMEOUT;
    driver_changed(consensus);
    return true;
}

void driver_advance_transfer(struct consensus *consensus)
{
    uint32_t successor_id = consensus->successor_id;
    if (successor_id == 0) {
        return;
    }
    if (core_match_index(consensus->core, successor_id) == consensus->state.last_index) {
        core_transfer(consensus->core, successor_id);
    } else if (runtime_now(consensus->runtime) < consensus->transfer_deadline) {
        return;
    }
    consensus->successor_id = 0;
    driver_changed(consensus);
}

static bool add_standby(struct membership *membership, uint32_t node_id, struct status *status)
{
    if (node_id == 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "a node's id cannot be 0");
    }
    if (membership_find(membership, node_id) != NULL) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "node %" PRIu32 " is already a member", node_id);
    }
    if (membership->count == MAX_CLUSTER_NODES) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "a cluster has at most %d nodes",
                    MAX_CLUSTER_NODES);
    }
    membership_put(membership, (struct member){.id = node_id});
    return true;
}

static bool check_member(const struct membership *membership, uint32_t node_id,
                         struct status *status)
{
    return membership_find(membership, node_id) != NULL ||
           FAIL(status, STATUS_NOT_FOUND, "node %" PRIu32 " is not a member", node_id);
}

/* It must have the entry that added it, or it could not vote if it missed its promotion. */
static bool has_caught_up(const struct consensus *consensus, uint32_t node_id)
{
    const struct history *history = &consensus->core_state->history;
    uint64_t match_index = core_match_index(consensus->core, node_id);
    return is_responsive(consensus, node_id) && match_index >= history_membership_index(history) &&
           history->last_index - match_index < MAX_UNACKNOWLEDGED_ENTRIES;
}

static bool promote(const struct consensus *consensus, struct membership *membership,
                    uint32_t node_id, struct status *status)
{
    if (!check_member(membership, node_id, status)) {
        return false;
    }
    if (membership_is_voter(membership, node_id)) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "node %" PRIu32 " is already a voter", node_id);
    }
    if (!has_caught_up(consensus, node_id)) {
        return FAIL(status, STATUS_UNAVAILABLE, "node %" PRIu32 " has not caught up", node_id);
    }
    membership_put(membership, (struct member){.id = node_id, .voter = true});
    return true;
}

static bool remove_member(const struct consensus *consensus, struct membership *membership,
                          uint32_t node_id, struct status *status)
{
    if (!check_member(membership, node_id, status)) {
        return false;
    }
    if (node_id == consensus->core_state->node_id) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "node %" PRIu32 " leads, and must hand over before it is removed", node_id);
    }
    membership_remove(membership, node_id);
    return true;
}

static bool edit_membership(const struct consensus *consensus, struct membership *membership,
                            enum consensus_change change, uint32_t node_id, struct status *status)
{
    if (change == CONSENSUS_ADD_STANDBY) {
        return add_standby(membership, node_id, status);
    }
    if (change == CONSENSUS_PROMOTE) {
        return promote(consensus, membership, node_id, status);
    }
    return remove_member(consensus, membership, node_id, status);
}

bool consensus_change_member(struct consensus *consensus, enum consensus_change change,
                             uint32_t node_id, struct status *status)
{
    const struct core_state *state = consensus->core_state;
    if (!check_ready(consensus, status)) {
        return false;
    }
    if (history_membership_index(&state->history) > state->commit_index) {
        return FAIL(status, STATUS_UNAVAILABLE, "another change of membership is under way");
    }
    struct membership membership = *membership_of(consensus);
    if (!edit_membership(consensus, &membership, change, node_id, status)) {
        return false;
    }
    core_change(consensus->core, &membership);
    driver_changed(consensus);
    return true;
}
