/* sequencer.h: on a leader, puts batches from any node into the Raft log and returns their
 * outcomes. A batch that it cannot take is dropped, and its proposer sends it again. */
#ifndef ROWBOAT_NODE_SEQUENCER_H
#define ROWBOAT_NODE_SEQUENCER_H

#include "node/parts.h"

/* A batch as it is sent: these fields, then the operations. */
struct offer {
    struct batch_label label;
    uint64_t catalog_version; /* The proposer checked its operations against this one. */
    struct bytes operations;
};

struct sequencer *sequencer_create(void);
void sequencer_destroy(struct sequencer *sequencer);

/* Copies the offer to a node, which may be this one. Returns false if it was certainly dropped. */
bool sequencer_send(struct node *node, uint32_t leader_id, const struct offer *offer);
void sequencer_receive(struct node *node, const struct topology_node *sender, struct bytes message);

/* On every node, for each batch that it applies. */
void sequencer_applied(struct node *node, const struct applied_batch *batch);

void sequencer_review(struct node *node);

#endif
