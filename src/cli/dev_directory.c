#include "cli/dev_directory.h"

#include <jansson.h>
#include <unistd.h>

#include "base/address.h"

#define CONFIG_NAME "rowboat.conf"
#define NODES_NAME "nodes.json"

static const struct loopback_shape DEFAULT_SHAPE = {
    .cluster_count = 2,
    .nodes_per_cluster = 3,
    .first_port = 8086,
};

static bool shape_of(const struct config *config, struct loopback_shape *shape,
                     struct status *status)
{
    struct address first;
    if (!address_parse(config->nodes[0].grpc, &first, status)) {
        return false;
    }
    *shape = (struct loopback_shape){
        .nodes_per_cluster = config_cluster_size(config, config->nodes[0].cluster),
        .first_port = first.port,
    };
    for (size_t index = 0; index < config->node_count; index++) {
        shape->cluster_count += config_starts_cluster(config, index);
    }
    return true;
}

static struct loopback_shape complete(struct loopback_shape shape, struct loopback_shape fallback)
{
    return (struct loopback_shape){
        shape.cluster_count != 0 ? shape.cluster_count : fallback.cluster_count,
        shape.nodes_per_cluster != 0 ? shape.nodes_per_cluster : fallback.nodes_per_cluster,
        shape.first_port != 0 ? shape.first_port : fallback.first_port,
    };
}

static bool write_config(struct dev_directory *directory, struct loopback_shape shape,
                         struct status *status)
{
    size_t port_count = shape.cluster_count * shape.nodes_per_cluster * PORTS_PER_NODE;
    if (shape.first_port + port_count - 1 > UINT16_MAX) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "the nodes need %zu ports, so --port can be %zu at most", port_count,
                    UINT16_MAX + 1 - port_count);
    }
    struct buffer text = {0};
    loopback_config_write(&shape, &text);
    bool written = disk_replace(directory->disk, CONFIG_NAME, buffer_bytes(&text), status);
    buffer_free(&text);
    config_free(&directory->config);
    return written && config_load(directory->config_path, &directory->config, status);
}

/* The file is kept as it is, with any edits, unless the ports are to move. */
static bool reuse_config(struct dev_directory *directory, struct loopback_shape wanted,
                         struct status *status)
{
    struct loopback_shape found;
    if (!config_load(directory->config_path, &directory->config, status) ||
        !shape_of(&directory->config, &found, status)) {
        return false;
    }
    struct loopback_shape shape = complete(wanted, found);
    if (shape.cluster_count != found.cluster_count ||
        shape.nodes_per_cluster != found.nodes_per_cluster) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "%s was made with --clusters %zu --nodes %zu; use those, or another --data",
                    directory->disk->path, found.cluster_count, found.nodes_per_cluster);
    }
    return shape.first_port == found.first_port || write_config(directory, shape, status);
}

bool dev_directory_open(struct dev_directory *directory, const char *path,
                        struct loopback_shape wanted, struct status *status)
{
    if (!disk_open_directory(path, &directory->disk, status) ||
        !directory->disk->remove(directory->disk, NODES_NAME, status)) {
        return false;
    }
    directory->config_path = memory_format("%s/" CONFIG_NAME, path);
    if (access(directory->config_path, F_OK) == 0) {
        return reuse_config(directory, wanted, status);
    }
    return write_config(directory, complete(wanted, DEFAULT_SHAPE), status);
}

void dev_directory_close(struct dev_directory *directory)
{
    if (directory->disk != NULL) {
        struct status ignored; /* The next run removes it too. */
        directory->disk->remove(directory->disk, NODES_NAME, &ignored);
        disk_close_directory(directory->disk);
    }
    config_free(&directory->config);
    free(directory->config_path);
}

bool dev_directory_publish(struct dev_directory *directory, const pid_t *pids,
                           struct status *status)
{
    json_t *nodes = json_array();
    for (size_t index = 0; index < directory->config.node_count; index++) {
        const struct node_config *node = &directory->config.nodes[index];
        json_array_append_new(nodes, json_pack("{s:s, s:s, s:s, s:s, s:s, s:i}", "name", node->name,
                                               "cluster", node->cluster, "grpc", node->grpc, "http",
                                               node->http, "peer", node->peer, "pid", pids[index]));
    }
    char *text = json_dumps(nodes, JSON_INDENT(2));
    bool written = disk_replace(directory->disk, NODES_NAME, bytes_of_string(text), status);
    free(text);
    json_decref(nodes);
    return written;
}
