/* topology.h: the clusters and nodes of a deployment. */
#ifndef ROWBOAT_MODEL_TOPOLOGY_H
#define ROWBOAT_MODEL_TOPOLOGY_H

#include "base/buffer.h"
#include "base/config.h"

/* Once it has changed, the topology is kept in the catalog under this name. */
#define TOPOLOGY_RESOURCE "topology"

struct topology_cluster {
    uint32_t id; /* Never 0, and never reused. */
    const char *name;
    bool leaving; /* It takes no more writes. */
};

struct topology_node {
    uint32_t id; /* Never 0, and never reused in the deployment. */
    uint32_t cluster_id;
    const struct node_config *config;
    bool leaving; /* Its cluster's leader is to take it out of the Raft group. */
};

struct topology {
    uint64_t deployment_id;
    uint64_t version;                /* Rises with every change; 0 as founded. */
    uint32_t home_cluster_id;        /* The catalog's one writer. */
    uint32_t founding_cluster_count; /* Founders have the lowest ids. */
    uint32_t founding_node_count;
    uint32_t last_cluster_id;
    uint32_t last_node_id;
    struct topology_cluster clusters[MAX_CLUSTERS];
    size_t cluster_count;
    struct topology_node nodes[MAX_NODES];
    size_t node_count;
    /* The nodes last removed, oldest first, so that one that comes back can be told. */
    struct topology_node departed[MAX_NODES];
    size_t departed_count;
};

/* Numbers clusters and nodes in file order. The deployment's id depends on their names and order,
 * but not on addresses, which may change. Borrows from `config`. */
void topology_found(struct topology *topology, const struct config *config);

/* There must be room. These borrow their arguments, and return the new id. */
uint32_t topology_add_cluster(struct topology *topology, const char *name);
uint32_t topology_add_node(struct topology *topology, uint32_t cluster_id,
                           const struct node_config *config);

void topology_remove_node(struct topology *topology, uint32_t id);

/* Removes its nodes too. */
void topology_remove_cluster(struct topology *topology, uint32_t id);

/* Leaves out the nodes' data directories. */
void topology_encode(const struct topology *topology, struct buffer *output);

/* Strings go in `arena`. Returns false if the input is bad. */
bool topology_decode(struct bytes encoded, struct arena *arena, struct topology *topology);

/* These return NULL if there is none. */
const struct topology_cluster *topology_find_cluster(const struct topology *topology, uint32_t id);
const struct topology_cluster *topology_find_cluster_by_name(const struct topology *topology,
                                                             struct bytes name);
const struct topology_node *topology_find_node(const struct topology *topology, uint32_t id);
const struct topology_node *topology_find_node_by_name(const struct topology *topology,
                                                       const char *name);

#endif
