#include "model/topology.h"

#include <xxhash.h>

#include "base/assert.h"

/* The NUL goes in too, so that names cannot run into each other. */
static uint64_t mix_name(uint64_t hash, const char *name)
{
    return XXH3_64bits_withSeed(name, strlen(name) + 1, hash);
}

uint32_t topology_add_cluster(struct topology *topology, const char *name)
{
    ASSERT(topology->cluster_count < MAX_CLUSTERS);
    topology->clusters[topology->cluster_count++] =
        (struct topology_cluster){.id = ++topology->last_cluster_id, .name = name};
    return topology->last_cluster_id;
}

uint32_t topology_add_node(struct topology *topology, uint32_t cluster_id,
                           const struct node_config *config)
{
    ASSERT(topology->node_count < MAX_NODES);
    topology->nodes[topology->node_count++] = (struct topology_node){
        .id = ++topology->last_node_id,
        .cluster_id = cluster_id,
        .config = config,
    };
    return topology->last_node_id;
}

void topology_found(struct topology *topology, const struct config *config)
{
    *topology = (struct topology){0};
    for (size_t index = 0; index < config->node_count; index++) {
        const struct node_config *node = &config->nodes[index];
        const struct topology_cluster *known =
            topology_find_cluster_by_name(topology, bytes_of_string(node->cluster));
        uint32_t cluster_id =
            known != NULL ? known->id : topology_add_cluster(topology, node->cluster);
        topology_add_node(topology, cluster_id, node);
        topology->deployment_id =
            mix_name(mix_name(topology->deployment_id, node->cluster), node->name);
    }
    topology->home_cluster_id = topology->clusters[0].id;
    topology->founding_cluster_count = topology->last_cluster_id;
    topology->founding_node_count = topology->last_node_id;
}

static void remove_at(struct topology_node *nodes, size_t *count, size_t index)
{
    --*count;
    memmove(&nodes[index], &nodes[index + 1], (*count - index) * sizeof *nodes);
}

void topology_remove_node(struct topology *topology, uint32_t id)
{
    const struct topology_node *node = topology_find_node(topology, id);
    if (topology->departed_count == COUNT_OF(topology->departed)) {
        remove_at(topology->departed, &topology->departed_count, 0);
    }
    topology->departed[topology->departed_count++] = *node;
    remove_at(topology->nodes, &topology->node_count, (size_t)(node - topology->nodes));
}

void topology_remove_cluster(struct topology *topology, uint32_t id)
{
    for (size_t index = topology->node_count; index-- > 0;) {
        if (topology->nodes[index].cluster_id == id) {
            topology_remove_node(topology, topology->nodes[index].id);
        }
    }
    size_t kept = 0;
    for (size_t index = 0; index < topology->cluster_count; index++) {
        if (topology->clusters[index].id != id) {
            topology->clusters[kept++] = topology->clusters[index];
        }
    }
    topology->cluster_count = kept;
}

const struct topology_cluster *topology_find_cluster(const struct topology *topology, uint32_t id)
{
    for (size_t index = 0; index < topology->cluster_count; index++) {
        if (topology->clusters[index].id == id) {
            return &topology->clusters[index];
        }
    }
    return NULL;
}

const struct topology_cluster *topology_find_cluster_by_name(const struct topology *topology,
                                                             struct bytes name)
{
    for (size_t index = 0; index < topology->cluster_count; index++) {
        if (bytes_equal(bytes_of_string(topology->clusters[index].name), name)) {
            return &topology->clusters[index];
        }
    }
    return NULL;
}

const struct topology_node *topology_find_node(const struct topology *topology, uint32_t id)
{
    for (size_t index = 0; index < topology->node_count; index++) {
        if (topology->nodes[index].id == id) {
            return &topology->nodes[index];
        }
    }
    return NULL;
}

const struct topology_node *topology_find_node_by_name(const struct topology *topology,
                                                       const char *name)
{
    for (size_t index = 0; index < topology->node_count; index++) {
        if (strcmp(topology->nodes[index].config->name, name) == 0) {
            return &topology->nodes[index];
        }
    }
    return NULL;
}
