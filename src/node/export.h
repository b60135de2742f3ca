/* export.h: copies of the database for receivers that are not nodes: backups and new clusters.
 *
 * Such a receiver speaks storage/copy_message.h like any other, but each reply returns to it as the
 * result of a request. */
#ifndef ROWBOAT_NODE_EXPORT_H
#define ROWBOAT_NODE_EXPORT_H

#include "node/node.h"

/* `receiver` is a random number that stays the same for one copy. The result is the reply, or empty
 * if none came within a second. */
void node_export(struct node *node, uint32_t receiver, struct bytes message,
                 struct request *request);

/* A copy that stands at this entry has all that the node has applied. */
uint64_t node_applied_index(const struct node *node);

/* For the replica: takes a message of the copier's, unless it is for a node. */
bool export_take_reply(struct node *node, uint32_t receiver_id, const struct bytes *parts,
                       size_t part_count);

#endif
