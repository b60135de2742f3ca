/* drops.h: dropping rows removes every earlier write, in every cluster, or else does nothing. */
#ifndef ROWBOAT_TESTS_SIMULATION_DROPS_H
#define ROWBOAT_TESTS_SIMULATION_DROPS_H

#include "replication/record.h"
#include "tests/simulation/workload.h"

void drop_some_rows(struct host *host, const struct table *table);

/* A cluster has made an erasure. */
void drop_applied(struct world *world, struct moment moment, struct log_place place,
                  const struct effect *erasure);

#endif
