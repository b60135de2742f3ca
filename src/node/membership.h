/* membership.h: changing the nodes and clusters of a running deployment.
 *
 * Each is an edit of the topology, which is part of the catalog, so the home cluster must be up.
 * Each can be run again after a failure. Names are copied. */
#ifndef ROWBOAT_NODE_MEMBERSHIP_H
#define ROWBOAT_NODE_MEMBERSHIP_H

#include "node/node.h"

/* Adds a node to its cluster, where it votes once it has caught up. The result is the encoded
 * topology, for identity_create() with BEGINNING_EMPTY. */
void node_add_member(struct node *node, const struct node_config *member, struct request *request);

/* Adds a cluster of one node, and needs all others to be up. The result is the encoded topology.
 * That node then needs a copy of the database that this node makes afterwards, and
 * identity_create() with BEGINNING_FROM_COPY. Until it runs, tokens are not consistent and change
 * logs grow. */
void node_add_cluster(struct node *node, const struct node_config *first, struct request *request);

/* Succeeds once the node has left its Raft group. If it is running, it then stops. */
void node_remove_member(struct node *node, const char *name, struct request *request);

/* Succeeds once the named node leads its cluster. */
void node_transfer_leadership(struct node *node, const char *name, struct request *request);

/* A cluster with a leader stops taking writes and ships all that it has before it goes. One without
 * is refused, with DATA_LOSS, unless `may_lose_writes`; if it is the home, this node's
 * cluster takes over. Tables that it owned pass to the home. */
void node_remove_cluster(struct node *node, const char *name, bool may_lose_writes,
                         struct request *request);

void node_move_home(struct node *node, const char *cluster_name, struct request *request);

/* Hands a table that has an owner to another cluster. For a moment it answers UNAVAILABLE. */
void node_move_table(struct node *node, struct bytes table_name, const char *cluster_name,
                     struct request *request);

/* Succeeds once every cluster has every write that any of them acknowledged before this call. */
void node_gather(struct node *node, struct request *request);

#endif
