/* parts.h: what a node is made of. For the files of this folder alone. */
#ifndef ROWBOAT_NODE_PARTS_H
#define ROWBOAT_NODE_PARTS_H

#include "node/identity.h"
#include "node/machine/machine.h"
#include "node/node.h"
#include "node/raft/consensus.h"

struct node {
    struct runtime *runtime;
    struct disk *disk;
    struct network *network;
    const struct topology *configured;
    const struct topology *topology; /* The identity's. It changes, but its strings last. */
    uint32_t id;
    uint32_t cluster_id;
    struct identity identity;

    struct store *store;
    struct machine machine;
    struct consensus *consensus;
    struct copier *copier;

    struct mail *mail;
    struct presence *presence;
    struct waits *waits;
    struct sequencer *sequencer;
    struct proposer *proposer;
    struct calls *calls;
    struct services *services;
    struct reads *reads;
    struct catalog_editor *editor;
    struct drops *drops;
    struct collector *collector;
    struct link *link;
    struct reconciler *reconciler;
    LIST_HEAD(, export_turn) export_turns;

    struct timer tick_timer;
    struct timer review_timer;
};

static inline int64_t node_now(const struct node *node)
{
    return runtime_now(node->runtime);
}

static inline bool node_leads(const struct node *node)
{
    return consensus_state(node->consensus)->ready;
}

/* At the end of this turn, lets every part act on new state: of the log, the peers or the time. */
static inline void node_review_soon(struct node *node)
{
    timer_start_this_turn(&node->review_timer);
}

#endif
