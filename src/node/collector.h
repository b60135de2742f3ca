/* collector.h: on a leader, finds rows with cells that garbage collection condemns, and proposes
 * their removal. Reads already hide those cells, so this only gives back space, at an easy pace. */
#ifndef ROWBOAT_NODE_COLLECTOR_H
#define ROWBOAT_NODE_COLLECTOR_H

#include "node/parts.h"

struct collector *collector_create(struct node *node);
void collector_destroy(struct collector *collector);

#endif
