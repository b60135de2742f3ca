/* proposer.h: gets operations applied, at most once, by the leader of any cluster.
 *
 * Operations that arrive in one turn share a batch. A batch is sent again, to whichever node leads,
 * until its outcome arrives; the cluster's sessions make that harmless. */
#ifndef ROWBOAT_NODE_PROPOSER_H
#define ROWBOAT_NODE_PROPOSER_H

#include "node/parts.h"

struct operation {
    enum operation_kind kind;
    struct buffer argument;
    bool adds_data; /* If so, a leader whose disk is nearly full does not get it. */
};

struct proposer *proposer_create(struct node *node);

/* Requests must have been cancelled. */
void proposer_destroy(struct proposer *proposer);

/* Takes over the argument's memory. Fails as node_write() does. */
void proposer_propose(struct node *node, const struct route *route, struct operation operation,
                      struct request *request);

/* The outcome of a batch, which may be another node's or already answered. */
void proposer_applied(struct node *node, const struct batch_id *id, struct bytes outcome);
void proposer_receive(struct node *node, const struct topology_node *sender, struct bytes message);

void proposer_review(struct node *node);

/* From 0 to 1, when some cluster's window is full. */
double proposer_pressure(const struct node *node);

#endif
