/* core.c: starting libraft, and the events that are not messages. */
#include "node/raft/core_internal.h"

#include "base/assert.h"
#include "base/memory.h"

/* Guard 11: a leader ignores a follower for this long if one marker overtakes another. */
#define MARKER_TIMEOUT ELECTION_TIMEOUT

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
    core_run_event(core, event);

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
    core->leader_heard_at = core_now(core);
    configure(&core->raft, options->node_id, options->seed);

    /* Guard 2: a sole voter elects itself in its old term, and could reuse an index and term that
     * a standby already has. */
    struct vote vote = options->vote;
    if (membership_is_quorum(core_membership(core), &options->node_id, 1)) {
        vote = (struct vote){vote.term + 1, options->node_id};
        core->host->store_vote(core->context, vote);
    }
    start(core, vote);
    core_follow_up(core);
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
    if (core_now(core) >= core->suspicious_until) {
        core_end_suspicion(core);
    }
    if (core->pause != 0 && core_now(core) >= core->pause_until) {
        core->pause = 0;
        core_set_election_timeout(core);
    }
    /* An early timeout would make a leader stop pipelining to followers that had no time to
     * answer. */
    if (core_now(core) >= core_deadline(core)) {
        core_run_event(core, (struct raft_event){.type = RAFT_TIMEOUT});
        core_follow_up(core);
    }
}

void core_suspect_leader(struct core *core)
{
    if (!core->state.leading) {
        core->suspicious_until = core_now(core) + ELECTION_TIMEOUT;
        core_set_election_timeout(core);
    }
}

void core_expect_pause(struct core *core, int64_t pause_micros)
{
    core->pause = MAX(core->pause, pause_micros);
    core->pause_until = core_now(core) + 2 * (ELECTION_TIMEOUT + core->pause);
    core_set_election_timeout(core);
}

static void finish_install(struct core *core)
{
    struct raft_event event = {.type = RAFT_PERSISTED_SNAPSHOT};
    event.persisted_snapshot.metadata = translate_marker(&core->state.history.marker);
    event.persisted_snapshot.last = true;
    core->installing = false;
    core->synced_index = core->state.history.marker.index;
    core_run_event(core, event);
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
        core_run_event(core, event);
    }
    core_update_hold(core);
    core_follow_up(core);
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
    core_run_event(core, event);
}

void core_submit(struct core *core, struct bytes payload)
{
    core_submit_entry(core, ENTRY_COMMAND, payload);
}

void core_change(struct core *core, const struct membership *membership)
{
    /* Guard 2: otherwise a follower could become the sole voter and lead in this same term. */
    ASSERT(membership_is_voter(membership, core->state.node_id));
    ASSERT(core->state.commit_index >= core->state.barrier_index);
    struct buffer payload = {0};
    membership_encode(membership, &payload);
    core->unsynced_change_index = core->state.history.last_index + 1;
    core_submit_entry(core, ENTRY_CHANGE, buffer_bytes(&payload));
    buffer_free(&payload);
}

void core_transfer(struct core *core, uint32_t node_id)
{
    /* libraft tells the target to campaign only once, and one that is behind ignores it. */
    ASSERT(core_match_index(core, node_id) == core->state.history.last_index);
    core_run_event(core, (struct raft_event){.type = RAFT_TRANSFER, .transfer = {node_id}});
}
