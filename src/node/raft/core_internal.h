/* core_internal.h: the inside of `struct core`, shared by the files that implement core.h.
 *
 * libraft 0.22.1 has twelve defects that can lose a committed entry, split the replicas or stall
 * elections. README.md lists them. Each guard is marked with its number, in code and in tests. */
#ifndef ROWBOAT_NODE_RAFT_CORE_INTERNAL_H
#define ROWBOAT_NODE_RAFT_CORE_INTERNAL_H

#include "node/raft/core.h"
#include "node/raft/translate.h"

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
    uint64_t leader_heard_term;
    int64_t suspicious_until; /* 0 unless the election timeout is shortened. */
    int64_t pause;            /* Lengthens the election timeout, until `pause_until`. */
    int64_t pause_until;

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

static inline int64_t core_now(const struct core *core)
{
    return core->host->now(core->context);
}

static inline const struct membership *core_membership(const struct core *core)
{
    return history_membership(&core->state.history);
}

/* Steps libraft and carries out its update. Returns whether it stored entries. */
bool core_run_step(struct core *core, struct step *step);
void core_run_event(struct core *core, struct raft_event event);

/* Takes the steps that the last ones call for. */
void core_follow_up(struct core *core);

/* Sends the messages that were held back, if what they waited for is synced. */
void core_update_hold(struct core *core);

void core_submit_entry(struct core *core, enum entry_type type, struct bytes payload);
void core_report_changes_through(struct core *core, uint64_t committed_index);
void core_end_suspicion(struct core *core);
void core_set_election_timeout(struct core *core);

#endif
