/* loopback_config.h: writes the configuration of a deployment that runs on one machine. */
#ifndef ROWBOAT_CLI_LOOPBACK_CONFIG_H
#define ROWBOAT_CLI_LOOPBACK_CONFIG_H

#include "base/buffer.h"

enum {
    PORTS_PER_NODE = 3 /* gRPC, HTTP and peer, in that order. */
};

struct loopback_shape {
    size_t cluster_count;
    size_t nodes_per_cluster;
    size_t first_port;
};

/* Appends the file's text. The clusters are cluster-1, cluster-2 and so on, and the nodes are
 * node-1, node-2 and so on through all of them, each with its data beside the file. */
void loopback_config_write(const struct loopback_shape *shape, struct buffer *text);

#endif
