/* markers.c: when to trim the log, and when a leader's marker may replace it. */
#include "node/raft/driver.h"

enum {
    HELD_LOG_FACTOR = 16 /* A held log may grow to this many times its usual size. */
};

static bool must_defer(const struct consensus *consensus, const struct message *message)
{
    return core_would_install(consensus->core, message) &&
           message->marker.index > consensus->released_index;
}

void driver_receive_marker(struct consensus *consensus, uint32_t sender_id,
                           const struct message *message)
{
    if (must_defer(consensus, message)) {
        consensus->deferred_marker = (struct deferred_marker){sender_id, *message};
        consensus->handlers->needs_copy(consensus->context, sender_id, message->marker.index);
    } else {
        core_receive(consensus->core, sender_id, message);
    }
}

/* The leader would repeat its marker, but by then it may have a newer one than the copy covers. */
static void deliver_deferred_marker(struct consensus *consensus)
{
    struct deferred_marker *deferred = &consensus->deferred_marker;
    if (deferred->sender_id != 0 && !must_defer(consensus, &deferred->message)) {
        core_receive(consensus->core, deferred->sender_id, &deferred->message);
        deferred->sender_id = 0;
        driver_changed(consensus);
    }
}

/* Takes a marker once that frees about a segment. */
static void trim(struct consensus *consensus)
{
    const struct history *history = &consensus->core_state->history;
    uint64_t index = MIN(consensus->released_index, core_marker_limit(consensus->core));
    if (index <= history->marker.index || index == consensus->considered_index) {
        return;
    }
    consensus->considered_index = index;

    uint64_t kept = consensus->kept_log_size * (consensus->log_held ? HELD_LOG_FACTOR : 1);
    uint64_t slack = consensus->kept_log_size / SEGMENTS_PER_KEPT_LOG;
    if (raft_log_reach_back(consensus->log, index, kept + slack) > history->first_index) {
        core_take_marker(consensus->core, index, raft_log_reach_back(consensus->log, index, kept));
    }
}

void driver_advance_markers(struct consensus *consensus)
{
    deliver_deferred_marker(consensus);
    trim(consensus);
}

void consensus_release(struct consensus *consensus, uint64_t index)
{
    consensus->released_index = MAX(consensus->released_index, index);
    driver_changed(consensus);
}

void consensus_hold_log(struct consensus *consensus, bool held)
{
    consensus->log_held = held;
    consensus->considered_index = 0;
    driver_changed(consensus);
}

void consensus_skip_to(struct consensus *consensus, uint64_t index)
{
    consensus->state.applied_index = MAX(consensus->state.applied_index, index);
    consensus->declined = false;
    consensus_release(consensus, index);
}
