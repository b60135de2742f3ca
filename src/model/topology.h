/* topology.h: the clusters and nodes of a deployment. */
#ifndef ROWBOAT_MODEL_TOPOLOGY_H
#define ROWBOAT_MODEL_TOPOLOGY_H

#include "base/config.h"

struct topology_cluster {
    uint32_t id; /* Never 0. */
    const char *name;
};

struct topology_node {
    uint32_t id; /* Never 0, and unique in the deployment. */
    uint32_t cluster_id;
    const struct node_config *config;
};

struct topology {
    uint64_t deployment_id;
    uint32_t home_cluster_id; /* The catalog's one writer. */
    struct topology_cluster clusters[MAX_CLUSTERS];
    size_t cluster_count;
    struct topology_node nodes[MAX_NODES];
    size_t node_count;
};

/* Numbers clusters and nodes in file order. The deployment's id depends on their names and order,
 * but not on addresses, which may change. Borrows from `config`. */
void topology_found(struct topology *topology, const struct config *config);

/* These return NULL if there is none. */
const struct topology_cluster *topology_find_cluster(const struct topology *topology, uint32_t id);
const struct topology_cluster *topology_find_cluster_by_name(const struct topology *topology,
                                                             struct bytes name);
const struct topology_node *topology_find_node(const struct topology *topology, uint32_t id);
const struct topology_node *topology_find_node_by_name(const struct topology *topology,
                                                       const char *name);

#endif
