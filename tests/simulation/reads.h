/* reads.h: each sees exactly what its node has applied, which is at least all that any client had
 * been shown of that cluster when the read began. */
#ifndef ROWBOAT_TESTS_SIMULATION_READS_H
#define ROWBOAT_TESTS_SIMULATION_READS_H

#include "tests/simulation/workload.h"

/* Lets a node that has just started answer other clusters' reads. */
void reads_serve(struct host *host);

/* As the API does it: here after catching up, or through another cluster's leader. */
void read_current(struct host *host, const struct table *table);

/* Compares the whole table with the oracle, however far behind the host is. */
void read_as_is(struct host *host, const struct table *table);

#endif
