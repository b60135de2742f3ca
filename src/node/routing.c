#include "node/routing.h"

#include "node/presence.h"

struct route route_to_any(const struct node *node)
{
    struct route route = route_to(node->cluster_id);
    for (size_t index = 0; index < node->topology->cluster_count; index++) {
        uint32_t cluster_id = node->topology->clusters[index].id;
        if (cluster_id != node->cluster_id && route.count < MAX_CLUSTERS) {
            route.cluster_ids[route.count++] = cluster_id;
        }
    }
    return route;
}

uint32_t node_choose_cluster(const struct node *node, const struct route *route)
{
    for (size_t index = 0; route->count > 1 && index < route->count; index++) {
        const struct topology_cluster *cluster =
            topology_find_cluster(node->topology, route->cluster_ids[index]);
        if (cluster != NULL && !cluster->leaving &&
            presence_leaderless_for(node, cluster->id) < FAILOVER_PATIENCE) {
            return cluster->id;
        }
    }
    return route->cluster_ids[0];
}

const char *routing_cluster_name(const struct node *node, uint32_t cluster_id)
{
    const struct topology_cluster *cluster = topology_find_cluster(node->topology, cluster_id);
    return cluster != NULL ? cluster->name : "(removed)";
}

void routing_explain_leaderless(const struct node *node, uint32_t cluster_id, struct status *status)
{
    status_set(status, STATUS_UNAVAILABLE,
               "Cluster %s has no leader that node %s can reach: most of its nodes are down or cut "
               "off",
               routing_cluster_name(node, cluster_id), node->identity.name);
}
