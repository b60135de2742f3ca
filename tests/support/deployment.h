/* deployment.h: real `rowboat serve --config` processes on loopback, in a temporary directory.
 *
 * Any trouble fails the test. Call these from the test's own thread: the nodes die with it. */
#ifndef ROWBOAT_TESTS_SUPPORT_DEPLOYMENT_H
#define ROWBOAT_TESTS_SUPPORT_DEPLOYMENT_H

#include <jansson.h>
#include <sys/types.h>

#include "base/config.h"
#include "tests/support/ports.h"

struct deployment_node {
    const char *name;    /* node-1, node-2 and so on, through all the clusters. */
    const char *cluster; /* cluster-1, cluster-2 and so on. */
    const char *grpc;    /* Addresses are 127.0.0.1:PORT, and survive a restart. */
    const char *http;
    const char *peer;
    const char *data;
    const char *log_path;
    const char *config_path;
    pid_t pid; /* 0 while the node is down. */
};

struct deployment {
    struct arena arena;
    struct ports ports;
    char *directory;
    const char *config_path;
    size_t cluster_count;
    size_t nodes_per_cluster;
    size_t node_count;
    struct deployment_node nodes[MAX_NODES]; /* Cluster by cluster. */
};

/* Writes the configuration and starts nothing. */
struct deployment *deployment_create(size_t cluster_count, size_t nodes_per_cluster);

/* The same, but starts every node and waits until each cluster has a leader. */
struct deployment *deployment_start(size_t cluster_count, size_t nodes_per_cluster);

/* Stops the running nodes as deployment_stop() does, deletes the files and frees everything. */
void deployment_destroy(struct deployment *deployment);

/* Clusters, and the nodes within one, are counted from 0. */
struct deployment_node *deployment_node(struct deployment *deployment, size_t cluster,
                                        size_t index);

/* Waits until a running node of the cluster says that it leads. */
struct deployment_node *deployment_leader(struct deployment *deployment, size_t cluster);

/* Starts a node that is down, and waits until it answers on its HTTP port. */
void deployment_restart(struct deployment_node *node);

/* SIGKILL. Returns once the process is gone. */
void deployment_kill(struct deployment_node *node);

/* SIGTERM. The node must exit with 0, which in a sanitized build also means without leaks. */
void deployment_stop(struct deployment_node *node);

/* The node's GET /status, or NULL if it does not answer. Release it with json_decref(). */
json_t *deployment_status(const struct deployment_node *node);

#endif
