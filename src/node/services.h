/* services.h: answers the questions of calls.h. */
#ifndef ROWBOAT_NODE_SERVICES_H
#define ROWBOAT_NODE_SERVICES_H

#include "node/parts.h"

struct service {
    /* Whether the answer must reflect every write acknowledged before the question arrived, and as
     * much of the catalog as the asker had. */
    bool catches_up;
    /* If set, the answer waits briefly for this. */
    bool (*is_ripe)(struct node *node, struct bytes question);
    bool (*answer)(struct node *node, struct bytes question, struct buffer *answer,
                   struct status *status);
};

/* Borrows `table`, which is indexed by the kind of call. */
struct services *services_create(const struct service *table);
void services_destroy(struct services *services);

void services_receive(struct node *node, const struct topology_node *sender, struct bytes message);

#endif
