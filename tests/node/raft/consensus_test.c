/* consensus_test.c: each promise of consensus.h. Times are simulated. */
#include "tests/node/raft/cluster.h"
#include "tests/support/test.h"

#define SMALL_LOG (32 * KIB)

static struct cluster *settled_cluster(uint64_t seed, size_t size, size_t kept_log_size)
{
    struct cluster *cluster = cluster_create(seed, size, kept_log_size);
    cluster_settle(cluster);
    return cluster;
}

static struct test_node *follower_of(struct test_node *leader)
{
    return &leader->cluster->nodes[leader->id % leader->cluster->node_count];
}

static int64_t time_to_settle(struct cluster *cluster)
{
    int64_t start = cluster->simulator.now;
    cluster_settle(cluster);
    return cluster->simulator.now - start;
}

static void commit_and_flush(struct test_node *leader, size_t count, size_t size)
{
    for (; count > 0; count--) {
        CHECK(node_submit(leader, size), "an entry was refused");
        cluster_settle(leader->cluster);
        node_flush(leader);
    }
}

static enum status_code change(struct test_node *leader, enum consensus_change kind, uint32_t id)
{
    struct status status = {0};
    consensus_change_member(leader->consensus, kind, id, &status);
    return status.code;
}

TEST(consensus, a_sole_voter_leads_at_once_and_reads_without_waiting)
{
    struct cluster *cluster = cluster_create(1, 1, 0);
    cr_assert_lt(time_to_settle(cluster), 10 * MILLISECOND);
    cr_assert(consensus_is_current(cluster->nodes[0].consensus));
    cluster_destroy(cluster);
}

TEST(consensus, entries_of_one_turn_share_a_sync)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    simulator_run_for(&cluster->simulator, SECOND);
    uint64_t syncs = leader->disk->sync_count + follower_of(leader)->disk->sync_count;
    for (int count = 0; count < 100; count++) {
        CHECK(node_submit(leader, 100), "an entry was refused");
    }
    simulator_run_for(&cluster->simulator, 20 * MILLISECOND);
    cr_assert_eq(follower_of(leader)->applied_index, node_state(leader)->last_index);
    cr_assert_eq(leader->disk->sync_count + follower_of(leader)->disk->sync_count, syncs + 2);
    cluster_destroy(cluster);
}

TEST(consensus, an_idle_group_commits_without_waiting_for_a_heartbeat)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    for (int64_t pause = 0; pause < 300 * MILLISECOND; pause += 7 * MILLISECOND) {
        simulator_run_for(&cluster->simulator, pause);
        CHECK(node_submit(cluster_leader(cluster), 100), "an entry was refused");
        CHECK(time_to_settle(cluster) < 15 * MILLISECOND, "the entry waited");
    }
    cluster_destroy(cluster);
}

TEST(consensus, followers_commit_while_the_leader_is_still_writing)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    leader->runtime.lanes[LANE_LOG].max_delay = DAY;
    cr_assert(node_submit(leader, 100));
    cr_assert_lt(time_to_settle(cluster), 15 * MILLISECOND);
    cluster_destroy(cluster);
}

static int64_t slowest_failover(void (*stop)(struct test_node *node))
{
    int64_t slowest = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct cluster *cluster = settled_cluster(seed, 3, 0);
        stop(cluster_leader(cluster));
        int64_t duration = time_to_settle(cluster);
        slowest = MAX(slowest, duration);
        cluster_destroy(cluster);
    }
    return slowest;
}

TEST(consensus, a_lost_leader_is_soon_replaced)
{
    cr_assert_lt(slowest_failover(node_kill), 500 * MILLISECOND);
    cr_assert_lt(slowest_failover(node_lose_power), 2500 * MILLISECOND);
}

TEST(consensus, a_returning_or_suspicious_node_does_not_depose_the_leader)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    uint64_t term = node_state(leader)->term;
    simulated_network_isolate(cluster->network, follower_of(leader)->id, true);
    consensus_suspect(follower_of(leader)->consensus, leader->id);
    simulator_run_for(&cluster->simulator, 10 * SECOND);
    simulated_network_heal(cluster->network);
    simulator_run_for(&cluster->simulator, 10 * SECOND);
    cr_assert(node_state(leader)->ready && node_state(leader)->term == term);
    cluster_destroy(cluster);
}

