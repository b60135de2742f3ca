/* workload.h: clients, which keep calling random nodes without waiting for each other. */
#ifndef ROWBOAT_TESTS_SIMULATION_WORKLOAD_H
#define ROWBOAT_TESTS_SIMULATION_WORKLOAD_H

#include "tests/simulation/world.h"

enum {
    TABLE_COUNT = 2,
    OWNED_TABLE = 1, /* Takes writes in one cluster, as a Tablestore table does. */
    MAX_KEY_COUNT = 12,
};

struct workload {
    struct timer timer;
    SLIST_HEAD(, write) writes; /* Each list has the newest first. */
    SLIST_HEAD(, token) tokens;
    SLIST_HEAD(, drop) drops;
    SLIST_HEAD(, edit) edits;
};

void workload_create(struct world *world);
void workload_start(struct world *world);
void workload_stop(struct world *world);

struct bytes workload_table_name(size_t index);

/* In rising order. */
struct bytes workload_key(size_t index);

/* One of the host's tables, or NULL. */
const struct table *draw_table(struct host *host);

/* As a single-cluster or a multi-cluster profile would give. */
struct route draw_single_route(struct host *host);
struct route draw_route(struct host *host);

/* Now and then, a client hangs up. */
void workload_maybe_cancel(struct call *call);

#endif
