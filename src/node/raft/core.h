/* core.h: libraft's state machine, made safe. It does no I/O: it asks its host for all of it. */
#ifndef ROWBOAT_NODE_RAFT_CORE_H
#define ROWBOAT_NODE_RAFT_CORE_H

#include "node/raft/history.h"
#include "node/raft/message.h"

#define HEARTBEAT_INTERVAL (75 * MILLISECOND)
#define ELECTION_TIMEOUT (600 * MILLISECOND) /* Each wait is drawn from this to twice this. */

enum {
    MAX_UNACKNOWLEDGED_ENTRIES = 1024 /* For each follower. */
};

struct core;

/* None of these may call back into the core, except to read from it. What is stored must reach
 * the disk in the order of the calls, and be reported through core_synced(). */
struct core_host {
    int64_t (*now)(void *context); /* Never decreases. */
    void (*store_vote)(void *context, struct vote vote);
    /* Replaces the entries from `index` on. */
    void (*store_entries)(void *context, uint64_t index, const struct entry *entries, size_t count);
    /* Drops the entries before `first_index`. */
    void (*store_marker)(void *context, const struct marker *marker, uint64_t first_index);
    /* Drops every entry, atomically with storing the marker. */
    void (*install_marker)(void *context, const struct marker *marker);
    /* A MESSAGE_APPEND comes with a count but no entries. Fill them in from the log, or drop the
     * message if this node no longer leads in its term. */
    void (*send)(void *context, uint32_t node_id, const struct message *message);
    /* libraft cannot go on. Does not return. */
    void (*fail)(void *context, const struct status *cause);
};

struct core_options {
    const struct core_host *host;
    void *context;
    uint32_t node_id;
    unsigned seed;
    struct vote vote;       /* Synced. */
    struct history history; /* Synced. The core takes it. */
};

struct core_state {
    uint32_t node_id;
    bool leading;
    bool campaigning;
    bool transferring;
    bool holding;       /* Nothing about the log may be sent until more is synced. */
    uint32_t leader_id; /* 0 if unknown. */
    uint64_t term;
    uint64_t commit_index;  /* Never decreases. */
    uint64_t barrier_index; /* On a leader: no read or change until this has committed. */
    struct history history;
};

/* A sole voter leads at once. */
struct core *core_create(const struct core_options *options);
void core_destroy(struct core *core);

/* Always current; lives as long as the core. */
const struct core_state *core_state(const struct core *core);

/* How much of the leader's log a member is known to have synced. 0 unless this node leads. */
uint64_t core_match_index(const struct core *core, uint32_t node_id);

/* When to call core_tick(), which does nothing before then. */
int64_t core_deadline(const struct core *core);
void core_tick(struct core *core);

/* Takes a decoded message of libraft's, or a MESSAGE_COMMIT. */
void core_receive(struct core *core, uint32_t sender_id, const struct message *message);

/* Whether a MESSAGE_MARKER would replace the log. If so, keep it from core_receive() until a synced
 * database covers the marker. */
bool core_would_install(const struct core *core, const struct message *message);

void core_synced(struct core *core, const struct synced *synced);

/* The leader may be gone: campaign early unless it is heard from. */
void core_suspect_leader(struct core *core);

/* For a while, the other members may be silent for this much longer than usual. */
void core_expect_pause(struct core *core, int64_t pause_micros);

/* The highest index at which a marker may be taken now. */
uint64_t core_marker_limit(const struct core *core);

/* A synced database must cover `index`. The log then starts at `first_index`. */
void core_take_marker(struct core *core, uint64_t index, uint64_t first_index);

/* The rest are for a leader that is not transferring. */

void core_submit(struct core *core, struct bytes payload);

/* The barrier and the last change must have committed. `membership` differs in one member, which
 * is not this node. */
void core_change(struct core *core, const struct membership *membership);

/* To another voter, which has the whole log. */
void core_transfer(struct core *core, uint32_t node_id);

#endif
