/* replication_test.c: clusters that were apart come to hold the same rows. */
#include "tests/end_to_end/traffic.h"
#include "tests/support/process.h"

enum {
    WRITES_PER_STAGE = 1000
};

static void write_to(struct traffic_source *traffic, const struct deployment_node *node)
{
    traffic_connect(traffic, node);
    traffic_run(traffic, WRITES_PER_STAGE);
    traffic_finish(traffic);
    cr_assert_null(traffic_first_error(traffic), "%s", traffic_first_error(traffic));
}

/* No token and no further write prompts it. */
TEST(replication, a_cluster_that_was_down_catches_up_by_itself)
{
    struct site *site = site_start(2, 1);
    struct traffic_source *traffic = traffic_create(site, WRITE_SUM);
    const struct deployment_node *second = site_node(site, 1, 0);
    site_kill_cluster(site, 1);
    write_to(traffic, site_node(site, 0, 0));

    site_restart_cluster(site, 1);
    AWAIT(*traffic_audit(traffic, second) == '\0', "%s", traffic_audit(traffic, second));
    site_kill_cluster(site, 0);
    cr_assert_str_eq(traffic_audit(traffic, second), "");
    traffic_destroy(traffic);
    site_destroy(site);
}

TEST(replication, sums_count_once_when_both_clusters_crash_under_load)
{
    struct site *site = site_start(2, 1);
    struct traffic_source *traffic = traffic_create(site, WRITE_SUM);
    traffic_connect(traffic, site_node(site, 0, 0));
    traffic_connect(traffic, site_node(site, 1, 0));
    traffic_run(traffic, WRITES_PER_STAGE);
    site_kill_cluster(site, 0);
    site_kill_cluster(site, 1);
    traffic_finish(traffic);

    site_restart_cluster(site, 0);
    site_restart_cluster(site, 1);
    site_await_replication(site);
    cr_assert_str_eq(traffic_audit(traffic, site_node(site, 0, 0)), "");
    cr_assert_str_eq(traffic_audit(traffic, site_node(site, 1, 0)), "");
    CHECK_BYTES(site_read(site, site_node(site, 0, 0), "sum"),
                site_read(site, site_node(site, 1, 0), "sum"));
    traffic_destroy(traffic);
    site_destroy(site);
}

static void delete_in_three_ways(struct site *site, const struct deployment_node *node)
{
    site_delete(site, node, "column", "a", "x");
    site_delete(site, node, "family", "a", NULL);
    site_delete(site, node, "row", NULL, NULL);
}

static void set_in_three_rows(struct site *site, const struct deployment_node *node,
                              const char *family, const char *qualifier, const char *value)
{
    site_set(site, node, "column", family, qualifier, value);
    site_set(site, node, "family", family, qualifier, value);
    site_set(site, node, "row", family, qualifier, value);
}

static void check_converges(struct site *site, const char *expected)
{
    site_await_replication(site);
    for (size_t cluster = 0; cluster < site->deployment->cluster_count; cluster++) {
        cr_assert_str_eq(site_dump(site, site_node(site, cluster, 0)), expected);
    }
}

/* The clusters take turns at being up, so neither sees the other's writes until the end. */
TEST(replication, a_delete_removes_earlier_writes_that_it_never_saw)
{
    struct site *site = site_start(2, 1);
    site_kill_cluster(site, 1);
    set_in_three_rows(site, site_node(site, 0, 0), "a", "x", "1");
    set_in_three_rows(site, site_node(site, 0, 0), "a", "y", "2");
    set_in_three_rows(site, site_node(site, 0, 0), "b", "x", "3");
    site_kill_cluster(site, 0);

    site_restart_cluster(site, 1);
    delete_in_three_ways(site, site_node(site, 1, 0));
    site_restart_cluster(site, 0);
    check_converges(site, "column/a:y=2 column/b:x=3 family/b:x=3 ");
    site_destroy(site);
}

TEST(replication, a_delete_spares_later_writes_that_never_saw_it)
{
    struct site *site = site_start(2, 1);
    set_in_three_rows(site, site_node(site, 1, 0), "a", "y", "old");
    site_await_replication(site);
    site_kill_cluster(site, 1);
    delete_in_three_ways(site, site_node(site, 0, 0));
    site_kill_cluster(site, 0);

    site_restart_cluster(site, 1);
    set_in_three_rows(site, site_node(site, 1, 0), "a", "x", "new");
    site_restart_cluster(site, 0);
    check_converges(site, "column/a:x=new column/a:y=old family/a:x=new row/a:x=new ");
    site_destroy(site);
}
