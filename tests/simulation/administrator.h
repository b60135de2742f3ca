/* administrator.h: changes the membership, one task at a time, and repeats each until it is done.
 */
#ifndef ROWBOAT_TESTS_SIMULATION_ADMINISTRATOR_H
#define ROWBOAT_TESTS_SIMULATION_ADMINISTRATOR_H

#include "tests/simulation/world.h"

/* Begins no task once the world is calm. */
struct administrator *administrator_start(struct world *world, size_t task_count);

bool administrator_is_idle(const struct administrator *administrator);

#endif
