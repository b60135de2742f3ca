/* token_test.c: a consistency token is true only once every cluster can read what came before. */
#include "tests/end_to_end/site.h"

static void check_true_at_every_node(struct site *site, struct bytes token)
{
    for (size_t index = 0; index < site->deployment->node_count; index++) {
        const struct deployment_node *node = &site->deployment->nodes[index];
        site_await_token(site, node, token);
        cr_assert(site_is_consistent(site, node, token, READ_LOCAL_WRITES));
    }
}

TEST(token, is_false_while_a_cluster_is_down_or_behind)
{
    struct site *site = site_start(2, 1);
    const struct deployment_node *first = site_node(site, 0, 0);
    const struct deployment_node *second = site_node(site, 1, 0);

    site_kill_cluster(site, 1);
    site_set(site, first, "row", "a", "q", "value");
    struct bytes token = site_token(site, first);
    cr_assert_not(site_is_consistent(site, first, token, READ_REMOTE_WRITES));

    site_kill_cluster(site, 0);
    site_restart_cluster(site, 1);
    cr_assert_str_eq(site_dump(site, second), "");
    cr_assert_not(site_is_consistent(site, second, token, READ_REMOTE_WRITES));
    /* This mode asks only about the cluster that took the write. */
    cr_assert(site_is_consistent(site, second, token, READ_LOCAL_WRITES));

    site_restart_cluster(site, 0);
    check_true_at_every_node(site, token);
    site_kill_cluster(site, 0);
    cr_assert_str_eq(site_dump(site, second), "row/a:q=value ");
    site_destroy(site);
}

TEST(token, covers_writes_that_its_own_cluster_has_not_heard_of)
{
    struct site *site = site_start(3, 1);
    const struct deployment_node *first = site_node(site, 0, 0);

    site_kill_cluster(site, 0);
    site_kill_cluster(site, 1);
    site_set(site, site_node(site, 2, 0), "row", "a", "q", "value");
    site_kill_cluster(site, 2);
    site_restart_cluster(site, 0);
    site_restart_cluster(site, 1);
    struct bytes token = site_token(site, first);
    cr_assert_not(site_is_consistent(site, first, token, READ_REMOTE_WRITES));

    site_restart_cluster(site, 2);
    site_await_token(site, first, token);
    site_kill_cluster(site, 2);
    cr_assert_str_eq(site_dump(site, first), "row/a:q=value ");
    cr_assert_str_eq(site_dump(site, site_node(site, 1, 0)), "row/a:q=value ");
    site_destroy(site);
}

TEST(token, outlives_leaders_and_restarts_at_every_node)
{
    struct site *site = site_start(2, 3);
    site_kill_cluster(site, 1);
    struct deployment_node *leader = deployment_leader(site->deployment, 0);
    site_set(site, leader, "row", "a", "q", "value");
    struct bytes token = site_token(site, leader);

    deployment_kill(leader);
    leader = deployment_leader(site->deployment, 0);
    cr_assert_not(site_is_consistent(site, leader, token, READ_REMOTE_WRITES));

    site_restart_cluster(site, 1);
    site_await_token(site, leader, token);
    site_restart_cluster(site, 0);
    site_kill_cluster(site, 0);
    for (size_t index = 0; index < 3; index++) {
        cr_assert_str_eq(site_dump(site, site_node(site, 1, index)), "row/a:q=value ");
    }

    site_restart_cluster(site, 0);
    check_true_at_every_node(site, token);
    site_destroy(site);
}
