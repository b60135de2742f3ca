#include "cli/loopback_config.h"

#include "base/memory.h"

void loopback_config_write(const struct loopback_shape *shape, struct buffer *text)
{
    buffer_append(text, bytes_of_string("# Start a node with: rowboat serve --config THIS-FILE "
                                        "--node NAME\n"));
    for (size_t index = 0; index < shape->cluster_count * shape->nodes_per_cluster; index++) {
        size_t port = shape->first_port + index * PORTS_PER_NODE;
        char *section = memory_format("\n[node node-%zu]\n"
                                      "cluster = cluster-%zu\n"
                                      "grpc = 127.0.0.1:%zu\n"
                                      "http = 127.0.0.1:%zu\n"
                                      "peer = 127.0.0.1:%zu\n",
                                      index + 1, index / shape->nodes_per_cluster + 1, port,
                                      port + 1, port + 2);
        buffer_append(text, bytes_of_string(section));
        free(section);
    }
}
