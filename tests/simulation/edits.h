/* edits.h: changes to the catalog. Each also adds its number to a list that the catalog keeps, in
 * which it must end up once if it was acknowledged, and never if it was refused. */
#ifndef ROWBOAT_TESTS_SIMULATION_EDITS_H
#define ROWBOAT_TESTS_SIMULATION_EDITS_H

#include "tests/simulation/workload.h"

/* Those that are missing. */
void edit_create_tables(struct host *host);

/* Deletes the table, or drops, adds or changes one of its families. */
void edit_table(struct host *host, const struct table *table);

/* The list of the edits that the host has applied. */
struct bytes edits_applied(const struct host *host);

/* For a host that has the final catalog. */
void edits_verify(const struct host *host);

#endif
