/* replica.h: this node's copy of its cluster: the Raft log, the machine that applies it, the store
 * beneath, and copies of the database for when the log is not enough. */
#ifndef ROWBOAT_NODE_REPLICA_H
#define ROWBOAT_NODE_REPLICA_H

#include "node/parts.h"

/* Call replica_close() even after a failure. */
bool replica_open(struct node *node, const struct node_options *options, struct status *status);
void replica_close(struct node *node);

void replica_receive_raft(struct node *node, const struct topology_node *sender,
                          struct bytes message);
void replica_receive_copy(struct node *node, const struct topology_node *sender,
                          struct bytes message);

#endif
