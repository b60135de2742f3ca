/* leftovers.h: what a node may keep while peers are away, and must let go of once all is quiet. */
#ifndef ROWBOAT_TESTS_SIMULATION_LEFTOVERS_H
#define ROWBOAT_TESTS_SIMULATION_LEFTOVERS_H

#include "tests/simulation/world.h"

/* Names something that a running host has yet to shrink, or returns NULL. */
const char *leftovers_find(struct host *host);

#endif
