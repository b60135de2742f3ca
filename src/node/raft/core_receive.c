/* core_receive.c: what must be dropped, split or corrected before libraft sees a message.
 * core_step.c says who frees what. */
#include "node/raft/core_internal.h"

static bool is_stale(const struct core *core, const struct message *message)
{
    return message->term < core->state.term;
}

static bool log_has(const struct core *core, uint64_t index, uint64_t term)
{
    return history_term_at(&core->state.history, index) == term;
}

static struct step step_for(const struct core *core, const struct message *message,
                            struct raft_message *incoming)
{
    return (struct step){
        .event = {.type = RAFT_RECEIVE, .receive = {incoming}},
        .is_stale_request = is_stale(core, message),
    };
}

static void deliver(struct core *core, uint32_t sender_id, const struct message *message)
{
    struct raft_message incoming = translate_incoming(sender_id, message);
    struct step step = step_for(core, message, &incoming);
    core_run_step(core, &step);
}

/* Only the first entry may be a change. */
static void deliver_entries(struct core *core, uint32_t sender_id, const struct message *append)
{
    /* Guard 5: a new change would hide an unreported one, and a rollback would then go back two.
     * The new one proves that those before it committed. */
    if (append->entries[0].type == ENTRY_CHANGE && !is_stale(core, append) &&
        log_has(core, append->index, append->log_term)) {
        core_report_changes_through(core, append->index);
    }

    struct raft_entry offered[MESSAGE_MAX_ENTRIES];
    offered[0] = translate_entry(&append->entries[0]);
    offered[0].batch = raft_malloc(1);
    for (size_t index = 1; index < append->entry_count; index++) {
        offered[index] = translate_entry(&append->entries[index]);
    }
    struct raft_message incoming = translate_incoming(sender_id, append);
    incoming.append_entries.entries = offered;
    struct step step = step_for(core, append, &incoming);
    step.entries = append->entries;
    step.first_index = append->index + 1;
    if (core_run_step(core, &step)) {
        raft_free(offered[0].batch);
    }
    raft_free(offered[0].buf.base);
}

static void skip_entries(struct message *append, size_t count)
{
    if (count > 0) {
        append->index += count;
        append->log_term = append->entries[count - 1].term;
        append->entries += count;
        append->entry_count -= count;
    }
}

/* Guard 4: libraft files a change under the index of the first new entry in its message. */
static size_t count_until_next_change(const struct message *append)
{
    size_t count = 1;
    while (count < append->entry_count && append->entries[count].type != ENTRY_CHANGE) {
        count++;
    }
    return count;
}

static void receive_append(struct core *core, uint32_t sender_id, struct message append)
{
    /* Guard 3: entries from the very start would be added to the end of a trimmed log. */
    const struct marker *marker = &core->state.history.marker;
    if (!is_stale(core, &append) && append.index < marker->index) {
        skip_entries(&append, MIN(append.entry_count, marker->index - append.index));
        append.index = marker->index;
        append.log_term = marker->term;
    }

    if (append.entry_count == 0) {
        deliver(core, sender_id, &append);
    }
    while (append.entry_count > 0) {
        struct message part = append;
        part.entry_count = count_until_next_change(&append);
        deliver_entries(core, sender_id, &part);
        skip_entries(&append, part.entry_count);
    }
}

static void receive_marker(struct core *core, uint32_t sender_id, const struct message *message)
{
    if (core->installing) {
        return;
    }
    struct raft_message incoming = translate_incoming(sender_id, message);
    incoming.install_snapshot.conf = translate_membership(&message->marker.membership);
    struct step step = step_for(core, message, &incoming);
    step.marker = &message->marker;
    core_run_step(core, &step);
}

static void receive_from_leader(struct core *core, uint32_t sender_id,
                                const struct message *message)
{
    if (core->state.leading && message->term == core->state.term) {
        return; /* A term has one leader. */
    }
    if (!is_stale(core, message)) {
        core->leader_heard_at = core_now(core);
        core->leader_heard_term = message->term;
        core_end_suspicion(core);
    }
    if (message->type == MESSAGE_APPEND) {
        receive_append(core, sender_id, *message);
    } else {
        receive_marker(core, sender_id, message);
    }
}

static void receive_append_result(struct core *core, uint32_t sender_id, struct message result)
{
    bool is_current = core->state.leading && result.term == core->state.term;
    if (is_current && result.rejected_index == 0 && result.index > core->state.history.last_index) {
        return; /* libraft would count it as an acknowledgement of the whole log. */
    }
    /* Guard 8: a late rejection would move the follower's next index to or below its match. */
    if (is_current && result.rejected_index != 0) {
        uint64_t match_index = core_match_index(core, sender_id);
        if (result.rejected_index <= match_index) {
            return;
        }
        result.index = MAX(result.index, match_index);
    }
    deliver(core, sender_id, &result);
}

static void set_own_role(struct core *core, int role)
{
    struct raft_configuration *configuration = &core->raft.configuration;
    for (unsigned index = 0; index < configuration->n; index++) {
        if (configuration->servers[index].id == core->state.node_id) {
            configuration->servers[index].role = role;
        }
    }
}

static void receive_vote_request(struct core *core, uint32_t sender_id, struct message request)
{
    /* Guard 6: a standby may have been promoted without hearing of it, and its vote be needed.
     * This is the only write to libraft's state. */
    const struct member *self = membership_find(core_membership(core), core->state.node_id);
    if (self != NULL && !self->voter &&
        core_now(core) - core->leader_heard_at >= ELECTION_TIMEOUT) {
        request.disrupt = true;
        set_own_role(core, RAFT_VOTER);
        deliver(core, sender_id, &request);
        set_own_role(core, RAFT_STANDBY);
    } else {
        deliver(core, sender_id, &request);
    }
}

static void receive_commit(struct core *core, const struct message *notice)
{
    /* Until this node is in the notice's term, an older leader could still replace the entry. */
    if (notice->term <= core->state.term && log_has(core, notice->index, notice->log_term)) {
        core->state.commit_index = MAX(core->state.commit_index, notice->index);
    }
}

void core_receive(struct core *core, uint32_t sender_id, const struct message *message)
{
    switch (message->type) {
    case MESSAGE_APPEND:
    case MESSAGE_MARKER:
        receive_from_leader(core, sender_id, message);
        break;
    case MESSAGE_APPEND_RESULT:
        receive_append_result(core, sender_id, *message);
        break;
    case MESSAGE_VOTE:
        receive_vote_request(core, sender_id, *message);
        break;
    case MESSAGE_VOTE_RESULT:
        /* Guard 9: libraft reads a candidate's state whatever the role, and may step down. */
        if (core->state.campaigning) {
            deliver(core, sender_id, message);
        }
        break;
    case MESSAGE_COMMIT:
        receive_commit(core, message);
        break;
    default:
        deliver(core, sender_id, message);
    }
    core_follow_up(core);
}

bool core_would_install(const struct core *core, const struct message *message)
{
    const struct marker *marker = &message->marker;
    return !is_stale(core, message) && marker->index > core->state.history.marker.index &&
           !log_has(core, marker->index, marker->term);
}
