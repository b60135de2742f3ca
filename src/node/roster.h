/* roster.h: keeps the node's topology current, from its own catalog or from a peer that is ahead.
 *
 * Peers must be able to tell it, since a node that has missed a change may not know its new leader.
 * The configuration has the last word on the addresses of founders, and of this node. */
#ifndef ROWBOAT_NODE_ROSTER_H
#define ROWBOAT_NODE_ROSTER_H

#include "node/parts.h"

/* Gives the network every peer's address. */
void roster_start(struct node *node);

void roster_review(struct node *node);

/* Sends this node's topology to a member, or to a node that has been removed. */
void roster_tell(struct node *node, uint32_t node_id);

/* From any node of the deployment. Halts this node if it has been removed. */
void roster_receive(struct node *node, struct bytes message);

#endif
