/* world.h: the machines of a simulated deployment, and the calls that are made to them. */
#ifndef ROWBOAT_TESTS_SIMULATION_WORLD_H
#define ROWBOAT_TESTS_SIMULATION_WORLD_H

#include <inttypes.h>

#include "node/parts.h"
#include "tests/simulation/oracle.h"
#include "tests/simulation/simulation.h"
#include "tests/simulation/witness.h"
#include "tests/support/simulated_disk.h"
#include "tests/support/simulated_network.h"

enum {
    WORLD_MAX_HOSTS = 32
};

/* A machine for one node id. */
struct host {
    struct world *world;
    uint32_t id;
    uint32_t cluster_id;
    const char *name;
    struct topology configured;
    struct simulated_runtime runtime;
    struct simulated_disk *disk;
    struct node *node; /* NULL while it is down. */
    struct timer restart;
    struct witness witness;
    bool sabotaged; /* Its disk may fail, so it may halt. */
    bool dismissed; /* Its removal has been asked for, so it may halt, and stays down if it does. */
    bool scrapped;  /* It stays down. */
};

/* Drawn anew for each seed. */
struct settings {
    size_t write_buffer_size;
    size_t kept_log_size;
    size_t max_value_size;
    size_t key_count;
    int64_t clock_skew; /* At the start. */
    int64_t call_interval;
    int64_t fault_interval;
    int64_t storm_duration;
    int64_t longest_outage;
};

/* A request to a host. One that is cancelled, or whose host dies, finishes with UNKNOWN. */
struct call {
    struct world *world;
    struct host *host;
    void (*finish)(struct call *call, const struct status *failure, struct bytes result);
    struct request request;
    struct timer patience;
    int64_t began_at;
    TAILQ_ENTRY(call) link;
};

struct world {
    uint64_t seed;
    struct settings settings;
    struct summary *summary;
    struct arena arena; /* For all that lasts to the end of the run. */
    struct simulator simulator;
    struct random *random;
    struct simulated_network *network;
    struct host *hosts[WORLD_MAX_HOSTS];
    size_t host_count;
    TAILQ_HEAD(, call) calls;
    struct oracle oracle;
    struct workload *workload;
    bool calm; /* The faults are over. */
};

#define VERIFY(world, condition, ...) ((condition) ? (void)0 : world_fail(world, __VA_ARGS__))

void world_init(struct world *world, uint64_t seed, FILE *trace, struct summary *summary);
void world_free(struct world *world);

__attribute__((noreturn))
PRINTF_LIKE(2) void world_fail(struct world *world, const char *format, ...);
PRINTF_LIKE(2) void world_trace(struct world *world, const char *format, ...);

static inline void world_count(struct world *world, enum feat feat)
{
    world->summary->feats[feat]++;
}

/* From 0 to `limit` - 1. */
static inline size_t draw(struct world *world, size_t limit)
{
    return random_below(world->random, limit);
}

static inline bool one_in(struct world *world, size_t odds)
{
    return draw(world, odds) == 0;
}

/* Up to `limit`, and often far less. */
int64_t draw_duration(struct world *world, int64_t limit);

static inline bool host_is_up(const struct host *host)
{
    return host->node != NULL && !host->runtime.paused;
}

/* A host that is up, or NULL if there is none. */
struct host *draw_host(struct world *world);

/* With an empty disk, and down. Copies the topology, whose strings must last. */
struct host *host_create(struct world *world, const struct topology *configured, uint32_t id);

/* If a damaged or full disk prevents it, tries again later. */
void host_start(struct host *host);

/* Ends the process, or cuts the power, and starts again after the delay. Harmless if it is down. */
void host_crash(struct host *host, bool loses_power, int64_t restart_delay);

/* Stops it for good. */
void host_scrap(struct host *host);

/* Swaps the disk of a host that is down for an empty one. */
void host_wipe(struct host *host);

uint64_t host_applied_index(const struct host *host);

/* Returns the request to give to the host's node. */
struct request *call_begin(struct call *call, struct host *host,
                           void (*finish)(struct call *, const struct status *, struct bytes));

/* Cancels a call that is under way, unless it finishes within the delay. */
void call_limit(struct call *call, int64_t delay);

/* Whether a failure promises that nothing was, or will be, applied. */
static inline bool is_refusal(const struct status *failure)
{
    return failure != NULL && failure->code != STATUS_UNKNOWN;
}

#endif
