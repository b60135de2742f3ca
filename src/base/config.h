/* config.h: the file that founds a deployment. It is the same on every machine. */
#ifndef ROWBOAT_BASE_CONFIG_H
#define ROWBOAT_BASE_CONFIG_H

#include "base/arena.h"
#include "base/status.h"

enum {
    MAX_CLUSTERS = 8,
    MAX_CLUSTER_NODES = 7, /* Five voters, and room to replace some. */
    MAX_NODES = MAX_CLUSTERS * MAX_CLUSTER_NODES,
};

/* Addresses are host:port, with an IPv6 host in brackets. */
struct node_config {
    const char *name;
    const char *cluster;
    const char *grpc;
    const char *http;
    const char *peer; /* NULL for a bare `serve`, which has no peers. */
    const char *data; /* The data directory. */
};

struct config {
    struct arena arena; /* Owns the strings. */
    /* In file order. The first node's cluster is the first home of the catalog. */
    struct node_config nodes[MAX_NODES];
    size_t node_count;
    /* From [security]. Both are NULL without it. */
    const char *certificates; /* A directory. */
    const char *credentials;  /* A file. */
};

/* Stands for a node's name in the names of the certificate authority's files. */
#define AUTHORITY_NAME "ca"

struct key_paths {
    const char *certificate;
    const char *key;
};

/* Fills a zeroed config. An error names the file, the line and the cause. */
bool config_load(const char *path, struct config *config, struct status *status);
void config_free(struct config *config);

/* NULL if there is none. */
const struct node_config *config_find_node(const struct config *config, const char *name);

/* Checks the name of a node or a cluster, and puts it in `arena` in lower case. */
bool config_parse_name(const char *text, struct arena *arena, const char **name_out,
                       struct status *status);

/* Of a node or of the authority, in a configuration that has [security]. */
struct key_paths config_key_paths(const struct config *config, const char *name,
                                  struct arena *arena);

/* Whether the node is the first that the file lists for its cluster. */
bool config_starts_cluster(const struct config *config, size_t node_index);

size_t config_cluster_size(const struct config *config, const char *cluster);
bool config_allows_cluster_size(size_t node_count);

#endif
