/* reconciler.h: on a leader, brings the Raft group into line with the topology, a step at a time.
 *
 * A new node follows as a standby until it has caught up, and then votes. A leaving node is taken
 * out of the group first, and out of the topology once that has committed. */
#ifndef ROWBOAT_NODE_RECONCILER_H
#define ROWBOAT_NODE_RECONCILER_H

#include "node/parts.h"

struct reconciler *reconciler_create(void);
void reconciler_destroy(struct reconciler *reconciler);

void reconciler_tick(struct node *node);

/* Serves CALL_TRANSFER. */
bool reconciler_answer_transfer(struct node *node, struct bytes question, struct buffer *answer,
                                struct status *status);

#endif
