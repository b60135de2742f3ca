/* reads.h: linearizable reads, of this cluster's store and of other clusters'. */
#ifndef ROWBOAT_NODE_READS_H
#define ROWBOAT_NODE_READS_H

#include "node/parts.h"

struct reads *reads_create(void);

/* Requests must have been cancelled. */
void reads_destroy(struct reads *reads);

void reads_review(struct node *node);

/* Serves CALL_QUERY. */
bool reads_answer_query(struct node *node, struct bytes question, struct buffer *answer,
                        struct status *status);

#endif
