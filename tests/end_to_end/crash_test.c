/* crash_test.c: kill -9 within one cluster, under load. */
#include "tests/end_to_end/traffic.h"

enum {
    WRITES_PER_STAGE = 600
};

/* `excluded` may be NULL. */
static void connect_to_nodes(struct site *site, struct traffic_source *traffic,
                             const struct deployment_node *excluded)
{
    for (size_t index = 0; index < site->deployment->node_count; index++) {
        const struct deployment_node *node = site_node(site, 0, index);
        if (node != excluded && node->pid != 0) {
            traffic_connect(traffic, node);
        }
    }
}

static void audit_every_node(struct site *site, const struct traffic_source *traffic)
{
    for (size_t index = 0; index < site->deployment->node_count; index++) {
        cr_assert_str_eq(traffic_audit(traffic, site_node(site, 0, index)), "");
    }
}

/* Each crash comes soon after the write buffer has filled. The second also finds out whether the
 * first recovery left the files sound. */
static void crash_every_node_twice(size_t node_count)
{
    struct site *site = site_start(1, node_count);
    struct traffic_source *traffic = traffic_create(site, WRITE_BALLAST);
    for (int crash = 0; crash < 2; crash++) {
        connect_to_nodes(site, traffic, NULL);
        traffic_run(traffic, WRITES_PER_STAGE);
        site_kill_cluster(site, 0);
        traffic_finish(traffic);
        site_restart_cluster(site, 0);
        audit_every_node(site, traffic);
    }
    traffic_destroy(traffic);
    site_destroy(site);
}

TEST(crash, a_lone_node_keeps_every_acknowledged_write)
{
    crash_every_node_twice(1);
}

TEST(crash, three_nodes_keep_every_acknowledged_write)
{
    crash_every_node_twice(3);
}

/* Kills as many leaders as the cluster can spare. With no errors, the audit's counts are exact. */
static void kill_leaders(size_t node_count)
{
    struct site *site = site_start(1, node_count);
    struct traffic_source *traffic = traffic_create(site, WRITE_INCREMENT);
    for (size_t killed = 0; killed < node_count / 2; killed++) {
        struct deployment_node *leader = deployment_leader(site->deployment, 0);
        connect_to_nodes(site, traffic, leader);
        traffic_run(traffic, WRITES_PER_STAGE);
        deployment_kill(leader);
        traffic_run(traffic, WRITES_PER_STAGE);
        traffic_finish(traffic);
        cr_assert_null(traffic_first_error(traffic), "%s", traffic_first_error(traffic));
    }
    site_restart_cluster(site, 0);
    audit_every_node(site, traffic);
    traffic_destroy(traffic);
    site_destroy(site);
}

TEST(crash, a_killed_leader_of_three_costs_no_error_and_doubles_nothing)
{
    kill_leaders(3);
}

TEST(crash, two_killed_leaders_of_five_cost_no_error_and_double_nothing)
{
    kill_leaders(5);
}

static struct traffic_source *write_a_little(struct site *site)
{
    struct traffic_source *traffic = traffic_create(site, WRITE_INCREMENT);
    connect_to_nodes(site, traffic, NULL);
    traffic_finish(traffic);
    return traffic;
}

TEST(crash, the_audit_notices_planted_faults)
{
    struct site *site = site_start(1, 1);
    const struct deployment_node *node = site_node(site, 0, 0);
    struct traffic_source *traffic = write_a_little(site);
    cr_assert_str_eq(traffic_audit(traffic, node), "");

    traffic_destroy(write_a_little(site));
    cr_assert_not_null(strstr(traffic_audit(traffic, node), "sum is 8"));
    cr_assert_not_null(strstr(traffic_audit(traffic, node), "increment is 8"));
    site_delete(site, node, "sum", NULL, NULL);
    cr_assert_not_null(strstr(traffic_audit(traffic, node), "sum is 0"));
    site_delete(site, node, "row-00000002", "b", NULL);
    cr_assert_not_null(strstr(traffic_audit(traffic, node), "row 2 is lost"));
    traffic_destroy(traffic);
    site_destroy(site);
}
