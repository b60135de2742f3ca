/* faults.h: a storm of crashes, cuts, bad disks and bad clocks. Each seed has its own few kinds. */
#ifndef ROWBOAT_TESTS_SIMULATION_FAULTS_H
#define ROWBOAT_TESTS_SIMULATION_FAULTS_H

#include "tests/simulation/world.h"

struct storm *storm_start(struct world *world);

/* Mends the network and the disks, and starts the hosts. Clocks stay as they are. */
void storm_end(struct storm *storm);

#endif
