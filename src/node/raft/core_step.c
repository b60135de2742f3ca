/* core_step.c: the one call to raft_step(), and all that its updates ask for.
 *
 * Who frees what:
 *   - libraft never sees a payload, only a change in its own encoding, which stays ours.
 *   - It frees `batch` of the first received entry unless it stores entries. We give it a token.
 *   - The barrier that it adds on winning an election is its own, but that `batch` is ours.
 *   - It takes the configuration in any event.
 *   - A received marker's configuration comes back to us if it starts an install, and leaks if one
 *     is running. Otherwise libraft frees it.
 *   - Outgoing messages are lent until the next step. */
#include "node/raft/core_internal.h"

#include "base/assert.h"
#include "base/memory.h"

enum {
    MAX_HELD_MESSAGES = 1024
};

static struct vote current_vote(const struct core *core)
{
    return (struct vote){raft_current_term(&core->raft), (uint32_t)raft_voted_for(&core->raft)};
}

/* Sending */

static bool must_hold(const struct core *core)
{
    struct vote vote = current_vote(core);
    if (vote.term != core->synced_vote.term || vote.voted_for != core->synced_vote.voted_for) {
        return true;
    }
    /* Guard 7: if a follower had the change and a crash took it from the leader, the leader could
     * need the vote of a node that has a longer log and no longer campaigns. */
    return core->unsynced_change_index > core->synced_index;
}

static void send_or_hold(struct core *core, uint32_t node_id, const struct message *message)
{
    if (!core->state.holding) {
        core->host->send(core->context, node_id, message);
    } else if (core->held_count < MAX_HELD_MESSAGES) {
        core->held =
            memory_grow(core->held, &core->held_capacity, core->held_count + 1, sizeof *core->held);
        core->held[core->held_count++] = (struct held_message){node_id, *message};
    }
}

void core_update_hold(struct core *core)
{
    core->state.holding = must_hold(core);
    if (!core->state.holding) {
        for (size_t index = 0; index < core->held_count; index++) {
            core->host->send(core->context, core->held[index].node_id, &core->held[index].message);
        }
        core->held_count = 0;
    }
}

static void emit(struct core *core, const struct step *step, const struct raft_message *outgoing)
{
    struct message message = translate_outgoing(outgoing);
    if (message.type == MESSAGE_MARKER) {
        message.marker = core->state.history.marker;
    }
    /* Guard 1: the index is uninitialised, and could pass for an acknowledgement. */
    if (message.type == MESSAGE_APPEND_RESULT && step->is_stale_request) {
        message.index = 0;
    }
    /* Guard 10: a refused pre-vote echoes the candidate's term, and so never corrects it. */
    if (message.type == MESSAGE_VOTE_RESULT) {
        message.term = MAX(message.term, core->state.term);
    }
    send_or_hold(core, (uint32_t)outgoing->server_id, &message);
}

/* Stepping */

static void forget_from(struct core *core, uint64_t index)
{
    core->synced_index = MIN(core->synced_index, index - 1);
    if (core->unsynced_change_index >= index) {
        core->unsynced_change_index = 0;
    }
}

static void store_entries(struct core *core, uint64_t index, const struct entry *entries,
                          size_t count)
{
    if (index <= core->state.history.last_index) {
        ASSERT(index > core->state.commit_index);
        history_truncate(&core->state.history, index);
        forget_from(core, index);
    }
    for (size_t offset = 0; offset < count; offset++) {
        history_append(&core->state.history, &entries[offset]);
    }
    core->host->store_entries(core->context, index, entries, count);
}

static void handle_entries(struct core *core, const struct step *step,
                           const struct raft_update *update)
{
    uint64_t index = update->entries.index;
    if (step->entries != NULL) {
        store_entries(core, index, step->entries + (index - step->first_index), update->entries.n);
        return;
    }
    struct entry barrier = {.term = update->entries.batch[0].term, .type = ENTRY_BARRIER};
    raft_free(update->entries.batch[0].batch);
    store_entries(core, index, &barrier, 1);
}

static void begin_install(struct core *core, const struct marker *marker,
                          struct raft_update *update)
{
    ASSERT(marker != NULL);
    raft_configuration_close(&update->snapshot.metadata.configuration);
    history_restart(&core->state.history, marker->index + 1);
    history_set_marker(&core->state.history, marker, marker->index + 1);
    forget_from(core, 1);
    core->installing = true;
    core->host->install_marker(core->context, marker);
}