TEST(consensus, an_expected_pause_causes_no_election_but_a_later_one_does)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    uint64_t term = node_state(leader)->term;
    for (size_t index = 0; index < cluster->node_count; index++) {
        consensus_expect_pause(cluster->nodes[index].consensus, 3 * SECOND);
    }
    simulated_network_isolate(cluster->network, leader->id, true);
    simulator_run_for(&cluster->simulator, 3 * SECOND);
    simulated_network_heal(cluster->network);
    simulator_run_for(&cluster->simulator, 20 * SECOND);
    cr_assert(node_state(leader)->ready && node_state(leader)->term == term);

    simulated_network_isolate(cluster->network, leader->id, true);
    simulator_run_for(&cluster->simulator, 3 * SECOND);
    cr_assert_gt(node_state(cluster_leader(cluster))->term, term);
    cluster_destroy(cluster);
}

TEST(consensus, a_leader_that_is_cut_off_confirms_no_read)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    simulated_network_isolate(cluster->network, leader->id, true);
    node_read(leader);
    simulator_run_for(&cluster->simulator, 5 * SECOND);
    cr_assert_eq(cluster->confirmed_reads, 0);
    simulated_network_heal(cluster->network);
    cluster_settle(cluster);
    cr_assert_eq(cluster->confirmed_reads, 1);
    cluster_destroy(cluster);
}

TEST(consensus, a_transfer_is_quick_or_lapses)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *first = cluster_leader(cluster);
    struct test_node *second = follower_of(first);
    struct status status;
    cr_assert(node_submit(first, 100));
    cr_assert(consensus_transfer(first->consensus, second->id, &status));
    cr_assert(!node_submit(first, 100));
    cr_assert_lt(time_to_settle(cluster), 50 * MILLISECOND);
    cr_assert_eq(cluster_leader(cluster), second);

    node_kill(first);
    cr_assert(consensus_transfer(second->consensus, first->id, &status));
    cr_assert_lt(time_to_settle(cluster), SECOND);
    cr_assert(consensus_transfer(second->consensus, 0, &status));
    cr_assert_eq(cluster_await_leader(cluster), follower_of(second));
    cluster_destroy(cluster);
}

TEST(consensus, a_group_grows_and_loses_its_founder)
{
    struct cluster *cluster = settled_cluster(1, 1, SMALL_LOG);
    struct test_node *founder = cluster_leader(cluster);
    commit_and_flush(founder, 100, KIB);
    for (uint32_t id = 2; id <= 5; id++) {
        cluster_add_node(cluster);
        cr_assert_eq(change(founder, CONSENSUS_PROMOTE, id), STATUS_NOT_FOUND);
        cr_assert_eq(change(founder, CONSENSUS_ADD_STANDBY, id), STATUS_OK);
        cr_assert_eq(change(founder, CONSENSUS_PROMOTE, id), STATUS_UNAVAILABLE);
        simulator_run_for(&cluster->simulator, SECOND);
        cr_assert_eq(change(founder, CONSENSUS_PROMOTE, id), STATUS_OK);
        cluster_settle(cluster);
    }
    cr_assert_eq(cluster->copies, 4);
    cr_assert_eq(change(founder, CONSENSUS_ADD_STANDBY, 2), STATUS_ALREADY_EXISTS);
    cr_assert_eq(change(founder, CONSENSUS_REMOVE, founder->id), STATUS_FAILED_PRECONDITION);

    node_kill(founder);
    struct test_node *leader = cluster_await_leader(cluster);
    cr_assert_eq(change(leader, CONSENSUS_REMOVE, founder->id), STATUS_OK);
    cluster_settle(cluster);
    cr_assert_eq(node_state(leader)->member_count, 4);
    cluster_destroy(cluster);
}

