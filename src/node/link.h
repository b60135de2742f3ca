/* link.h: connects replication between clusters to this node's mail and Raft group. */
#ifndef ROWBOAT_NODE_LINK_H
#define ROWBOAT_NODE_LINK_H

#include "node/parts.h"

struct link *link_create(struct node *node);
void link_destroy(struct link *link);

void link_receive_pull(struct node *node, const struct topology_node *sender, struct bytes message);
void link_receive_records(struct node *node, const struct topology_node *sender,
                          struct bytes message);

void link_review(struct node *node);

#endif
