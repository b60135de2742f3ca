/* verdicts.h: judges what a cluster made of a write or a collection, and adds it to the oracle. */
#ifndef ROWBOAT_TESTS_SIMULATION_VERDICTS_H
#define ROWBOAT_TESTS_SIMULATION_VERDICTS_H

#include "replication/record.h"
#include "tests/simulation/witness.h"

void verdict_on_execution(struct world *world, const struct execution *execution);

/* Collection may remove only what readers no longer see. */
void verdict_on_collection(struct world *world, struct moment moment, struct log_place place,
                           const struct table *table, const struct effect *effect);

#endif
