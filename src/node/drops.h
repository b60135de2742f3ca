/* drops.h: deleting a range of rows in every cluster.
 *
 * A drop first waits until every cluster has every earlier write, so that its stamp exceeds theirs.
 * Then it commits one erasure, and waits until every cluster has that. */
#ifndef ROWBOAT_NODE_DROPS_H
#define ROWBOAT_NODE_DROPS_H

#include "node/parts.h"

struct drops *drops_create(void);

/* Requests must have been cancelled. */
void drops_destroy(struct drops *drops);

#endif
