/* routing.h: how long work waits for a cluster that has no leader. */
#ifndef ROWBOAT_NODE_ROUTING_H
#define ROWBOAT_NODE_ROUTING_H

#include "node/parts.h"

/* Longer than an election, so that clients of a healthy cluster see a pause and no error. */
#define FAILOVER_PATIENCE (2 * SECOND)
#define LEADERLESS_PATIENCE (5 * SECOND)

/* Work that a leader has taken but not finished is given up after this long. */
#define LEADER_PATIENCE (60 * SECOND)

static inline struct route route_to(uint32_t cluster_id)
{
    return (struct route){.cluster_ids = {cluster_id}, .count = 1};
}

/* This node's cluster, then the others. */
struct route route_to_any(const struct node *node);

/* For messages. */
const char *routing_cluster_name(const struct node *node, uint32_t cluster_id);

/* Sets UNAVAILABLE, saying that the cluster has no leader. */
void routing_explain_leaderless(const struct node *node, uint32_t cluster_id,
                                struct status *status);

#endif
