/* topology_encoding.c: the topology as the catalog, a data directory and a peer hold it. */
#include "base/reader.h"
#include "model/stamp.h"
#include "model/topology.h"

enum {
    TOPOLOGY_FORMAT_VERSION = 1
};

static void put_text(struct buffer *output, const char *text)
{
    buffer_put_bytes(output, text == NULL ? BYTES_EMPTY : bytes_of_string(text));
}

static void put_nodes(struct buffer *output, const struct topology_node *nodes, size_t count)
{
    buffer_put_varint(output, count);
    for (size_t index = 0; index < count; index++) {
        const struct node_config *config = nodes[index].config;
        buffer_put_varint(output, nodes[index].id);
        buffer_put_varint(output, nodes[index].cluster_id);
        buffer_put_byte(output, nodes[index].leaving);
        put_text(output, config->name);
        put_text(output, config->cluster);
        put_text(output, config->grpc);
        put_text(output, config->http);
        put_text(output, config->peer);
    }
}

void topology_encode(const struct topology *topology, struct buffer *output)
{
    buffer_put_byte(output, TOPOLOGY_FORMAT_VERSION);
    buffer_put_uint64(output, topology->deployment_id);
    buffer_put_varint(output, topology->version);
    buffer_put_varint(output, topology->home_cluster_id);
    buffer_put_varint(output, topology->founding_cluster_count);
    buffer_put_varint(output, topology->founding_node_count);
    buffer_put_varint(output, topology->last_cluster_id);
    buffer_put_varint(output, topology->last_node_id);
    buffer_put_varint(output, topology->cluster_count);
    for (size_t index = 0; index < topology->cluster_count; index++) {
        buffer_put_varint(output, topology->clusters[index].id);
        buffer_put_byte(output, topology->clusters[index].leaving);
        put_text(output, topology->clusters[index].name);
    }
    put_nodes(output, topology->nodes, topology->node_count);
    put_nodes(output, topology->departed, topology->departed_count);
}

static const char *read_text(struct reader *reader, struct arena *arena)
{
    return (const char *)arena_copy(arena, reader_bytes(reader)).data;
}

static uint32_t read_id(struct reader *reader, uint32_t last_id)
{
    uint32_t id = (uint32_t)reader_bounded(reader, last_id);
    if (id == 0) {
        reader_fail(reader);
    }
    return id;
}

static const struct node_config *read_config(struct reader *reader, struct arena *arena)
{
    struct node_config *config = ARENA_NEW(arena, struct node_config);
    config->name = read_text(reader, arena);
    config->cluster = read_text(reader, arena);
    config->grpc = read_text(reader, arena);
    config->http = read_text(reader, arena);
    const char *peer = read_text(reader, arena);
    config->peer = peer[0] != '\0' ? peer : NULL;
    return config;
}

static size_t read_nodes(struct reader *reader, struct arena *arena,
                         const struct topology *topology, struct topology_node *nodes)
{
    size_t count = reader_bounded(reader, MAX_NODES);
    for (size_t index = 0; index < count; index++) {
        nodes[index].id = read_id(reader, topology->last_node_id);
        nodes[index].cluster_id = read_id(reader, topology->last_cluster_id);
        nodes[index].leaving = reader_bounded(reader, 1);
        nodes[index].config = read_config(reader, arena);
    }
    return count;
}

bool topology_decode(struct bytes encoded, struct arena *arena, struct topology *topology)
{
    struct reader reader = reader_of(encoded);
    uint8_t version = reader_byte(&reader);
    topology->deployment_id = reader_uint64(&reader);
    topology->version = reader_varint(&reader);
    topology->home_cluster_id = read_id(&reader, MAX_CLUSTER_ID);
    topology->founding_cluster_count = read_id(&reader, MAX_CLUSTERS);
    topology->founding_node_count = read_id(&reader, MAX_NODES);
    topology->last_cluster_id = read_id(&reader, MAX_CLUSTER_ID);
    topology->last_node_id = read_id(&reader, INT32_MAX);
    topology->cluster_count = reader_bounded(&reader, MAX_CLUSTERS);
    for (size_t index = 0; index < topology->cluster_count; index++) {
        topology->clusters[index].id = read_id(&reader, topology->last_cluster_id);
        topology->clusters[index].leaving = reader_bounded(&reader, 1);
        topology->clusters[index].name = read_text(&reader, arena);
    }
    topology->node_count = read_nodes(&reader, arena, topology, topology->nodes);
    topology->departed_count = read_nodes(&reader, arena, topology, topology->departed);
    return version == TOPOLOGY_FORMAT_VERSION && reader_finished(&reader) &&
           topology_find_cluster(topology, topology->home_cluster_id) != NULL;
}
