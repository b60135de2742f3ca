/* cluster.h: a simulated Raft group. Each node's "database" is just how far it has applied.
 *
 * Whatever a test does, the cluster checks that all nodes apply the same entries in order, that an
 * entry once applied anywhere is never replaced, that a term has one leader, and that a read sees
 * all that any node had applied when it began. */
#ifndef ROWBOAT_TESTS_NODE_RAFT_CLUSTER_H
#define ROWBOAT_TESTS_NODE_RAFT_CLUSTER_H

#include "node/raft/consensus.h"
#include "tests/support/simulated_disk.h"
#include "tests/support/simulated_network.h"

enum {
    CLUSTER_MAX_NODES = 12,
    READS_PER_NODE = 4,
};

struct test_read {
    struct consensus_read read;
    struct test_node *node; /* NULL unless the read is waiting. */
    uint64_t required_index;
};

struct test_node {
    struct cluster *cluster;
    uint32_t id;
    char name[16];
    struct simulated_runtime runtime;
    struct simulated_disk *disk;
    struct network *network;
    struct consensus *consensus; /* NULL while the node is down. */
    uint64_t applied_index;
    uint64_t flushed_index; /* What is left of `applied_index` after a crash. */
    bool declines;
    bool may_halt; /* Set it with one of the disk's countdowns. */
    struct timer copy_timer;
    uint32_t copy_source_id;
    struct test_read reads[READS_PER_NODE];
};

struct cluster {
    struct simulator simulator;
    struct simulated_network *network;
    uint64_t seed;
    size_t kept_log_size;
    size_t founder_count;
    struct test_node nodes[CLUSTER_MAX_NODES]; /* A node's id is its index plus 1. */
    size_t node_count;

    struct buffer chosen;  /* A hash of each entry that has been applied anywhere. */
    struct buffer leaders; /* Each term's, as a byte. */
    uint64_t chosen_index;
    uint64_t submissions;
    uint64_t confirmed_reads;
    uint64_t copies;
    struct status violation; /* The first. */
};

/* Starts the founders. */
struct cluster *cluster_create(uint64_t seed, size_t founder_count, size_t kept_log_size);

/* Fails the test if there has been a violation. */
void cluster_destroy(struct cluster *cluster);

/* Forgets the violation, and says whether there was one with these words. */
bool cluster_take_violation(struct cluster *cluster, const char *words);

/* Starts a node that is not yet a member. */
struct test_node *cluster_add_node(struct cluster *cluster);

/* The ready leader of the highest term, or NULL. */
struct test_node *cluster_leader(struct cluster *cluster);
struct test_node *cluster_await_leader(struct cluster *cluster);

/* Waits until every member that is up has applied the whole log of a ready leader, and has no read
 * waiting. */
void cluster_settle(struct cluster *cluster);

static inline const struct consensus_state *node_state(const struct test_node *node)
{
    return consensus_state(node->consensus);
}

/* A failure to start is a violation. */
void node_start(struct test_node *node);

/* Keeps what the node wrote but did not sync. Its peers notice at once. */
void node_kill(struct test_node *node);
void node_lose_power(struct test_node *node);

/* A payload of at least 8 bytes that differs from every other. */
bool node_submit(struct test_node *node, size_t size);

/* Does nothing if too many are waiting. */
void node_read(struct test_node *node);

/* Makes what is applied durable, and lets the log be trimmed. */
void node_flush(struct test_node *node);

#endif
