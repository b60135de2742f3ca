#include "tests/simulation/faults.h"

#include "tests/simulation/reads.h"
#include "tests/simulation/writes.h"

#define LONGEST_PAUSE (3 * SECOND)
#define ROOMY_DISK (UINT64_C(1) << 40)

struct storm {
    struct world *world;
    uint64_t kinds; /* A bit for each fault. */
    struct timer timer;
    struct timer network_repair;
    struct timer disk_repair;
};

static void repair_network(void *context)
{
    struct world *world = context;
    world_trace(world, "the network heals");
    simulated_network_heal(world->network);
    *world->network = (struct simulated_network){
        .min_delay = MILLISECOND / 10,
        .max_delay = MILLISECOND,
    };
}

static void repair_disks(void *context)
{
    struct world *world = context;
    world_trace(world, "the disks have room and speed");
    for (size_t index = 0; index < world->host_count; index++) {
        struct host *host = world->hosts[index];
        host->disk->capacity = ROOMY_DISK;
        for (size_t lane = 0; lane < LANE_COUNT; lane++) {
            host->runtime.lanes[lane].max_delay = 2 * MILLISECOND;
        }
    }
}

static void repair_later(struct storm *storm, struct timer *repair)
{
    if (!repair->armed) {
        timer_start(repair, draw_duration(storm->world, storm->world->settings.longest_outage));
    }
}

static void crash(struct host *host, bool loses_power, int64_t longest_outage)
{
    world_count(host->world, FEAT_CRASH);
    host_crash(host, loses_power, draw_duration(host->world, longest_outage));
}

static void crash_one(struct storm *storm, struct host *host)
{
    crash(host, one_in(storm->world, 2), storm->world->settings.longest_outage / 2);
}

static void black_out(struct storm *storm, struct host *victim)
{
    struct world *world = storm->world;
    bool everywhere = one_in(world, 3);
    for (size_t index = 0; index < world->host_count; index++) {
        struct host *host = world->hosts[index];
        if (everywhere || host->cluster_id == victim->cluster_id) {
            crash(host, true, SECOND);
        }
    }
}

/* What is to happen to a host's process later, unless it has ended by then. */
struct sequel {
    struct host *host;
    uint64_t boot;
    struct network handlers;
    struct call call;
    struct timer timer;
};

static struct sequel *plan_sequel(struct host *host, void (*fire)(void *context))
{
    struct sequel *sequel = ARENA_NEW(&host->world->arena, struct sequel);
    sequel->host = host;
    sequel->boot = host->node->identity.boot;
    timer_init(&sequel->timer, &host->world->simulator.world, fire, sequel);
    return sequel;
}

static bool is_same_process(const struct sequel *sequel)
{
    return sequel->host->node != NULL && sequel->host->node->identity.boot == sequel->boot;
}

/* Clients get to it before it can learn that it has been deposed. */
static void resume(void *context)
{
    struct sequel *sequel = context;
    struct host *host = sequel->host;
    if (!is_same_process(sequel)) {
        return;
    }
    world_trace(host->world, "%s resumes", host->name);
    *host->node->network = sequel->handlers;
    simulated_runtime_resume(&host->runtime);
    const struct table *table = draw_table(host);
    if (table != NULL) {
        read_current(host, table);
        write_increment(host, table);
    }
}

/* What is sent to it meanwhile is lost. */
static void pause_host(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "%s is paused", host->name);
    world_count(storm->world, FEAT_PAUSE);
    struct sequel *sequel = plan_sequel(host, resume);
    sequel->handlers = *host->node->network;
    host->node->network->receive = NULL;
    host->node->network->disconnected = NULL;
    simulated_runtime_pause(&host->runtime);
    timer_start(&sequel->timer, (int64_t)draw(storm->world, LONGEST_PAUSE));
}

static void end_process(void *context)
{
    struct sequel *sequel = context;
    struct world *world = sequel->host->world;
    if (is_same_process(sequel) && !world->calm) {
        world_count(world, FEAT_GRACEFUL_STOP);
        host_crash(sequel->host, false, draw_duration(world, SECOND));
    }
}

static void handed_over(struct call *call, const struct status *failure, struct bytes result)
{
    (void)failure;
    (void)result;
    timer_start(&CONTAINER_OF(call, struct sequel, call)->timer, 0);
}

static void stop_gracefully(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "%s hands over", host->name);
    node_hand_over(host->node,
                   call_begin(&plan_sequel(host, end_process)->call, host, handed_over));
}

static void crash_within_job(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "the disk of %s is about to stop", host->name);
    host->sabotaged = true;
    host->disk->steps_until_stop = 1 + draw(storm->world, 30);
}

static void crash_during_recovery(struct storm *storm, struct host *host)
{
    crash(host, true, SECOND);
    crash_within_job(storm, host);
}

static void fail_sync(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "a sync of %s is about to fail", host->name);
    host->sabotaged = true;
    host->disk->syncs_until_failure = 1 + draw(storm->world, 10);
}

static void fill_disk(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "the disk of %s fills", host->name);
    struct simulated_disk *disk = host->disk;
    disk->capacity -= disk->disk.free_bytes(&disk->disk);
    disk->capacity += one_in(storm->world, 2) ? 0 : draw(storm->world, 64 * KIB);
    repair_later(storm, &storm->disk_repair);
}

