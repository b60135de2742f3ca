/* consensus.c: joins the core, the log and the network, and delivers committed entries.
 *
 * Input goes to the core at once. What follows from it waits for the end of the turn, so that all
 * that arrives together shares one write, one message to each follower and one read round. */
#include "node/raft/driver.h"

#include <inttypes.h>

#include "base/assert.h"
#include "base/memory.h"

#define DEFAULT_KEPT_LOG_SIZE (64 * MIB)
#define MIN_SEGMENT_SIZE (4 * KIB)
#define MAX_SEGMENT_SIZE (8 * MIB)
#define MAX_UNDELIVERED_SIZE (16 * MIB)
#define DELIVERY_SLICE (2 * MILLISECOND)

enum {
    CACHED_SEGMENTS = 4
};

/* State */

static void refresh_members(struct consensus *consensus)
{
    const struct membership *membership = history_membership(&consensus->core_state->history);
    consensus->state.member_count = membership->count;
    for (size_t index = 0; index < membership->count; index++) {
        struct member member = membership->members[index];
        consensus->state.members[index] = (struct consensus_member){
            member.id, member.voter, core_match_index(consensus->core, member.id)};
    }
}

static enum consensus_role role_of(const struct core_state *core)
{
    if (core->leading) {
        return CONSENSUS_LEADER;
    }
    return core->campaigning ? CONSENSUS_CANDIDATE : CONSENSUS_FOLLOWER;
}

static void refresh_leadership(struct consensus *consensus)
{
    const struct core_state *core = consensus->core_state;
    struct consensus_state *state = &consensus->state;
    if (!core->leading) {
        consensus->successor_id = 0;
        consensus->undelivered_size = 0;
    }
    bool ready = core->leading && state->applied_index >= core->barrier_index &&
                 !core->transferring && consensus->successor_id == 0;
    if (ready != state->ready || core->leader_id != state->leader_id || core->term != state->term) {
        consensus->leadership_changed = true;
    }
    state->role = role_of(core);
    state->ready = ready;
    state->leader_id = core->leader_id;
    state->term = core->term;
}

void driver_changed(struct consensus *consensus)
{
    const struct core_state *core = consensus->core_state;
    consensus->state.last_index = core->history.last_index;
    consensus->state.last_term = history_term_at(&core->history, core->history.last_index);
    consensus->state.commit_index = MAX(core->commit_index, consensus->state.applied_index);
    refresh_leadership(consensus);
    refresh_members(consensus);
    timer_start_this_turn(&consensus->turn_timer);
}

/* The end of a turn */

static void announce_leadership(struct consensus *consensus)
{
    if (consensus->leadership_changed) {
        consensus->leadership_changed = false;
        consensus->handlers->leadership_changed(consensus->context);
    }
}

/* Returns false if the entry has to be fetched first, or was declined. */
static bool deliver_next(struct consensus *consensus)
{
    uint64_t index = consensus->state.applied_index + 1;
    struct entry entry;
    if (raft_log_read(consensus->log, &consensus->cursor, index, &entry, 1) == 0) {
        return false;
    }
    struct bytes payload = entry.type == ENTRY_COMMAND ? entry.payload : BYTES_EMPTY;
    consensus->declined = true; /* First, in case the handler resumes before it returns. */
    if (!consensus->handlers->apply(consensus->context, index, payload)) {
        return false;
    }
    consensus->declined = false;
    consensus->state.applied_index = MAX(consensus->state.applied_index, index);
    consensus->undelivered_size -= MIN(consensus->undelivered_size, payload.size);
    refresh_leadership(consensus);
    announce_leadership(consensus);
    return true;
}

/* A congested log holds delivery back, and through that submissions, which bounds its memory even
 * on a leader whose followers commit without it. */
static bool can_deliver(const struct consensus *consensus)
{
    return consensus->state.applied_index < consensus->core_state->commit_index &&
           !consensus->declined && !consensus->yield_timer.armed &&
           !raft_log_is_congested(consensus->log);
}

