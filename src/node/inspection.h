/* inspection.h: has the nodes of a cluster digest some rows. See machine/inspections.h. */
#ifndef ROWBOAT_NODE_INSPECTION_H
#define ROWBOAT_NODE_INSPECTION_H

#include "node/node.h"

/* Commits an encoded inspection in the cluster. */
void node_inspect(struct node *node, uint32_t cluster_id, struct bytes inspection,
                  struct request *request);

/* The result is what the node found. Fails with NOT_FOUND if, after a second's wait, it has no such
 * findings, and with UNAVAILABLE if it does not answer. */
void node_fetch_findings(struct node *node, uint32_t node_id, uint64_t ticket,
                         struct request *request);

/* Serve CALL_FINDINGS. */
bool inspection_is_ripe(struct node *node, struct bytes question);
bool inspection_answer(struct node *node, struct bytes question, struct buffer *answer,
                       struct status *status);

#endif
