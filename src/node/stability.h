/* stability.h: marker records, and asking every cluster whether a record is stable there.
 *
 * A cluster's acknowledgement of a marker names every write that it had taken before. So once the
 * marker is stable in every cluster, all of them have all those writes. */
#ifndef ROWBOAT_NODE_STABILITY_H
#define ROWBOAT_NODE_STABILITY_H

#include "node/parts.h"

/* Commits a marker. The result is its place. */
void stability_mark(struct node *node, struct route route, struct request *request);

/* The result is one byte: 1 if every cluster has said, within `patience`, that the record is
 * stable. Fails with FAILED_PRECONDITION if its origin has been removed. */
void stability_await(struct node *node, struct log_place place, int64_t patience,
                     struct request *request);

/* Serve CALL_STABILITY. */
bool stability_is_ripe(struct node *node, struct bytes question);
bool stability_answer(struct node *node, struct bytes question, struct buffer *answer,
                      struct status *status);

#endif