static void deliver(struct consensus *consensus)
{
    int64_t deadline = runtime_now(consensus->runtime) + DELIVERY_SLICE;
    while (can_deliver(consensus) && deliver_next(consensus)) {
        if (can_deliver(consensus) && runtime_now(consensus->runtime) >= deadline) {
            timer_start(&consensus->yield_timer, 0);
        }
    }
}

/* The first entry that delivery or a follower has yet to get. */
static uint64_t first_wanted_index(const struct consensus_state *state)
{
    uint64_t done_index = state->applied_index;
    for (size_t index = 0; state->role == CONSENSUS_LEADER && index < state->member_count;
         index++) {
        done_index = MIN(done_index, state->members[index].match_index);
    }
    return done_index + 1;
}

/* The deadline moves later with every message, and an early tick does nothing. */
static void schedule_tick(struct consensus *consensus)
{
    struct timer *timer = &consensus->tick_timer;
    int64_t deadline = core_deadline(consensus->core);
    if (!timer->armed || deadline < timer->deadline) {
        timer_start(timer, deadline - runtime_now(consensus->runtime));
    }
}

static void end_turn(void *context)
{
    struct consensus *consensus = context;
    driver_advance_markers(consensus);
    driver_advance_transfer(consensus);
    raft_log_flush(consensus->log);
    feeder_send(&consensus->feeder);
    read_rounds_advance(&consensus->read_rounds);
    raft_log_evict(consensus->log, first_wanted_index(&consensus->state));
    schedule_tick(consensus);

    announce_leadership(consensus);
    deliver(consensus);
    read_rounds_confirm(&consensus->read_rounds, consensus->state.applied_index);
}

static void wake(void *context)
{
    struct consensus *consensus = context;
    timer_start_this_turn(&consensus->turn_timer);
}

/* The reserve is for the entries under way, for elections and for the database. */
static void check_room(struct consensus *consensus)
{
    bool disk_full = !raft_log_has_room(consensus->log, consensus->kept_log_size / 2);
    consensus->leadership_changed |= disk_full != consensus->state.disk_full;
    consensus->state.disk_full = disk_full;
}

static void tick(void *context)
{
    struct consensus *consensus = context;
    check_room(consensus);
    core_tick(consensus->core);
    driver_changed(consensus);
}

static void log_synced(void *context, const struct synced *synced)
{
    struct consensus *consensus = context;
    check_room(consensus);
    core_synced(consensus->core, synced);
    driver_changed(consensus);
}

/* The core's host */

static int64_t host_now(void *context)
{
    struct consensus *consensus = context;
    return runtime_now(consensus->runtime);
}

static void host_store_vote(void *context, struct vote vote)
{
    struct consensus *consensus = context;
    raft_log_set_vote(consensus->log, vote);
}

static void host_store_entries(void *context, uint64_t index, const struct entry *entries,
                               size_t count)
{
    struct consensus *consensus = context;
    raft_log_put(consensus->log, index, entries, count);
}

static void host_store_marker(void *context, const struct marker *marker, uint64_t first_index)
{
    struct consensus *consensus = context;
    raft_log_set_marker(consensus->log, marker, first_index);
}

static void host_install_marker(void *context, const struct marker *marker)
{
    struct consensus *consensus = context;
    raft_log_install_marker(consensus->log, marker);
}

static void host_send(void *context, uint32_t node_id, const struct message *message)
{
    struct consensus *consensus = context;
    if (message->type == MESSAGE_APPEND) {
        feeder_request(&consensus->feeder, node_id, message);
    } else {
        outbox_send(&consensus->outbox, node_id, message);
    }
}

static void host_fail(void *context, const struct status *cause)
{
    struct consensus *consensus = context;
    runtime_halt(consensus->runtime, cause);
}

static const struct core_host core_host = {
    .now = host_now,
    .store_vote = host_store_vote,
    .store_entries = host_store_entries,
    .store_marker = host_store_marker,
    .install_marker = host_install_marker,
    .send = host_send,
    .fail = host_fail,
};

