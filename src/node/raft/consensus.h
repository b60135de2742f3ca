/* consensus.h: one member of a Raft group: an ordered, replicated log of opaque payloads.
 *
 * This is all that the rest of the node sees of libraft. Time, disk and network come in through
 * the options, so it runs unchanged in the simulation. A full disk is waited out; any other
 * disk error halts the runtime. */
#ifndef ROWBOAT_NODE_RAFT_CONSENSUS_H
#define ROWBOAT_NODE_RAFT_CONSENSUS_H

#include "base/config.h"
#include "base/disk.h"
#include "base/runtime.h"

#define CONSENSUS_MAX_PAYLOAD_SIZE (2 * MIB)

struct consensus;

/* Handlers run from timers, jobs and consensus_receive(). They may call back into this module,
 * apart from `send`. */
struct consensus_handlers {
    /* May lose, repeat or reorder. A message is at most 4 MiB. */
    void (*send)(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count);

    /* Delivers committed entries in order, each once. Raft's own entries come with an empty
     * payload, which is borrowed for the call. Returning false declines the entry: it is offered
     * again after consensus_resume(). Delivery yields to the loop every few milliseconds. */
    bool (*apply)(void *context, uint64_t index, struct bytes payload);

    /* The leader or the term changed, or `ready` or `disk_full` did. */
    void (*leadership_changed)(void *context);

    /* The leader no longer has the entries that this node needs. Fetch a database that covers
     * `index` and call consensus_skip_to(). Repeats for as long as the need lasts. */
    void (*needs_copy)(void *context, uint32_t leader_id, uint64_t index);
};

enum consensus_start {
    CONSENSUS_START_NEW,   /* Creates the log if there is none and the database is empty. */
    CONSENSUS_START_AGAIN, /* The log must exist. */
    /* The founders all hold one database, which came from elsewhere. A new log starts after it. */
    CONSENSUS_START_FROM_DATABASE,
    /* Keeps the log, but as the only member. The others must never run again. */
    CONSENSUS_START_ALONE,
};

struct consensus_options {
    struct runtime *runtime;
    struct disk *disk;
    const struct consensus_handlers *handlers;
    void *context;
    uint32_t node_id;
    enum consensus_start start;
    /* The voters with which an empty log starts. None for a node that joins a running group. */
    const uint32_t *founders;
    size_t founder_count;
    uint64_t applied_index; /* The database holds this much, synced. Delivery starts after it. */
    size_t kept_log_size; /* Bytes kept behind the database for slow members; 0 for the default. */
};

struct consensus_member {
    uint32_t id;
    bool voter;
    uint64_t match_index; /* Known on the leader only. */
};

enum consensus_role {
    CONSENSUS_FOLLOWER,
    CONSENSUS_CANDIDATE,
    CONSENSUS_LEADER,
};

struct consensus_state {
    enum consensus_role role;
    bool ready;         /* Leads, has applied its own term's barrier, and is not handing over. */
    bool disk_full;     /* Under half of `kept_log_size` is free, so submissions are refused. */
    uint32_t leader_id; /* 0 if unknown. */
    uint64_t term;
    uint64_t last_index;
    uint64_t last_term; /* Of that entry. */
    uint64_t commit_index;
    uint64_t applied_index;
    struct consensus_member members[MAX_CLUSTER_NODES];
    size_t member_count;
};

/* A wait until this node has applied everything that was committed when the wait began. */
struct consensus_read {
    void (*confirmed)(struct consensus_read *read);
    /* The rest is private. */
    TAILQ_ENTRY(consensus_read) link;
    uint64_t round;
    uint64_t index;
};

/* Recovers the log. No handler runs before the next turn. */
bool consensus_open(const struct consensus_options *options, struct consensus **consensus_out,
                    struct status *status);
/* The runtime's lanes must have stopped. */
void consensus_close(struct consensus *consensus);

/* Always current; lives as long as `consensus`. */
const struct consensus_state *consensus_state(const struct consensus *consensus);

/* What a peer's `send` produced. Anything malformed is dropped. */
void consensus_receive(struct consensus *consensus, uint32_t sender_id, struct bytes message);

/* A hint that the connection to a member broke. If it was the leader, an election starts sooner. */
void consensus_suspect(struct consensus *consensus, uint32_t node_id);

/* A hint that applying the next entries may hold up every member for this long, which is then no
 * reason for an election. May be called from `apply`. */
void consensus_expect_pause(struct consensus *consensus, int64_t pause_micros);

/* Copies the parts into one entry, which may or may not commit. Entries submitted in one turn
 * share a write and a sync. Returns false, having done nothing, if the node is not `ready`, its
 * disk is full, or too many bytes await commit and delivery. */
bool consensus_submit(struct consensus *consensus, const struct bytes *parts, size_t part_count);

/* Offers a declined entry again. */
void consensus_resume(struct consensus *consensus);

/* The database holds everything through `index`, synced, so the log may be trimmed behind it. */
void consensus_release(struct consensus *consensus, uint64_t index);

/* While set, the log is not trimmed, within a disk budget, so that it cannot outrun a copy. */
void consensus_hold_log(struct consensus *consensus, bool held);

/* A synced copy that covers `index` has replaced the database. Delivery goes on after it. */
void consensus_skip_to(struct consensus *consensus, uint64_t index);

/* Whether a read needs no wait: this node is the sole voter and has applied all it committed. */
bool consensus_is_current(const struct consensus *consensus);

/* Works on any member, and waits through elections for as long as it takes. `confirmed` runs once,
 * never from inside this call, unless the read is cancelled. The caller owns `read`. */
void consensus_begin_read(struct consensus *consensus, struct consensus_read *read);
void consensus_cancel_read(struct consensus *consensus, struct consensus_read *read);

/* Hands leadership to a voter, or with 0 to the most current one, once it has caught up. Watch
 * `leadership_changed`: the attempt lapses after an election timeout. */
bool consensus_transfer(struct consensus *consensus, uint32_t node_id, struct status *status);

enum consensus_change {
    CONSENSUS_ADD_STANDBY,
    CONSENSUS_PROMOTE, /* UNAVAILABLE until the standby has caught up. */
    CONSENSUS_REMOVE,  /* A leader must transfer before it is removed. */
};

/* Submits one change of membership, on a ready leader. UNAVAILABLE while another is uncommitted. */
bool consensus_change_member(struct consensus *consensus, enum consensus_change change,
                             uint32_t node_id, struct status *status);

#endif