static void slow_disk(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "the disk of %s slows", host->name);
    host->runtime.lanes[draw(storm->world, LANE_COUNT)].max_delay =
        draw_duration(storm->world, SECOND);
    repair_later(storm, &storm->disk_repair);
}

static void isolate_host(struct storm *storm, struct host *host)
{
    world_trace(storm->world, "%s is isolated", host->name);
    simulated_network_isolate(storm->world->network, host->id, true);
    repair_later(storm, &storm->network_repair);
}

static void cut_links(struct storm *storm, struct host *host)
{
    struct world *world = storm->world;
    for (size_t index = 0; index < world->host_count; index++) {
        const struct host *other = world->hosts[index];
        if (one_in(world, 2)) {
            bool outward = one_in(world, 2);
            world_trace(world, "%s cannot %s %s", host->name, outward ? "reach" : "hear",
                        other->name);
            simulated_network_cut(world->network, outward ? host->id : other->id,
                                  outward ? other->id : host->id, true);
        }
    }
    repair_later(storm, &storm->network_repair);
}

/* From all the other clusters, or from one so that a third must relay. */
static void cut_cluster(struct storm *storm, struct host *victim)
{
    struct world *world = storm->world;
    uint32_t far_id = draw_host(world)->cluster_id;
    bool from_all = far_id == victim->cluster_id;
    world_trace(world, "cluster %u is cut off from %u", victim->cluster_id, from_all ? 0 : far_id);
    for (size_t pair = 0; pair < world->host_count * world->host_count; pair++) {
        const struct host *near = world->hosts[pair / world->host_count];
        const struct host *far = world->hosts[pair % world->host_count];
        if (near->cluster_id == victim->cluster_id && from_all != (far->cluster_id == far_id)) {
            simulated_network_cut(world->network, near->id, far->id, true);
            simulated_network_cut(world->network, far->id, near->id, true);
        }
    }
    repair_later(storm, &storm->network_repair);
}

static void spoil_network(struct storm *storm, struct host *host)
{
    (void)host;
    struct world *world = storm->world;
    struct simulated_network *network = world->network;
    network->max_delay = network->min_delay + draw_duration(world, 100 * MILLISECOND);
    network->reorders = one_in(world, 2);
    network->loss_percent = draw(world, 25);
    network->repeat_percent = draw(world, 20);
    network->straggler_percent = draw(world, 5);
    world_trace(world, "the network loses %u%%", network->loss_percent);
    repair_later(storm, &storm->network_repair);
}

static void step_clock(struct storm *storm, struct host *host)
{
    static const int64_t sizes[] = {100 * MILLISECOND, 10 * SECOND, 20 * MINUTE, DAY};
    int64_t size = sizes[draw(storm->world, COUNT_OF(sizes))];
    int64_t step = (int64_t)draw(storm->world, 2 * size) - size;
    world_trace(storm->world, "the clock of %s steps by %" PRId64, host->name, step);
    host->runtime.wall_offset += step;
}

static void (*const FAULTS[])(struct storm *storm, struct host *host) = {
    crash_one,   crash_one,     black_out,  crash_within_job, crash_during_recovery,
    fail_sync,   fill_disk,     slow_disk,  isolate_host,     cut_links,
    cut_cluster, spoil_network, step_clock, pause_host,       stop_gracefully,
};

/* Half of the faults strike a leader. */
static struct host *draw_victim(struct world *world)
{
    struct host *host = draw_host(world);
    for (size_t tries = one_in(world, 2) ? 8 : 0; host != NULL && tries > 0; tries--) {
        host = node_leads(host->node) ? host : draw_host(world);
    }
    return host;
}

static void strike(void *context)
{
    struct storm *storm = context;
    struct world *world = storm->world;
    timer_start(&storm->timer, (int64_t)draw(world, 2 * world->settings.fault_interval));
    size_t kind = draw(world, COUNT_OF(FAULTS));
    while ((storm->kinds >> kind & 1) == 0) {
        kind = draw(world, COUNT_OF(FAULTS));
    }
    struct host *victim = draw_victim(world);
    if (victim != NULL) {
        FAULTS[kind](storm, victim);
    }
}

struct storm *storm_start(struct world *world)
{
    struct storm *storm = ARENA_NEW(&world->arena, struct storm);
    storm->world = world;
    storm->kinds = 1 + draw(world, ((size_t)1 << COUNT_OF(FAULTS)) - 1);
    struct runtime *runtime = &world->simulator.world;
    timer_init(&storm->timer, runtime, strike, storm);
    timer_init(&storm->network_repair, runtime, repair_network, world);
    timer_init(&storm->disk_repair, runtime, repair_disks, world);
    timer_start(&storm->timer, draw_duration(world, world->settings.fault_interval));
    return storm;
}

void storm_end(struct storm *storm)
{
    struct world *world = storm->world;
    timer_stop(&storm->timer);
    timer_start(&storm->network_repair, 0);
    timer_start(&storm->disk_repair, 0);
    for (size_t index = 0; index < world->host_count; index++) {
        struct host *host = world->hosts[index];
        if (host->sabotaged) {
            crash(host, true, 0);
        }
        timer_start(&host->restart, 0);
    }
    world->calm = true;
}
