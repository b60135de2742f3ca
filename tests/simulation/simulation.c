#include "tests/simulation/simulation.h"

#include "tests/simulation/ending.h"
#include "tests/simulation/faults.h"
#include "tests/simulation/workload.h"

enum {
    MAX_FOUNDING_CLUSTERS = 3
};

const char *feat_name(enum feat feat)
{
    static const char *const names[FEAT_COUNT] = {
        [FEAT_WRITE_ACKNOWLEDGED] = "writes acknowledged",
        [FEAT_WRITE_REFUSED] = "writes refused",
        [FEAT_WRITE_IN_DOUBT] = "writes left in doubt",
        [FEAT_WRITE_DEDUPLICATED] = "writes stopped by an idempotency token",
        [FEAT_READ] = "linearizable reads",
        [FEAT_TOKEN_CONSISTENT] = "tokens found consistent",
        [FEAT_TOKEN_NOT_YET] = "tokens found not yet consistent",
        [FEAT_ROWS_DROPPED] = "ranges dropped",
        [FEAT_ROW_COLLECTED] = "rows collected",
        [FEAT_CATALOG_EDITED] = "catalog edits",
        [FEAT_CRASH] = "crashes",
        [FEAT_PAUSE] = "pauses",
        [FEAT_GRACEFUL_STOP] = "graceful stops",
        [FEAT_HALT] = "halts",
        [FEAT_COPY_INSTALLED] = "database copies installed",
        [FEAT_MEMBER_ADDED] = "members added",
        [FEAT_MEMBER_REMOVED] = "members removed",
        [FEAT_MEMBER_WIPED] = "members wiped",
        [FEAT_LEADER_MOVED] = "leaderships transferred",
        [FEAT_CLUSTER_ADDED] = "clusters added",
        [FEAT_CLUSTER_RETIRED] = "clusters removed with all their writes",
        [FEAT_CLUSTER_EXPELLED] = "clusters removed by force",
        [FEAT_HOME_MOVED] = "homes moved",
        [FEAT_TABLE_MOVED] = "tables moved",
    };
    return names[feat];
}

static void draw_settings(struct world *world)
{
    struct settings *settings = &world->settings;
    settings->write_buffer_size = (2 * KIB) << draw(world, 5);
    settings->kept_log_size = (2 * KIB) << draw(world, 5);
    settings->max_value_size = one_in(world, 8) ? 40 * KIB : 300;
    settings->key_count = MAX_ROWS_PER_WRITE + draw(world, MAX_KEY_COUNT - MAX_ROWS_PER_WRITE + 1);
    settings->clock_skew = one_in(world, 4) ? MINUTE : 10 * MILLISECOND;
    settings->storm_duration = 2 * SECOND + (int64_t)draw(world, 10 * SECOND);
    settings->longest_outage = 12 * SECOND;
    /* Enough for the product's timeouts to run out. */
    if (one_in(world, 8)) {
        settings->storm_duration += 25 * SECOND;
        settings->longest_outage = 2 * MINUTE;
    }
    settings->call_interval = settings->storm_duration / (int64_t)(40 + draw(world, 120));
    settings->fault_interval = settings->storm_duration / (int64_t)(2 + draw(world, 14));
    /* Enough for a batch that takes several entries. Such runs are slow, and so are kept short. */
    if (one_in(world, 100)) {
        settings->max_value_size = 1500 * KIB;
        settings->call_interval *= 4;
    }
}

static void add_founder(struct world *world, struct config *config, const char *cluster)
{
    const char *name = arena_format(&world->arena, "node-%zu", config->node_count + 1);
    config->nodes[config->node_count++] = (struct node_config){
        .name = name, .cluster = cluster, .grpc = name, .http = name, .peer = name};
}

static void found_deployment(struct world *world)
{
    static const size_t shapes[][MAX_FOUNDING_CLUSTERS] = {
        {1},    {3},    {3},       {5},       {1, 1},    {1, 3},    {3, 1},
        {3, 3}, {5, 1}, {1, 1, 1}, {1, 1, 1}, {1, 3, 1}, {3, 1, 1}, {3, 3, 3},
    };
    const size_t *shape = shapes[draw(world, COUNT_OF(shapes))];
    struct config *config = ARENA_NEW(&world->arena, struct config);
    for (size_t cluster = 0; cluster < MAX_FOUNDING_CLUSTERS; cluster++) {
        const char *name = arena_format(&world->arena, "cluster-%zu", cluster + 1);
        for (size_t index = 0; index < shape[cluster]; index++) {
            add_founder(world, config, name);
        }
    }
    world_trace(world, "clusters of %zu, %zu and %zu nodes", shape[0], shape[1], shape[2]);
    struct topology topology;
    topology_found(&topology, config);
    for (size_t index = 0; index < topology.node_count; index++) {
        struct host *host = host_create(world, &topology, topology.nodes[index].id);
        world->oracle.clusters[host->cluster_id].exists = true;
        host_start(host);
    }
}

void simulation_run(uint64_t seed, FILE *trace, struct summary *summary)
{
    struct world world;
    world_init(&world, seed, trace, summary);
    draw_settings(&world);
    workload_create(&world);
    found_deployment(&world);
    if (!one_in(&world, 8)) {
        await_tables(&world);
    }
    workload_start(&world);
    struct storm *storm = storm_start(&world);
    struct administrator *administrator =
        administrator_start(&world, one_in(&world, 3) ? 0 : 1 + draw(&world, 6));
    simulator_run_for(&world.simulator, world.settings.storm_duration);

    storm_end(storm);
    workload_stop(&world);
    ending_verify(&world, administrator);
    summary->duration += world.simulator.now;
    world_free(&world);
}
