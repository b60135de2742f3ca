/* simulated_network.h: a seeded network among any nodes of one simulator. Messages are routed by
 * id, and only to nodes for which the sender has set some address. */
#ifndef ROWBOAT_TESTS_SUPPORT_SIMULATED_NETWORK_H
#define ROWBOAT_TESTS_SUPPORT_SIMULATED_NETWORK_H

#include "net/network.h"
#include "tests/support/simulated_runtime.h"

/* A test may change these at any time. At first the network is fast and faultless. */
struct simulated_network {
    int64_t min_delay;
    int64_t max_delay;
    bool reorders; /* Otherwise each channel between two nodes keeps its order. */
    unsigned loss_percent;
    unsigned repeat_percent;
    unsigned straggler_percent; /* These take up to two seconds, and are overtaken. */
};

struct simulated_network *simulated_network_create(struct simulator *simulator);

/* The simulator must not run afterwards. */
void simulated_network_destroy(struct simulated_network *network);

/* Brings a node up, knowing no addresses. Messages from before a restart may still reach it. The
 * result lives as long as `network`. */
struct network *simulated_network_attach(struct simulated_network *network, uint32_t node_id);

/* Takes a node down. If `is_noticed`, as when a process dies on a machine that does not, the nodes
 * that it knew and can reach are told `disconnected`. */
void simulated_network_detach(struct simulated_network *network, uint32_t node_id, bool is_noticed);

/* Silently drops, or again carries, what one node sends to another, even if it is under way. */
void simulated_network_cut(struct simulated_network *network, uint32_t from_id, uint32_t to_id,
                           bool is_cut);

/* The same for all that a node sends and receives. */
void simulated_network_isolate(struct simulated_network *network, uint32_t node_id,
                               bool is_isolated);

/* Ends every cut and isolation. */
void simulated_network_heal(struct simulated_network *network);

#endif
