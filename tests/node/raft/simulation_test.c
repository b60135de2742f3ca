/* simulation_test.c: groups under seeded faults. cluster.h says what is checked throughout; at the
 * end the faults stop, and the group must recover with every entry that was ever applied.
 *
 * $RAFT_SEEDS sets how many seeds each test runs, and $RAFT_FIRST_SEED where it starts. */
#include "tests/node/raft/cluster.h"
#include "tests/support/test.h"

#define STORM_TIME (20 * SECOND)
#define KEPT_LOG_SIZE (16 * KIB)

enum {
    DEFAULT_SEEDS = 25,
    OPERATIONS_PER_FAULT = 25,
};

static uint64_t draw(struct cluster *cluster, uint64_t limit)
{
    return random_below(&cluster->simulator.world.random, limit);
}

static struct test_node *any_node(struct cluster *cluster)
{
    return &cluster->nodes[draw(cluster, cluster->node_count)];
}

/* Half of all faults aim at the leader. */
static struct test_node *victim(struct cluster *cluster)
{
    struct test_node *leader = cluster_leader(cluster);
    return leader != NULL && draw(cluster, 2) == 0 ? leader : any_node(cluster);
}

static void set_declining(struct test_node *node, bool declines)
{
    node->declines = declines;
    consensus_resume(node->consensus);
}

static void operate(struct cluster *cluster)
{
    struct test_node *node = victim(cluster);
    if (node->consensus == NULL) {
        return;
    }
    for (uint64_t count = draw(cluster, 4); count > 0; count--) {
        node_submit(node, 8 + draw(cluster, draw(cluster, 50) == 0 ? 100 * KIB : 300));
    }
    node_read(node);
    set_declining(node, draw(cluster, 30) == 0);
    if (draw(cluster, 10) == 0) {
        node_flush(node);
        consensus_hold_log(node->consensus, draw(cluster, 10) == 0);
    }
}

/* Faults */

static void crash_one(struct cluster *cluster)
{
    if (draw(cluster, 2) == 0) {
        node_kill(victim(cluster));
    } else {
        node_lose_power(victim(cluster));
    }
}

static void restart_all(struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->node_count; index++) {
        struct test_node *node = &cluster->nodes[index];
        node->disk->capacity = UINT32_MAX;
        if (node->consensus == NULL) {
            node_start(node);
        }
    }
}

static void power_cycle_all(struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->node_count; index++) {
        node_lose_power(&cluster->nodes[index]);
    }
    restart_all(cluster);
}

static void break_disk(struct cluster *cluster)
{
    struct test_node *node = victim(cluster);
    bool stops = draw(cluster, 2) == 0;
    node->may_halt = true;
    node->disk->steps_until_stop = stops ? 1 + draw(cluster, 20) : 0;
    node->disk->syncs_until_failure = stops ? 0 : 1 + draw(cluster, 20);
}

static void fill_disk(struct cluster *cluster)
{
    victim(cluster)->disk->capacity = 0;
}

static void slow_disk(struct cluster *cluster)
{
    victim(cluster)->runtime.lanes[draw(cluster, LANE_COUNT)].max_delay =
        (int64_t)draw(cluster, 300 * MILLISECOND);
}

static void cut_links(struct cluster *cluster)
{
    for (uint64_t count = 1 + draw(cluster, 3); count > 0; count--) {
        uint32_t ends[2];
        uint64_t side = draw(cluster, 2);
        ends[side] = victim(cluster)->id;
        ends[1 - side] = any_node(cluster)->id;
        simulated_network_cut(cluster->network, ends[0], ends[1], true);
    }
}

/* If the others notice, they elect a leader while the old one still thinks that it leads. */
static void isolate_one(struct cluster *cluster)
{
    uint32_t id = victim(cluster)->id;
    simulated_network_isolate(cluster->network, id, true);
    for (size_t index = 0; index < cluster->node_count; index++) {
        if (cluster->nodes[index].consensus != NULL && draw(cluster, 8) != 0) {
            consensus_suspect(cluster->nodes[index].consensus, id);
        }
    }
}

static void heal(struct cluster *cluster)
{
    simulated_network_heal(cluster->network);
}

static void change_weather(struct cluster *cluster)
{
    struct simulated_network *network = cluster->network;
    network->reorders = draw(cluster, 2) == 0;
    network->max_delay = MILLISECOND + (int64_t)draw(cluster, 30 * MILLISECOND);
    network->loss_percent = draw(cluster, 15);
    network->repeat_percent = draw(cluster, 15);
    network->straggler_percent = draw(cluster, 5);
}

