/* catalog_refresh.h: bringing this node's catalog up to date. */
#ifndef ROWBOAT_NODE_CATALOG_REFRESH_H
#define ROWBOAT_NODE_CATALOG_REFRESH_H

#include "node/parts.h"

/* As node_refresh_catalog(), but fails with UNAVAILABLE if the home cluster cannot be reached. */
void catalog_refresh_from_home(struct node *node, struct request *request);

/* Serves CALL_CATALOG_VERSION. */
bool catalog_refresh_answer(struct node *node, struct bytes question, struct buffer *answer,
                            struct status *status);

#endif
