/* core.c: every call to raft_step(), with the guards and the ownership rules that it needs.
 *
 * libraft 0.22.1 has twelve defects that can lose a committed entry, split the replicas or stall
 * elections. README.md lists them. Each guard is marked with its number, here and in its test.
 *
 * Who frees what:
 *   - libraft never sees a payload, only a change in its own encoding, which stays ours.
 *   - It frees `batch` of the first received entry unless it stores entries. We give it a token.
 *   - The barrier that it adds on winning an election is its own, but that `batch` is ours.
 *   - It takes the configuration in any event.
 *   - A received marker's configuration comes back to us if it starts an install, and leaks if one
 *     is running. Otherwise libraft frees it.
 *   - Outgoing messages are lent until the next step. */
#include "node/raft/core.h"

#include "base/assert.h"
#include "base/memory.h"
#include "node/raft/translate.h"

/* Guard 11: a leader ignores a follower for this long if one marker overtakes another. */
#define MARKER_TIMEOUT ELECTION_TIMEOUT
#define SUSPICIOUS_ELECTION_TIMEOUT HEARTBEAT_INTERVAL

enum {
    MAX_HELD_MESSAGES = 1024
};

struct held_message {
    uint32_t node_id;
    struct message message;
};

struct core {
    struct raft raft;
    struct core_state state;
    const struct core_host *host;
    void *context;

    struct vote synced_vote;
    uint64_t synced_index;
    uint64_t unsynced_change_index; /* Of a change that this node submitted. */
    uint64_t reported_change_index; /* libraft knows that changes through here have committed. */
    bool installing;
    int64_t leader_heard_at;
    int64_t suspicious_until; /* 0 unless the election timeout is shortened. */

    struct held_message *held;
    size_t held_count;
    size_t held_capacity;
};

/* An event, with what libraft's update will not say about it. */
struct step {
    struct raft_event event;
    const struct entry *entries; /* Those that the event offers, from `first_index` on. */
    uint64_t first_index;
    const struct marker *marker;
    bool is_stale_request;
};

static int64_t now(const struct core *core)
{
    return core->host->now(core->context);
}

static const struct membership *membership_of(const struct core *core)
{
    return history_membership(&core->state.history);
}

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

static void update_hold(struct core *core)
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

static void read_state(struct core *core)
{
    struct core_state *state = &core->state;
    raft_id leader_id;
    const char *address;
    raft_leader(&core->raft, &leader_id, &address);
    state->leading = raft_state(&core->raft) == RAFT_LEADER;
    state->campaigning = raft_state(&core->raft) == RAFT_CANDIDATE;
    state->transferring = raft_transferee(&core->raft) != 0;
    state->leader_id = state->leading ? state->node_id : (uint32_t)leader_id;
    state->term = raft_current_term(&core->raft);
    state->commit_index = MAX(state->commit_index, raft_commit_index(&core->raft));
    if (!state->leading) {
        state->barrier_index = 0;
    }
}

/* Returns whether libraft stored entries. */
static bool run_step(struct core *core, struct step *step)
{
    struct raft_update update;
    step->event.time = (raft_time)(now(core) / MILLISECOND);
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
    update_hold(core);
    for (unsigned index = 0; index < update.messages.n; index++) {
        emit(core, step, &update.messages.batch[index]);
    }
    return (update.flags & (RAFT_UPDATE_ENTRIES)) != 0;
}

static void run_event(struct core *core, struct raft_event event)
{
    run_step(core, &(struct step){.event = event});
}

/* The caller passes the result's `buf.base` to raft_free(). */
static struct raft_entry offer_entry(const struct entry *entry)
{
    struct raft_entry offered = translate_entry(entry);
    if (entry->type == ENTRY_CHANGE) {
        struct membership membership = entry_membership(entry);
        offered.buf = translate_change(&membership);
    }
    return offered;
}

static void submit(struct core *core, enum entry_type type, struct bytes payload)
{
    struct entry entry = {core->state.term, type, payload};
    struct raft_entry offered = offer_entry(&entry);
    offered.batch = &offered; /* Anything but NULL. */
    struct step step = {
        .event = {.type = RAFT_SUBMIT, .submit = {&offered, 1}},
        .entries = &entry,
        .first_index = core->state.history.last_index + 1,
    };
    run_step(core, &step);
    raft_free(offered.buf.base);
}

static void report_changes_through(struct core *core, uint64_t committed_index)
{
    const struct history *history = &core->state.history;
    for (size_t index = 0; index < history->change_count; index++) {
        const struct change *change = &history->changes[index];
        if (change->index > core->reported_change_index && change->index <= committed_index) {
            struct raft_event event = {.type = RAFT_CONFIGURATION};
            event.configuration.index = change->index;
            event.configuration.conf = translate_membership(&change->membership);
            core->reported_change_index = change->index;
            run_event(core, event);
        }
    }
}