/* Many of these requests make no sense, and are refused. */
static void administer(struct cluster *cluster)
{
    if (cluster->node_count < cluster->founder_count + 3) {
        cluster_add_node(cluster);
    }
    struct test_node *leader = cluster_leader(cluster);
    if (leader == NULL) {
        return;
    }
    struct status status;
    if (draw(cluster, 4) == 0) {
        consensus_transfer(leader->consensus, draw(cluster, cluster->node_count + 1), &status);
        return;
    }
    for (int attempt = 0; attempt < 5; attempt++) {
        enum consensus_change change = (enum consensus_change)(draw(cluster, 5) / 2);
        consensus_change_member(leader->consensus, change, any_node(cluster)->id, &status);
    }
}

static void inject_fault(struct cluster *cluster)
{
    static void (*const faults[])(struct cluster *) = {
        crash_one,   crash_one,   power_cycle_all, break_disk,  fill_disk,  slow_disk,
        cut_links,   isolate_one, change_weather,  heal,        heal,       heal,
        restart_all, restart_all, restart_all,     restart_all, administer, administer,
        administer,  administer,  administer,      administer,
    };
    faults[draw(cluster, COUNT_OF(faults))](cluster);
}

static void end_faults(struct cluster *cluster)
{
    heal(cluster);
    restart_all(cluster);
    *cluster->network = (struct simulated_network){.max_delay = MILLISECOND};
    for (size_t index = 0; index < cluster->node_count; index++) {
        struct test_node *node = &cluster->nodes[index];
        node->disk->steps_until_stop = 0;
        node->disk->syncs_until_failure = 0;
        for (size_t lane = 0; lane < LANE_COUNT; lane++) {
            node->runtime.lanes[lane].max_delay = MILLISECOND;
        }
        if (node->consensus != NULL) {
            set_declining(node, false);
        }
    }
}

static struct cluster *run_seed(uint64_t seed, size_t founder_count)
{
    struct cluster *cluster = cluster_create(seed, founder_count, KEPT_LOG_SIZE);
    for (int64_t end = cluster->simulator.now + STORM_TIME; cluster->simulator.now < end;) {
        operate(cluster);
        if (draw(cluster, OPERATIONS_PER_FAULT) == 0) {
            inject_fault(cluster);
        }
        simulator_run_for(&cluster->simulator, (int64_t)draw(cluster, 20 * MILLISECOND));
    }
    end_faults(cluster);
    simulator_run_for(&cluster->simulator, 3 * SECOND);
    cluster_settle(cluster);
    CHECK(node_submit(cluster_leader(cluster), 8), "a settled leader refuses entries");
    cluster_settle(cluster);
    return cluster;
}

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : fallback;
}

static void run_seeds(size_t founder_count)
{
    uint64_t first = setting("RAFT_FIRST_SEED", 1);
    uint64_t count = setting("RAFT_SEEDS", DEFAULT_SEEDS);
    uint64_t entries = 0;
    uint64_t reads = 0;
    uint64_t copies = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct cluster *cluster = run_seed(seed, founder_count);
        entries += cluster->chosen_index;
        reads += cluster->confirmed_reads;
        copies += cluster->copies;
        cluster_destroy(cluster);
    }
    cr_assert(count < DEFAULT_SEEDS || (entries > 100 * count && reads > 100 * count && copies > 0),
              "the faults leave too little to check");
}

TEST(simulation, from_one_member)
{
    run_seeds(1);
}

TEST(simulation, from_three_members)
{
    run_seeds(3);
}

TEST(simulation, from_five_members)
{
    run_seeds(5);
}

TEST(simulation, a_seed_replays_exactly)
{
    struct cluster *first = run_seed(1, 3);
    struct cluster *second = run_seed(1, 3);
    CHECK_BYTES(buffer_bytes(&first->chosen), buffer_bytes(&second->chosen));
    cr_assert_eq(first->simulator.now, second->simulator.now);
    cluster_destroy(first);
    cluster_destroy(second);
}

/* Planted bugs */

TEST(simulation, notices_a_skipped_sync)
{
    size_t noticed = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct cluster *cluster = cluster_create(seed, 1, 0);
        struct test_node *node = cluster_await_leader(cluster);
        node->disk->ignores_syncs = true;
        cr_assert(node_submit(node, 8));
        cluster_settle(cluster);
        power_cycle_all(cluster);
        simulator_run_for(&cluster->simulator, SECOND);
        noticed += cluster_take_violation(cluster, "applied a different entry");
        cluster_destroy(cluster);
    }
    cr_assert_gt(noticed, 0);
}

TEST(simulation, notices_a_stale_read)
{
    struct cluster *cluster = cluster_create(1, 3, 0);
    struct test_node *behind = &cluster->nodes[0];
    simulated_network_isolate(cluster->network, behind->id, true);
    cluster_await_leader(cluster);
    node_read(behind);
    struct consensus_read *read = &behind->reads[0].read;
    consensus_cancel_read(behind->consensus, read);
    read->confirmed(read);
    cr_assert(cluster_take_violation(cluster, "stale read"));
    cluster_destroy(cluster);
}