/* Opening */

static bool open_log(struct consensus *consensus, const struct consensus_options *options,
                     struct core_options *recovered, struct status *status)
{
    size_t segment_size = consensus->kept_log_size / SEGMENTS_PER_KEPT_LOG;
    segment_size = MAX(MIN_SEGMENT_SIZE, MIN(segment_size, MAX_SEGMENT_SIZE));
    struct raft_log_options log_options = {
        .runtime = options->runtime,
        .disk = options->disk,
        .segment_size = segment_size,
        .cache_size = CACHED_SEGMENTS * segment_size,
        .may_create = options->start == CONSENSUS_START_FROM_DATABASE ||
                      (options->start == CONSENSUS_START_NEW && options->applied_index == 0),
        .founds_again = options->start == CONSENSUS_START_ALONE,
        .applied_index = options->applied_index,
        .synced = log_synced,
        .fetched = wake,
        .context = consensus,
    };
    for (size_t index = 0; index < options->founder_count; index++) {
        ASSERT(options->founders[index] != 0);
        membership_put(&log_options.founders, (struct member){options->founders[index], true});
    }
    return raft_log_open(&log_options, &consensus->log, &recovered->vote, &recovered->history,
                         status);
}

static bool check_log_reaches_database(const struct consensus_options *options,
                                       const struct history *history, struct status *status)
{
    return options->applied_index + 1 >= history->first_index ||
           FAIL(status, STATUS_DATA_LOSS,
                "the database in %s ends at entry %" PRIu64 " but the log starts at %" PRIu64
                ", so the database was lost or replaced by an older one. Remove this node from its "
                "cluster and add one with an empty data directory, or restore a whole backup",
                options->disk->path, options->applied_index, history->first_index);
}

/* Only a node with other voters can apply an entry that its own log lacks. A sole voter would give
 * those indexes to new entries, and then skip them. */
static bool check_database_within_log(const struct consensus_options *options,
                                      const struct history *history, struct status *status)
{
    return options->applied_index <= history->last_index ||
           !membership_is_quorum(history_membership(history), &options->node_id, 1) ||
           FAIL(status, STATUS_DATA_LOSS,
                "the database in %s ends at entry %" PRIu64 " but the log ends at %" PRIu64
                ", so the log was damaged or replaced by an older one. Restore a whole backup",
                options->disk->path, options->applied_index, history->last_index);
}

static void start(struct consensus *consensus, const struct core_options *core_options)
{
    struct runtime *runtime = consensus->runtime;
    timer_init(&consensus->turn_timer, runtime, end_turn, consensus);
    timer_init(&consensus->tick_timer, runtime, tick, consensus);
    timer_init(&consensus->yield_timer, runtime, wake, consensus);
    consensus->core = core_create(core_options);
    consensus->core_state = core_state(consensus->core);
    consensus->feeder = (struct feeder){
        .runtime = runtime,
        .core = consensus->core,
        .log = consensus->log,
        .outbox = &consensus->outbox,
    };
    read_rounds_init(&consensus->read_rounds, runtime, consensus->core_state, &consensus->outbox);
    check_room(consensus);
    driver_changed(consensus);
}

bool consensus_open(const struct consensus_options *options, struct consensus **consensus_out,
                    struct status *status)
{
    ASSERT(options->node_id != 0);
    struct consensus *consensus = NEW(struct consensus);
    *consensus = (struct consensus){
        .runtime = options->runtime,
        .handlers = options->handlers,
        .context = options->context,
        .kept_log_size = options->kept_log_size ? options->kept_log_size : DEFAULT_KEPT_LOG_SIZE,
        .outbox = {.send = options->handlers->send, .context = options->context},
        .state.applied_index = options->applied_index,
        .released_index = options->applied_index,
    };
    struct core_options core_options = {
        .host = &core_host,
        .context = consensus,
        .node_id = options->node_id,
        .seed = (unsigned)random_next(&options->runtime->random),
    };
    if (!open_log(consensus, options, &core_options, status)) {
        free(consensus);
        return false;
    }
    if (!check_log_reaches_database(options, &core_options.history, status) ||
        !check_database_within_log(options, &core_options.history, status)) {
        history_free(&core_options.history);
        raft_log_close(consensus->log);
        free(consensus);
        return false;
    }
    start(consensus, &core_options);
    *consensus_out = consensus;
    return true;
}

