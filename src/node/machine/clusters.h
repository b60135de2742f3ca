/* clusters.h: which clusters the machine counts, and which of them it is. */
#ifndef ROWBOAT_NODE_MACHINE_CLUSTERS_H
#define ROWBOAT_NODE_MACHINE_CLUSTERS_H

#include "node/machine/machine.h"

/* The state before the first entry, whatever has become of the topology since. */
void clusters_found(struct machine *machine, const struct topology *topology, uint32_t own_id);

/* If the state was saved by another cluster or deployment, makes it this cluster's. The result
 * depends on the saved state alone, so every replica of the copy gets the same. */
bool clusters_adopt_copy(struct machine *machine, const struct topology *topology, uint32_t own_id,
                         struct status *status);

/* Call it after each change to the catalog, with the place of the change's record. */
void clusters_follow_catalog(struct machine *machine, struct log_place place);

#endif
