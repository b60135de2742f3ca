/* read_rounds.h: finds out how much a node must apply before a read is linearizable.
 *
 * Leading is not a lease. A leader notes its commit index, and may use it once a majority of voters
 * have shown no higher term after the read arrived. A follower asks its leader to do that. One
 * round runs at a time, and all reads that arrive meanwhile share the next. */
#ifndef ROWBOAT_NODE_RAFT_READ_ROUNDS_H
#define ROWBOAT_NODE_RAFT_READ_ROUNDS_H

#include "node/raft/consensus.h"
#include "node/raft/core.h"
#include "node/raft/outbox.h"

/* A follower's round, waiting for one of the leader's. */
struct remote_read {
    uint32_t node_id;
    uint64_t sequence;
    uint64_t round;
};

/* The fields are private. */
struct read_rounds {
    const struct core_state *state;
    struct outbox *outbox;
    struct timer retry_timer;

    /* Oldest first. Those that have their index come before those that have none. */
    TAILQ_HEAD(read_queue, consensus_read) reads;
    struct remote_read remote_reads[MAX_CLUSTER_NODES];
    size_t remote_read_count;

    /* The latest round. */
    uint64_t round;
    bool running;
    uint64_t term;
    uint32_t leader_id;
    uint64_t index;
    uint32_t supporters[MAX_CLUSTER_NODES];
    size_t supporter_count;
};

void read_rounds_init(struct read_rounds *rounds, struct runtime *runtime,
                      const struct core_state *state, struct outbox *outbox);
void read_rounds_stop(struct read_rounds *rounds);

void read_rounds_add(struct read_rounds *rounds, struct consensus_read *read);
void read_rounds_cancel(struct read_rounds *rounds, struct consensus_read *read);

/* Takes a probe, a read, or the result of either. */
void read_rounds_receive(struct read_rounds *rounds, uint32_t sender_id,
                         const struct message *message);

/* Starts a round if one is due. Call it at the end of a turn in which anything happened. */
void read_rounds_advance(struct read_rounds *rounds);

/* Runs `confirmed` for the reads that need no more than `applied_index`. */
void read_rounds_confirm(struct read_rounds *rounds, uint64_t applied_index);

/* Whether this node leads and its commit index needs nobody's confirmation. */
bool read_rounds_is_alone(const struct read_rounds *rounds);

#endif
