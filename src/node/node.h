/* node.h: one server, as the APIs see it. It does no I/O of its own.
 *
 * Calls that take a request copy their other arguments unless they say otherwise. None waits for
 * ever: work that cannot reach a leader fails with UNAVAILABLE if it was certainly not applied, and
 * with UNKNOWN if it may have been. */
#ifndef ROWBOAT_NODE_NODE_H
#define ROWBOAT_NODE_NODE_H

#include "base/disk.h"
#include "base/runtime.h"
#include "model/catalog.h"
#include "model/command.h"
#include "model/topology.h"
#include "net/network.h"
#include "node/request.h"
#include "storage/rows.h"

struct node;

/* All of it must outlive the node. */
struct node_options {
    struct runtime *runtime;
    struct disk *disk;
    struct network *network;
    /* As configured. They found an empty directory; a used one knows its own ids and topology. */
    const struct topology *topology;
    uint32_t node_id;
    /* For tests; 0 gives the default. */
    size_t write_buffer_size;
    size_t kept_log_size;
};

/* Fails with FAILED_PRECONDITION if the disk belongs to another node or deployment. */
bool node_open(const struct node_options *options, struct node **node_out, struct status *status);

/* First stop the runtime's lanes and cancel all requests. */
void node_close(struct node *node);

/* Before a graceful stop: passes on leadership, if this node has it and another can take it. */
void node_hand_over(struct node *node, struct request *request);

struct runtime *node_runtime(struct node *node);
/* Changes between turns, though its strings last as long as the node. */
const struct topology *node_topology(const struct node *node);
uint32_t node_cluster_id(const struct node *node);

/* What this node has applied so far. Use them within one turn of the loop. */
const struct catalog *node_catalog(const struct node *node);
struct store *node_store(struct node *node);

/* The wall time by which reads judge the age of cells. */
int64_t node_time(const struct node *node);

/* How near this node is to holding writes back: 0 when idle, 1 when it has begun to. */
double node_pressure(const struct node *node);

/* Applies the command at most once, in the first cluster of the route that has a leader. The result
 * is as command.h describes. RESOURCE_EXHAUSTED, for a full disk or queue, means not applied. */
void node_write(struct node *node, const struct route *route, const struct command *command,
                struct request *request);

/* The first cluster of the route that has a leader or lost it only moments ago, else the first. */
uint32_t node_choose_cluster(const struct node *node, const struct route *route);

/* Whether a read of the cluster comes from this node's store, and not through node_query(). A
 * follower whose disk is full cannot keep up, so it leaves its reads to its leader. */
bool node_reads_locally(const struct node *node, uint32_t cluster_id);

/* Whether the store has every write that this node's cluster has acknowledged, with no wait. */
bool node_is_current(const struct node *node);

/* Waits until the store has every write that the cluster acknowledged before this call. Fails with
 * UNAVAILABLE once the cluster has been without a leader for a while, or at once when that makes
 * node_choose_cluster() prefer another cluster of the route, which may be NULL. */
void node_catch_up(struct node *node, const struct route *route, struct request *request);

/* The numbers are sent. */
enum query_kind {
    QUERY_BIGTABLE_READ = 0,
    QUERY_BIGTABLE_SAMPLE = 1,
    QUERY_TABLESTORE = 2,
    QUERY_KIND_COUNT,
};

/* Answers at once, from the store and catalog. It may be asked the same question twice. */
typedef bool query_handler(void *context, struct bytes question, struct buffer *answer,
                           struct status *status);

void node_serve_queries(struct node *node, enum query_kind kind, query_handler *handler,
                        void *context);

/* Runs a handler on a node of the cluster, once that node has caught up and knows as much of the
 * catalog as this one. The result is the answer. */
void node_query(struct node *node, uint32_t cluster_id, enum query_kind kind, struct bytes question,
                struct request *request);

/* Brings the catalog up to date: with the home cluster if it can be reached, else with this one.
 * Do so before answering NOT_FOUND, and before reporting the catalog. Fails with UNAVAILABLE if
 * neither can be done. */
void node_refresh_catalog(struct node *node, struct request *request);

/* Adds edits to `change`, or refuses. It runs on an up-to-date catalog, and again if another change
 * gets in first. Adding no edit succeeds without a change. */
typedef bool catalog_planner(void *context, const struct catalog *catalog,
                             struct catalog_change *change, struct status *status);

/* Succeeds once every node that can be reached has applied the change. Borrows `context`. */
void node_edit_catalog(struct node *node, catalog_planner *planner, void *context,
                       struct request *request);

/* The result is a printable token that covers all writes finished before this call. */
void node_generate_token(struct node *node, const struct table *table, struct request *request);

enum token_scope {
    TOKEN_EVERY_CLUSTER, /* Readable everywhere. */
    TOKEN_OWN_CLUSTER,   /* Readable in the cluster that took each write. */
};

/* The result is one byte, 1 if the token is consistent. Waits briefly before answering 0. Fails
 * with INVALID_ARGUMENT if the token is malformed, expired or another table's. */
void node_check_token(struct node *node, const struct table *table, struct bytes token,
                      enum token_scope scope, struct request *request);

/* Deletes the rows that start with `prefix`, which may be empty, in every cluster. Fails with
 * UNAVAILABLE, having deleted nothing, if a cluster does not answer or another drop is running. */
void node_drop_rows(struct node *node, const struct table *table, struct bytes prefix,
                    struct request *request);

#endif