void consensus_close(struct consensus *consensus)
{
    timer_stop(&consensus->turn_timer);
    timer_stop(&consensus->tick_timer);
    timer_stop(&consensus->yield_timer);
    read_rounds_stop(&consensus->read_rounds);
    feeder_free(&consensus->feeder);
    log_cursor_free(&consensus->cursor);
    core_destroy(consensus->core);
    raft_log_close(consensus->log);
    buffer_free(&consensus->outbox.head);
    buffer_free(&consensus->joined_payload);
    free(consensus);
}

/* Input */

const struct consensus_state *consensus_state(const struct consensus *consensus)
{
    return &consensus->state;
}

void consensus_receive(struct consensus *consensus, uint32_t sender_id, struct bytes message)
{
    struct entry entries[MESSAGE_MAX_ENTRIES];
    struct message decoded;
    if (sender_id == 0 || sender_id == consensus->core_state->node_id ||
        !message_decode(message, &decoded, entries)) {
        return;
    }
    driver_note_contact(consensus, sender_id);
    switch (decoded.type) {
    case MESSAGE_PROBE:
    case MESSAGE_PROBE_RESULT:
    case MESSAGE_READ:
    case MESSAGE_READ_RESULT:
        read_rounds_receive(&consensus->read_rounds, sender_id, &decoded);
        break;
    case MESSAGE_APPEND_RESULT:
        feeder_note_result(&consensus->feeder, sender_id, &decoded);
        core_receive(consensus->core, sender_id, &decoded);
        break;
    case MESSAGE_MARKER:
        driver_receive_marker(consensus, sender_id, &decoded);
        break;
    default:
        core_receive(consensus->core, sender_id, &decoded);
    }
    driver_changed(consensus);
}

void consensus_suspect(struct consensus *consensus, uint32_t node_id)
{
    if (node_id != 0 && node_id == consensus->state.leader_id) {
        core_suspect_leader(consensus->core);
        driver_changed(consensus);
    }
}

void consensus_expect_pause(struct consensus *consensus, int64_t pause_micros)
{
    core_expect_pause(consensus->core, pause_micros);
}

static struct bytes join(struct buffer *joined, const struct bytes *parts, size_t part_count)
{
    if (part_count == 1) {
        return parts[0];
    }
    joined->size = 0;
    buffer_append_all(joined, parts, part_count);
    return buffer_bytes(joined);
}

bool consensus_submit(struct consensus *consensus, const struct bytes *parts, size_t part_count)
{
    if (!consensus->state.ready || consensus->state.disk_full ||
        consensus->undelivered_size >= MAX_UNDELIVERED_SIZE) {
        return false;
    }
    struct bytes payload = join(&consensus->joined_payload, parts, part_count);
    ASSERT(payload.size <= CONSENSUS_MAX_PAYLOAD_SIZE);
    consensus->undelivered_size += payload.size;
    core_submit(consensus->core, payload);
    driver_changed(consensus);
    return true;
}

void consensus_resume(struct consensus *consensus)
{
    consensus->declined = false;
    wake(consensus);
}

bool consensus_is_current(const struct consensus *consensus)
{
    return read_rounds_is_alone(&consensus->read_rounds) &&
           consensus->state.applied_index >= consensus->core_state->commit_index;
}

void consensus_begin_read(struct consensus *consensus, struct consensus_read *read)
{
    read_rounds_add(&consensus->read_rounds, read);
    wake(consensus);
}

void consensus_cancel_read(struct consensus *consensus, struct consensus_read *read)
{
    read_rounds_cancel(&consensus->read_rounds, read);
}