static void end_suspicion(struct core *core)
{
    if (core->suspicious_until != 0) {
        core->suspicious_until = 0;
        raft_set_election_timeout(&core->raft, ELECTION_TIMEOUT / MILLISECOND);
    }
}

/* Takes the steps that the last ones call for. */
static void follow_up(struct core *core)
{
    report_changes_through(core, core->state.commit_index);
    if (core->state.leading && core->state.barrier_index == 0) {
        end_suspicion(core);
        core->state.barrier_index = core->state.history.last_index + 1;
        submit(core, ENTRY_BARRIER, BYTES_EMPTY);
    }
}

/* Receiving */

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
    run_step(core, &step);
}

/* Only the first entry may be a change. */
static void deliver_entries(struct core *core, uint32_t sender_id, const struct message *append)
{
    /* Guard 5: a new change would hide an unreported one, and a rollback would then go back two.
     * The new one proves that those before it committed. */
    if (append->entries[0].type == ENTRY_CHANGE && !is_stale(core, append) &&
        log_has(core, append->index, append->log_term)) {
        report_changes_through(core, append->index);
    }

    struct raft_entry offered[MESSAGE_MAX_ENTRIES];
    offered[0] = offer_entry(&append->entries[0]);
    offered[0].batch = raft_malloc(1);
    for (size_t index = 1; index < append->entry_count; index++) {
        offered[index] = translate_entry(&append->entries[index]);
    }
    struct raft_message incoming = translate_incoming(sender_id, append);
    incoming.append_entries.entries = offered;
    struct step step = step_for(core, append, &incoming);
    step.entries = append->entries;
    step.first_index = append->index + 1;
    if (run_step(core, &step)) {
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
    run_step(core, &step);
}

static void receive_from_leader(struct core *core, uint32_t sender_id,
                                const struct message *message)
{
    if (core->state.leading && message->term == core->state.term) {
        return; /* A term has one leader. */
    }
    if (!is_stale(core, message)) {
        core->leader_heard_at = now(core);
        end_suspicion(core);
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
    const struct member *self = membership_find(membership_of(core), core->state.node_id);
    if (self != NULL && !self->voter && now(core) - core->leader_heard_at >= ELECTION_TIMEOUT) {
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
    follow_up(core);
}

bool core_would_install(const struct core *core, const struct message *message)
{
    const struct marker *marker = &message->marker;
    return !is_stale(core, message) && marker->index > core->state.history.marker.index &&
           !log_has(core, marker->index, marker->term);
}

/* Starting */

/* One for each entry of the history. Only changes have payloads. */
static struct raft_entry *describe_entries(const struct history *history, size_t count)
{
    struct raft_entry *entries = memory_allocate_zeroed(count, sizeof *entries);
    for (size_t offset = 0; offset < count; offset++) {
        entries[offset].term = history_term_at(history, history->first_index + offset);
        entries[offset].type = RAFT_COMMAND;
    }
    for (size_t index = 0; index < history->change_count; index++) {
        const struct change *change = &history->changes[index];
        struct raft_entry *entry = &entries[change->index - history->first_index];
        entry->type = RAFT_CHANGE;
        entry->buf = translate_change(&change->membership);
    }
    return entries;
}

static void start(struct core *core, struct vote vote)
{
    const struct history *history = &core->state.history;
    size_t count = history->last_index + 1 - history->first_index;
    struct raft_entry *entries = describe_entries(history, count);
    struct raft_snapshot_metadata metadata = translate_marker(&history->marker);

    struct raft_event event = {.type = RAFT_START};
    event.start.term = vote.term;
    event.start.voted_for = vote.voted_for;
    event.start.metadata = history->marker.index != 0 ? &metadata : NULL;
    event.start.start_index = history->first_index;
    event.start.entries = entries;
    event.start.n_entries = (unsigned)count;
    run_event(core, event);

    for (size_t offset = 0; offset < count; offset++) {
        raft_free(entries[offset].buf.base);
    }
    free(entries);
}

static void configure(struct raft *raft, uint32_t node_id, unsigned seed)
{
    int error = raft_init(raft, NULL, NULL, node_id, UNUSED_ADDRESS);
    ASSERT(error == 0);
    raft->tracer = NULL; /* Otherwise every step formats a trace. */
    raft_seed(raft, seed);
    raft_set_pre_vote(raft, true);
    raft_set_heartbeat_timeout(raft, HEARTBEAT_INTERVAL / MILLISECOND);
    raft_set_election_timeout(raft, ELECTION_TIMEOUT / MILLISECOND);
    raft_set_install_snapshot_timeout(raft, MARKER_TIMEOUT / MILLISECOND);
    raft_set_max_inflight_entries(raft, MAX_UNACKNOWLEDGED_ENTRIES);
}

struct core *core_create(const struct core_options *options)
{
    struct core *core = NEW(struct core);
    core->host = options->host;
    core->context = options->context;
    core->state.node_id = options->node_id;
    core->state.history = options->history;
    core->synced_vote = options->vote;
    core->synced_index = options->history.last_index;
    core->leader_heard_at = now(core);
    configure(&core->raft, options->node_id, options->seed);

    /* Guard 2: a sole voter elects itself in its old term, and could reuse an index and term that
     * a standby already has. */
    struct vote vote = options->vote;
    if (membership_is_quorum(membership_of(core), &options->node_id, 1)) {
        vote = (struct vote){vote.term + 1, options->node_id};
        core->host->store_vote(core->context, vote);
    }
    start(core, vote);
    follow_up(core);
    return core;
}

void core_destroy(struct core *core)
{
    raft_close(&core->raft, NULL);
    history_free(&core->state.history);
    free(core->held);
    free(core);
}

/* Other events */

const struct core_state *core_state(const struct core *core)
{
    return &core->state;
}

uint64_t core_match_index(const struct core *core, uint32_t node_id)
{
    raft_index index;
    return raft_match_index(&core->raft, node_id, &index) == 0 ? index : 0;
}

int64_t core_deadline(const struct core *core)
{
    return (int64_t)raft_timeout(&core->raft) * MILLISECOND;
}

void core_tick(struct core *core)
{
    if (now(core) >= core->suspicious_until) {
        end_suspicion(core);
    }
    /* An early timeout would make a leader stop pipelining to followers that had no time to
     * answer. */
    if (now(core) >= core_deadline(core)) {
        run_event(core, (struct raft_event){.type = RAFT_TIMEOUT});
        follow_up(core);
    }
}

void core_suspect_leader(struct core *core)
{
    if (!core->state.leading) {
        core->suspicious_until = now(core) + ELECTION_TIMEOUT;
        raft_set_election_timeout(&core->raft, SUSPICIOUS_ELECTION_TIMEOUT / MILLISECOND);
    }
}

static void finish_install(struct core *core)
{
    struct raft_event event = {.type = RAFT_PERSISTED_SNAPSHOT};
    event.persisted_snapshot.metadata = translate_marker(&core->state.history.marker);
    event.persisted_snapshot.last = true;
    core->installing = false;
    core->synced_index = core->state.history.marker.index;
    run_event(core, event);
}

void core_synced(struct core *core, const struct synced *synced)
{
    core->synced_vote = synced->vote;
    if (core->installing && synced->marker_index == core->state.history.marker.index) {
        finish_install(core);
    }
    if (!core->installing && synced->last_index > core->synced_index) {
        ASSERT(synced->last_index <= core->state.history.last_index);
        struct raft_event event = {.type = RAFT_PERSISTED_ENTRIES};
        event.persisted_entries.index = synced->last_index;
        core->synced_index = synced->last_index;
        run_event(core, event);
    }
    update_hold(core);
    follow_up(core);
}

uint64_t core_marker_limit(const struct core *core)
{
    return MIN(core->synced_index, raft_commit_index(&core->raft));
}

void core_take_marker(struct core *core, uint64_t index, uint64_t first_index)
{
    ASSERT(index <= core_marker_limit(core));
    struct marker marker = history_marker_at(&core->state.history, index);
    history_set_marker(&core->state.history, &marker, first_index);
    core->host->store_marker(core->context, &marker, first_index);

    struct raft_event event = {.type = RAFT_SNAPSHOT};
    event.snapshot.metadata = translate_marker(&marker);
    event.snapshot.trailing = (unsigned)(index + 1 - first_index);
    run_event(core, event);
}

void core_submit(struct core *core, struct bytes payload)
{
    submit(core, ENTRY_COMMAND, payload);
}

void core_change(struct core *core, const struct membership *membership)
{
    /* Guard 2: otherwise a follower could become the sole voter and lead in this same term. */
    ASSERT(membership_is_voter(membership, core->state.node_id));
    ASSERT(core->state.commit_index >= core->state.barrier_index);
    struct buffer payload = {0};
    membership_encode(membership, &payload);
    core->unsynced_change_index = core->state.history.last_index + 1;
    submit(core, ENTRY_CHANGE, buffer_bytes(&payload));
    buffer_free(&payload);
}

void core_transfer(struct core *core, uint32_t node_id)
{
    /* libraft tells the target to campaign only once, and one that is behind ignores it. */
    ASSERT(core_match_index(core, node_id) == core->state.history.last_index);
    run_event(core, (struct raft_event){.type = RAFT_TRANSFER, .transfer = {node_id}});
}
