/* ending.h: once the faults are over, everything must work again, agree, and tidy up. */
#ifndef ROWBOAT_TESTS_SIMULATION_ENDING_H
#define ROWBOAT_TESTS_SIMULATION_ENDING_H

#include "tests/simulation/administrator.h"

/* Runs until every member has the tables. Nothing else may be deleting them. */
void await_tables(struct world *world);

void ending_verify(struct world *world, const struct administrator *administrator);

#endif
