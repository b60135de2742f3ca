/* effects.h: the concrete changes that entries make, here and then in every other cluster. */
#ifndef ROWBOAT_NODE_MACHINE_EFFECTS_H
#define ROWBOAT_NODE_MACHINE_EFFECTS_H

#include "node/machine/machine.h"
#include "replication/record.h"

/* Applies an effect that begins in this cluster, and adds it to the entry's record. Returns false,
 * having done neither, if it is a catalog change that does not apply. */
bool effects_make(struct machine *machine, const struct effect *effect);

/* Changes the catalog in this cluster alone. */
bool effects_change_catalog(struct machine *machine, struct bytes change);

/* Where the record of the entry being applied will stand. */
struct log_place effects_place(const struct machine *machine);

/* Applies those of a delivery's records and acknowledgements whose turn has come. */
void effects_take_delivery(struct machine *machine, struct bytes delivery);

/* Puts the entry's record, if it has one, into the change log. */
void effects_end_entry(struct machine *machine);

/* Trims the change log, and moves the store's horizon, to what is now stable. */
void effects_settle(struct machine *machine);

#endif
