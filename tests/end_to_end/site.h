/* site.h: a running deployment with one table, and blocking Bigtable calls to its nodes.
 *
 * The table is that of bench/bigtable_messages.h. A call that fails, fails the test. Results live
 * as long as the site. */
#ifndef ROWBOAT_TESTS_END_TO_END_SITE_H
#define ROWBOAT_TESTS_END_TO_END_SITE_H

#include "bench/bigtable_messages.h"
#include "bench/grpc_client.h"
#include "tests/support/deployment.h"
#include "tests/support/test.h"

/* Only keeps a failing test from hanging. */
#define CALL_TIMEOUT_MICROS MINUTE

/* Numbered as the fields of CheckConsistencyRequest. */
enum token_mode {
    READ_REMOTE_WRITES = 3,
    READ_LOCAL_WRITES = 4,
};

struct site {
    struct deployment *deployment;
    struct event_loop *loop;
    struct arena arena;
};

/* Returns once every cluster has the table. */
struct site *site_start(size_t cluster_count, size_t nodes_per_cluster);
void site_destroy(struct site *site);

struct deployment_node *site_node(struct site *site, size_t cluster, size_t index);

/* The first kills every node of the cluster. The second starts those that are down, and waits for
 * a leader. */
void site_kill_cluster(struct site *site, size_t cluster);
void site_restart_cluster(struct site *site, size_t cluster);

void site_set(struct site *site, const struct deployment_node *node, const char *row,
              const char *family, const char *qualifier, const char *value);

/* Deletes a column, or with a NULL qualifier a family, or with a NULL family too the row. */
void site_delete(struct site *site, const struct deployment_node *node, const char *row,
                 const char *family, const char *qualifier);

/* The chunks of the rows that start with `prefix`, as one ReadRowsResponse. */
struct bytes site_read(struct site *site, const struct deployment_node *node, const char *prefix);

/* The whole table, as "row/family:qualifier=value " for each cell. */
const char *site_dump(struct site *site, const struct deployment_node *node);

struct bytes site_token(struct site *site, const struct deployment_node *node);
bool site_is_consistent(struct site *site, const struct deployment_node *node, struct bytes token,
                        enum token_mode mode);
void site_await_token(struct site *site, const struct deployment_node *node, struct bytes token);

/* Waits on a new token. */
void site_await_replication(struct site *site);

#endif
