#include "model/topology.h"

#include <xxhash.h>

/* The NUL goes in too, so that names cannot run into each other. */
static uint64_t mix_name(uint64_t hash, const char *name)
{
    return XXH3_64bits_withSeed(name, strlen(name) + 1, hash);
}

static uint32_t find_or_add_cluster(struct topology *topology, const char *name)
{
    const struct topology_cluster *known =
        topology_find_cluster_by_name(topology, bytes_of_string(name));
    if (known != NULL) {
        return known->id;
    }
    uint32_t id = (uint32_t)topology->cluster_count + 1;
    topology->clusters[topology->cluster_count++] = (struct topology_cluster){id, name};
    return id;
}

void topology_found(struct topology *topology, const struct config *config)
{
    *topology = (struct topology){.node_count = config->node_count};
    for (size_t index = 0; index < config->node_count; index++) {
        const struct node_config *node = &config->nodes[index];
        topology->nodes[index] = (struct topology_node){
            .id = (uint32_t)index + 1,
            .cluster_id = find_or_add_cluster(topology, node->cluster),
            .config = node,
        };
        topology->deployment_id =
            mix_name(mix_name(topology->deployment_id, node->cluster), node->name);
    }
    topology->home_cluster_id = topology->clusters[0].id;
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
