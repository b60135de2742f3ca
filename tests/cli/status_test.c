/* status_test.c: from the nodes' reports to what `rowboat status` prints. */
#include "api/console/status_page.h"
#include "cli/status_table.h"
#include "tests/cli/expect.h"
#include "tests/support/deployment.h"
#include "tests/support/test.h"

static const struct config CONFIG = {
    .nodes =
        {
            {"a", "east", "h:1", "h:2", "h:3", "a"},
            {"b", "east", "h:4", "h:5", "h:6", "b"},
            {"c", "east", "h:7", "h:8", "h:9", "c"},
            {"d", "west", "g:1", "g:2", "g:3", "d"},
        },
    .node_count = 4,
};

static void check_table(const json_t *page, const char *expected)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    status_table_print(page, stream);
    fclose(stream);
    cr_assert_str_eq(text, expected);
    free(text);
}

static struct node_report report_of(uint32_t node_id, enum consensus_role role, uint64_t term,
                                    uint64_t applied_index, struct backlog backlog)
{
    return (struct node_report){
        .node_id = node_id,
        .answered = true,
        .role = role,
        .term = term,
        .commit_index = applied_index + 1,
        .applied_index = applied_index,
        .votes = true,
        .backlogs = {backlog},
        .backlog_count = 1,
    };
}

TEST(status, a_deposed_leader_is_neither_named_nor_believed)
{
    struct topology topology;
    topology_found(&topology, &CONFIG);
    uint32_t east = topology.clusters[0].id;
    uint32_t west = topology.clusters[1].id;
    struct survey survey = {.report_count = 4};
    survey.reports[0] =
        report_of(1, CONSENSUS_LEADER, 7, 90, (struct backlog){west, 12, 1500 * MILLISECOND});
    survey.reports[1] = report_of(2, CONSENSUS_LEADER, 6, 80, (struct backlog){west, 2, SECOND});
    survey.reports[2].node_id = 3;
    survey.reports[3] = report_of(4, CONSENSUS_CANDIDATE, 3, 5, (struct backlog){east, 0, 0});

    json_t *page = status_page_build(&topology, &survey);
    const char *leader = NULL;
    cr_assert_eq(json_unpack(page, "{s:[{s:s}, {s:n}]}", "clusters", "leader", &leader, "leader"),
                 0);
    cr_assert_str_eq(leader, "a");
    cr_assert_not(status_table_is_healthy(page));
    check_table(page, "CLUSTER  NODE  ROLE         TERM  APPLIED  GRPC  HTTP\n"
                      "east     a     leader       7     90       h:1   h:2\n"
                      "east     b     leader       6     80       h:4   h:5\n"
                      "east     c     unreachable  -     -        h:7   h:8\n"
                      "west     d     candidate    3     5        g:1   g:2\n"
                      "\n"
                      "FROM  TO    BACKLOG  LAG\n"
                      "east  west  12       1.500 s\n"
                      "west  east  0        0.000 s\n");
    json_decref(page);
}

TEST(status, an_odd_page_stays_text)
{
    json_t *page =
        json_pack("{s:[{s:s, s:[{s:[]}]}]}", "clusters", "name", "\x1b", "nodes", "name");
    check_table(page, "CLUSTER  NODE  ROLE  TERM  APPLIED  GRPC  HTTP\n"
                      "\\x1b     -     -     -     -        -     -\n");
    json_decref(page);
}

TEST(status, a_long_cell_is_shown_whole)
{
    struct arena arena = {0};
    const char *address = arena_format(&arena, "%0300d\n:1", 7);
    json_t *page = json_pack("{s:[{s:[{s:s}]}]}", "clusters", "nodes", "http", address);
    check_table(page, arena_format(&arena,
                                   "CLUSTER  NODE  ROLE  TERM  APPLIED  GRPC  HTTP\n"
                                   "-        -     -     -     -        -     %0300d\\x0a:1\n",
                                   7));
    json_decref(page);
    arena_free(&arena);
}

static bool is_healthy(const struct deployment_node *node)
{
    json_t *page = deployment_status(node);
    bool healthy = page != NULL && status_table_is_healthy(page);
    json_decref(page);
    return healthy;
}

TEST(status, the_exit_code_follows_the_deployment)
{
    struct deployment *deployment = deployment_start(2, 1);
    struct deployment_node *first = &deployment->nodes[0];
    struct deployment_node *second = &deployment->nodes[1];
    AWAIT(is_healthy(first) && is_healthy(second), "the nodes do not reach each other");
    expect_run(ARGUMENTS("status", "--http", first->http), 0, "cluster-2  node-2  leader");
    expect_run(ARGUMENTS("status", "--http", second->http), 0, "cluster-1  cluster-2  ");
    expect_run(ARGUMENTS("status", "--json", "--http", first->http), 0, "\"leader\": \"node-2\"");
    expect_run(ARGUMENTS("status", "--http", first->grpc), 1, "not a node's HTTP port");

    deployment_kill(first);
    expect_run(ARGUMENTS("status", "--config", deployment->config_path), 3, "node-1  unreachable");
    deployment_kill(second);
    expect_run(ARGUMENTS("status", "--config", deployment->config_path), 1, "no node answered");
    deployment_destroy(deployment);
}
