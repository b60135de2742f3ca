/* serve_test.c: starting, refusing to start, and stopping. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console_client.h"
#include "tests/cli/expect.h"
#include "tests/support/deployment.h"
#include "tests/support/test.h"

#define SERVE_ALONE(node) \
    ARGUMENTS("serve", "--data", (node)->data, "--listen", (node)->grpc, "--http", (node)->http)
#define SERVE_FROM_FILE(node) \
    ARGUMENTS("serve", "--config", (node)->config_path, "--node", (node)->name)

static json_int_t term_of_first_node(const struct deployment_node *node)
{
    json_t *page = deployment_status(node);
    json_int_t term = 0;
    CHECK(json_unpack(page, "{s:[{s:[{s:I}]}]}", "clusters", "nodes", "term", &term) == 0,
          "the status has no term");
    json_decref(page);
    return term;
}

TEST(serve, a_node_alone_starts_again_after_any_signal)
{
    struct deployment *deployment = deployment_create(1, 1);
    const struct deployment_node *node = &deployment->nodes[0];
    const int signals[] = {SIGTERM, SIGKILL, SIGINT};
    json_int_t last_term = 0;
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        pid_t pid = process_start(SERVE_ALONE(node), node->log_path);
        AWAIT(console_client_probe(node->http, "/readyz"), "%s", read_text_file(node->log_path));
        json_int_t term = term_of_first_node(node);
        cr_assert_geq(term, last_term);
        last_term = term;
        kill(pid, signals[index]);
        cr_assert_eq(process_wait(pid),
                     signals[index] == SIGKILL ? EXIT_CODE_OF_SIGNAL(SIGKILL) : 0);
    }
    struct stat details;
    cr_assert(stat(node->data, &details) == 0 && (details.st_mode & (S_IRWXG | S_IRWXO)) == 0);
    deployment_destroy(deployment);
}

TEST(serve, a_wrong_configuration_is_named_and_creates_nothing)
{
    struct deployment *deployment = deployment_create(1, 1);
    const struct deployment_node *node = &deployment->nodes[0];
    expect_run(ARGUMENTS("serve", "--config", node->config_path, "--node", "node-9"), 2,
               "rowboat.conf has no [node node-9] section");
    write_text_file(node->config_path, "[node node-1]\ncluster = east\ngprc = localhost:1\n");
    expect_run(SERVE_FROM_FILE(node), 2, "rowboat.conf:3: unknown key \"gprc\"");
    cr_assert_eq(unlink(node->config_path), 0);
    expect_run(SERVE_FROM_FILE(node), 2, "rowboat.conf: No such file");
    cr_assert_neq(access(node->data, F_OK), 0);
    deployment_destroy(deployment);
}

TEST(serve, only_loopback_is_listened_on)
{
    struct deployment *deployment = deployment_create(1, 1);
    struct deployment_node *node = &deployment->nodes[0];
    const char *everywhere = arena_format(&deployment->arena, "0.0.0.0%s", strchr(node->peer, ':'));
    struct deployment_node exposed[] = {*node, *node};
    exposed[0].grpc = everywhere;
    exposed[1].http = everywhere;
    expect_run(SERVE_ALONE(&exposed[0]), 2, "loopback");
    expect_run(SERVE_ALONE(&exposed[1]), 2, "loopback");
    write_text_file(node->config_path,
                    arena_format(&deployment->arena,
                                 "[node node-1]\ncluster = a\ngrpc = %s\nhttp = %s\npeer = %s\n",
                                 node->grpc, node->http, everywhere));
    expect_run(SERVE_FROM_FILE(node), 2, "loopback");
    deployment_destroy(deployment);
}

TEST(serve, a_port_in_use_is_named)
{
    struct deployment *deployment = deployment_create(1, 1);
    const struct deployment_node *node = &deployment->nodes[0];
    const char *const addresses[] = {node->grpc, node->http, node->peer};
    for (size_t index = 0; index < COUNT_OF(addresses); index++) {
        int listener = ports_listen(deployment->ports.first + (int)index);
        expect_run(SERVE_FROM_FILE(node), 1, addresses[index]);
        close(listener);
    }
    deployment_destroy(deployment);
}

TEST(serve, a_directory_in_use_is_refused_and_its_owner_goes_on)
{
    struct deployment *deployment = deployment_start(1, 1);
    const struct deployment_node *node = &deployment->nodes[0];
    expect_run(SERVE_FROM_FILE(node), 1, "node-1 is in use by another process");
    cr_assert(console_client_probe(node->http, "/readyz"));
    deployment_destroy(deployment);
}

TEST(serve, a_directory_of_another_node_or_deployment_is_refused_and_left_usable)
{
    struct deployment *deployment = deployment_start(2, 1);
    struct deployment_node *first = &deployment->nodes[0];
    struct deployment_node *second = &deployment->nodes[1];
    deployment_stop(first);
    deployment_stop(second);
    expect_run(SERVE_ALONE(first), 1, "another deployment");

    cr_assert_eq(renameat2(AT_FDCWD, first->data, AT_FDCWD, second->data, RENAME_EXCHANGE), 0);
    expect_run(SERVE_FROM_FILE(second), 1, "belongs to");
    cr_assert_eq(renameat2(AT_FDCWD, first->data, AT_FDCWD, second->data, RENAME_EXCHANGE), 0);

    deployment_restart(first);
    cr_assert_eq(deployment_leader(deployment, 0), first);
    deployment_destroy(deployment);
}

TEST(serve, a_stopping_leader_hands_over)
{
    struct deployment *deployment = deployment_start(1, 3);
    struct deployment_node *leader = deployment_leader(deployment, 0);
    deployment_stop(leader);

    /* An election would still be a timeout away. */
    json_t *page = deployment_status(deployment_node(deployment, 0, leader == deployment->nodes));
    const char *successor = NULL;
    cr_assert_eq(json_unpack(page, "{s:[{s:s}]}", "clusters", "leader", &successor), 0);
    cr_assert_str_neq(successor, leader->name);
    json_decref(page);
    deployment_destroy(deployment);
}
