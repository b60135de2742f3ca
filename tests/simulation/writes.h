/* writes.h: each is applied at most once, as its client is told, and never if it is refused. */
#ifndef ROWBOAT_TESTS_SIMULATION_WRITES_H
#define ROWBOAT_TESTS_SIMULATION_WRITES_H

#include "tests/simulation/workload.h"

struct write {
    size_t number;
    struct command command;
    struct bytes encoded; /* No two writes have the same, so it identifies one in a log. */
    struct route route;
    struct call call;
    bool refused;
    struct moment executed_at; /* The index is 0 until then. */
    bool succeeded;
    struct bytes result;
    SLIST_ENTRY(write) link;
};

void write_rows(struct host *host, const struct table *table);
void write_conditionally(struct host *host, const struct table *table);
void write_increment(struct host *host, const struct table *table);

/* Repeats a row that had an idempotency token. */
void write_again(struct host *host, const struct table *table);

/* Finds the write that a cluster has executed, and checks that it was free to. */
const struct write *write_executed(struct world *world, const struct execution *execution);

#endif
