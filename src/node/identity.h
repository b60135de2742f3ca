/* identity.h: whose data directory this is, the deployment as that node last knew it, and which
 * disks its peers had when it first met them.
 *
 * A node that has lost its disk has forgotten its votes and the entries that it acknowledged, so it
 * must not take part under its old id. Each directory therefore has a random incarnation, which
 * goes with every message. */
#ifndef ROWBOAT_NODE_IDENTITY_H
#define ROWBOAT_NODE_IDENTITY_H

#include "base/disk.h"
#include "base/runtime.h"
#include "model/topology.h"

#define IDENTITY_FILE "identity"

/* How the node is next to start. The numbers are stored. */
enum beginning {
    BEGINNING_FOUNDER = 0, /* With no data, like the other nodes of its cluster. */
    BEGINNING_EMPTY = 1,   /* With no data, which its cluster's leader will send. */
    /* With a database from another cluster or deployment, the same on all nodes of its cluster. */
    BEGINNING_FROM_COPY = 2,
    BEGINNING_ALONE = 3, /* As the only voter of a cluster that has lost its quorum. */
    BEGINNING_PAST = 4,  /* From where it stopped. */
    BEGINNING_NEVER = 5, /* It has been removed. */
};

struct acquaintance {
    uint32_t node_id;
    uint64_t incarnation;
};

struct identity {
    struct disk *disk;
    uint32_t node_id;
    const char *name;
    enum beginning beginning;
    uint64_t incarnation; /* Never 0 once the node has started. */
    uint64_t boot;        /* Higher at every start. */
    struct topology topology;
    struct arena arena; /* Holds the strings of every topology that the node has had. */
    struct acquaintance *acquaintances;
    size_t acquaintance_count;
    size_t acquaintance_capacity;
};

/* Prepares a directory for a node that is not a plain founder. Fails with ALREADY_EXISTS if the
 * directory has an identity. */
bool identity_create(struct disk *disk, const struct topology *topology, uint32_t node_id,
                     enum beginning beginning, struct status *status);

/* Fails with NOT_FOUND for a directory that has none. Call identity_free() in any case. */
bool identity_load(struct identity *identity, struct disk *disk, struct status *status);

/* Loads the identity and checks that it is the configured node's, or else claims an empty directory
 * for a founder, without saving it. Call identity_free() in any case. */
bool identity_open(struct identity *identity, struct disk *disk, const struct topology *configured,
                   uint32_t configured_id, struct status *status);

bool identity_save(const struct identity *identity, struct status *status);
void identity_free(struct identity *identity);

/* Makes a stopped node the only voter of its cluster at its next start, and shuts the others out
 * for good. Refused if the deployment has other clusters, which may hold records that this node
 * lacks. */
bool identity_secede(struct identity *identity, struct status *status);
bool identity_may_secede(const struct identity *identity, struct status *status);

bool identity_has_met(const struct identity *identity, uint32_t node_id);

/* Whether this node has seceded from that one. */
bool identity_has_shut_out(const struct identity *identity, uint32_t node_id);

/* Whether the peer has the incarnation that it had when first met. */
bool identity_recognises(struct identity *identity, struct acquaintance peer);

#endif