static uint64_t copies_after_absence(bool is_held)
{
    struct cluster *cluster = settled_cluster(1, 3, SMALL_LOG);
    struct test_node *leader = cluster_leader(cluster);
    node_kill(follower_of(leader));
    consensus_hold_log(leader->consensus, is_held);
    commit_and_flush(leader, 100, KIB);
    node_start(follower_of(leader));
    cluster_settle(cluster);
    uint64_t copies = cluster->copies;
    cluster_destroy(cluster);
    return copies;
}

TEST(consensus, a_node_behind_the_log_needs_a_copy_unless_the_log_is_held)
{
    cr_assert_eq(copies_after_absence(false), 1);
    cr_assert_eq(copies_after_absence(true), 0);
}

/* The large entry uses up a probe, so the leader stops short of what libraft takes for sent. That
 * then becomes the marker. */
TEST(consensus, a_node_that_missed_a_partial_probe_catches_up)
{
    struct cluster *cluster = settled_cluster(1, 1, SMALL_LOG);
    struct test_node *leader = cluster_leader(cluster);
    struct test_node *standby = cluster_add_node(cluster);
    node_kill(standby);
    cr_assert_eq(change(leader, CONSENSUS_ADD_STANDBY, standby->id), STATUS_OK);
    cluster_settle(cluster);
    cr_assert(node_submit(leader, 100 * KIB) && node_submit(leader, 100));
    simulator_run_for(&cluster->simulator, SECOND);
    node_flush(leader);
    simulator_run_for(&cluster->simulator, SECOND);
    node_start(standby);
    cluster_settle(cluster);
    cluster_destroy(cluster);
}

TEST(consensus, declined_entries_push_back_and_are_offered_again)
{
    struct cluster *cluster = settled_cluster(1, 3, 0);
    struct test_node *leader = cluster_leader(cluster);
    leader->declines = true;
    size_t accepted = 0;
    while (accepted < 100 && node_submit(leader, CONSENSUS_MAX_PAYLOAD_SIZE)) {
        accepted++;
        simulator_run_for(&cluster->simulator, 20 * MILLISECOND);
    }
    cr_assert_eq(accepted, 8);
    leader->declines = false;
    consensus_resume(leader->consensus);
    cluster_settle(cluster);
    cr_assert(node_submit(leader, 100));
    cluster_destroy(cluster);
}

TEST(consensus, a_filling_disk_refuses_entries_serves_reads_and_recovers)
{
    struct cluster *cluster = settled_cluster(1, 1, SMALL_LOG);
    struct test_node *node = cluster_leader(cluster);
    node->disk->capacity = 2 * SMALL_LOG;
    while (node_submit(node, KIB)) {
        cluster_settle(cluster);
    }
    cr_assert(node_state(node)->disk_full && consensus_is_current(node->consensus));
    node->disk->capacity = MIB;
    simulator_run_for(&cluster->simulator, SECOND);
    cr_assert(node_submit(node, KIB));
    cluster_destroy(cluster);
}

TEST(consensus, a_follower_with_a_full_disk_waits_and_catches_up)
{
    struct cluster *cluster = settled_cluster(1, 3, SMALL_LOG);
    struct test_node *leader = cluster_leader(cluster);
    struct test_node *follower = follower_of(leader);
    follower->disk->capacity = 0;
    commit_and_flush(leader, 3, KIB);
    cr_assert_lt(node_state(leader)->members[follower->id - 1].match_index,
                 node_state(leader)->last_index);
    follower->disk->capacity = MIB;
    simulator_run_for(&cluster->simulator, SECOND);
    cr_assert_eq(node_state(leader)->members[follower->id - 1].match_index,
                 node_state(leader)->last_index);
    cluster_destroy(cluster);
}

TEST(consensus, a_database_that_does_not_meet_the_log_is_refused)
{
    struct cluster *cluster = settled_cluster(1, 1, SMALL_LOG);
    struct test_node *node = cluster_leader(cluster);
    commit_and_flush(node, 100, KIB);
    node_kill(node);
    node->flushed_index = 1;
    node_start(node);
    cr_assert(cluster_take_violation(cluster, "the database was lost"));
    node->flushed_index = 1000;
    node_start(node);
    cr_assert(cluster_take_violation(cluster, "the log was damaged"));
    cluster_destroy(cluster);
}
