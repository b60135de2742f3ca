/* presence.h: what a node knows of all the others, from the notes that they keep sending.
 *
 * It guides routing and time, and may be out of date. Nothing relies on it for safety. */
#ifndef ROWBOAT_NODE_PRESENCE_H
#define ROWBOAT_NODE_PRESENCE_H

#include "node/parts.h"

struct note {
    bool leads;
    bool disk_full;
    uint64_t term;
    uint64_t catalog_version;
    uint64_t topology_version;
    uint8_t pressure; /* In hundredths. */
};

struct presence *presence_create(struct node *node);
void presence_destroy(struct presence *presence);

void presence_receive(struct node *node, const struct topology_node *sender, struct bytes message);
void presence_disconnected(struct node *node, uint32_t node_id);

/* Sends this node's note if it is due or has changed. */
void presence_review(struct node *node);

/* The latest note of a node, this one included. NULL unless the two hear each other. */
const struct note *presence_note(const struct node *node, uint32_t node_id);

/* The cluster's leader if this node can reach it, otherwise 0. */
uint32_t presence_leader(const struct node *node, uint32_t cluster_id);

/* For how long that has been 0. Counts from when this node started. */
int64_t presence_leaderless_for(const struct node *node, uint32_t cluster_id);

/* This node's wall time, or the median of its cluster's if it is far from that. */
int64_t presence_time(const struct node *node);

#endif
