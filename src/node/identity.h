/* identity.h: whose data directory this is, and which disks its peers had when it first met them.
 *
 * A node that has lost its disk has forgotten its votes and the entries that it acknowledged, so it
 * must not take part under its old id. Each directory therefore has a random incarnation, which
 * goes with every message. */
#ifndef ROWBOAT_NODE_IDENTITY_H
#define ROWBOAT_NODE_IDENTITY_H

#include "base/disk.h"
#include "base/runtime.h"
#include "model/topology.h"

struct acquaintance {
    uint32_t node_id;
    uint64_t incarnation;
};

struct identity {
    struct disk *disk;
    uint64_t deployment_id;
    uint32_t node_id;
    char *name;
    uint64_t incarnation;
    uint64_t boot; /* Higher at every start. */
    struct acquaintance *acquaintances;
    size_t acquaintance_count;
    size_t acquaintance_capacity;
};

/* Claims an empty directory or checks a used one, and counts a start. Call identity_free() even
 * after a failure. */
bool identity_open(struct identity *identity, struct disk *disk, struct runtime *runtime,
                   const struct topology *topology, uint32_t node_id, struct status *status);
void identity_free(struct identity *identity);

/* Whether the peer has the incarnation that it had when first met. */
bool identity_recognises(struct identity *identity, struct acquaintance peer);

#endif