/* libraft goes on naming the old leader after a vote request has raised the term. */
static uint32_t followed_leader(struct core *core)
{
    raft_id leader_id;
    const char *address;
    raft_leader(&core->raft, &leader_id, &address);
    return core->leader_heard_term == raft_current_term(&core->raft) ? (uint32_t)leader_id : 0;
}

static void read_state(struct core *core)
{
    struct core_state *state = &core->state;
    state->leading = raft_state(&core->raft) == RAFT_LEADER;
    state->campaigning = raft_state(&core->raft) == RAFT_CANDIDATE;
    state->transferring = raft_transferee(&core->raft) != 0;
    state->leader_id = state->leading ? state->node_id : followed_leader(core);
    state->term = raft_current_term(&core->raft);
    state->commit_index = MAX(state->commit_index, raft_commit_index(&core->raft));
    if (!state->leading) {
        state->barrier_index = 0;
    }
}

bool core_run_step(struct core *core, struct step *step)
{
    struct raft_update update;
    step->event.time = (raft_time)(core_now(core) / MILLISECOND);
    int error = raft_step(&core->raft, &step->event, &update);
    if (error != 0) {
        struct status cause;
        status_set(&cause, STATUS_INTERNAL, "libraft failed: %s", raft_strerror(error));
        core->host->fail(core->context, &cause);
        UNREACHABLE();
    }

    if (update.flags & (RAFT_UPDATE_CURRENT_TERM | RAFT_UPDATE_VOTED_FOR)) {
        core->host->store_vote(core->context, current_vote(core));
    }
    if (update.flags & (RAFT_UPDATE_ENTRIES)) {
        handle_entries(core, step, &update);
    }
    if (update.flags & (RAFT_UPDATE_SNAPSHOT)) {
        begin_install(core, step->marker, &update);
    }
    read_state(core);
    core_update_hold(core);
    for (unsigned index = 0; index < update.messages.n; index++) {
        emit(core, step, &update.messages.batch[index]);
    }
    return (update.flags & (RAFT_UPDATE_ENTRIES)) != 0;
}

void core_run_event(struct core *core, struct raft_event event)
{
    core_run_step(core, &(struct step){.event = event});
}

void core_submit_entry(struct core *core, enum entry_type type, struct bytes payload)
{
    struct entry entry = {core->state.term, type, payload};
    struct raft_entry offered = translate_entry(&entry);
    offered.batch = &offered; /* Anything but NULL. */
    struct step step = {
        .event = {.type = RAFT_SUBMIT, .submit = {&offered, 1}},
        .entries = &entry,
        .first_index = core->state.history.last_index + 1,
    };
    core_run_step(core, &step);
    raft_free(offered.buf.base);
}

void core_report_changes_through(struct core *core, uint64_t committed_index)
{
    const struct history *history = &core->state.history;
    for (size_t index = 0; index < history->change_count; index++) {
        const struct change *change = &history->changes[index];
        if (change->index > core->reported_change_index && change->index <= committed_index) {
            struct raft_event event = {.type = RAFT_CONFIGURATION};
            event.configuration.index = change->index;
            event.configuration.conf = translate_membership(&change->membership);
            core->reported_change_index = change->index;
            core_run_event(core, event);
        }
    }
}

void core_set_election_timeout(struct core *core)
{
    int64_t timeout =
        core->suspicious_until != 0 ? HEARTBEAT_INTERVAL : ELECTION_TIMEOUT + core->pause;
    raft_set_election_timeout(&core->raft, (unsigned)(timeout / MILLISECOND));
}

void core_end_suspicion(struct core *core)
{
    if (core->suspicious_until != 0) {
        core->suspicious_until = 0;
        core_set_election_timeout(core);
    }
}

void core_follow_up(struct core *core)
{
    core_report_changes_through(core, core->state.commit_index);
    if (core->state.leading && core->state.barrier_index == 0) {
        core_end_suspicion(core);
        core->state.barrier_index = core->state.history.last_index + 1;
        core_submit_entry(core, ENTRY_BARRIER, BYTES_EMPTY);
    }
}
