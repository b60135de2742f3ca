/* dev_test.c: `rowboat dev` and the processes that it starts. */
#include <signal.h>
#include <unistd.h>

#include "base/arena.h"
#include "cli/console_client.h"
#include "tests/cli/expect.h"
#include "tests/support/ports.h"
#include "tests/support/test.h"

struct dev {
    struct arena arena;
    struct ports ports;
    char *directory;
    const char *port;
    const char *log_path;
    const char *nodes_path;
    pid_t pid;
    json_t *nodes; /* Of the last start. */
};

static struct dev prepare(void)
{
    struct dev dev = {.ports = ports_reserve(), .directory = test_make_directory()};
    dev.port = arena_format(&dev.arena, "%d", dev.ports.first);
    dev.log_path = arena_format(&dev.arena, "%s/dev.log", dev.directory);
    dev.nodes_path = arena_format(&dev.arena, "%s/nodes.json", dev.directory);
    return dev;
}

static void clean_up(struct dev *dev)
{
    json_decref(dev->nodes);
    test_remove_directory(dev->directory);
    ports_release(dev->ports);
    arena_free(&dev->arena);
}

static bool is_listed(const struct dev *dev)
{
    int exit_code;
    CHECK(!process_has_ended(dev->pid, &exit_code), "%s", read_text_file(dev->log_path));
    return access(dev->nodes_path, F_OK) == 0;
}

static void start(struct dev *dev, const char *const *arguments)
{
    dev->pid = process_start(arguments, dev->log_path);
    AWAIT(is_listed(dev), "no nodes.json:\n%s", read_text_file(dev->log_path));
    json_decref(dev->nodes);
    dev->nodes = json_load_file(dev->nodes_path, 0, NULL);
}

static void start_lone_nodes(struct dev *dev, const char *cluster_count)
{
    start(dev, ARGUMENTS("dev", "--data", dev->directory, "--port", dev->port, "--nodes", "1",
                         "--clusters", cluster_count));
}

static const char *field_of(const struct dev *dev, size_t index, const char *key)
{
    return json_string_value(json_object_get(json_array_get(dev->nodes, index), key));
}

static pid_t pid_of(const struct dev *dev, size_t index)
{
    json_int_t pid = json_integer_value(json_object_get(json_array_get(dev->nodes, index), "pid"));
    CHECK(pid > 0, "node %zu has no pid", index);
    return (pid_t)pid;
}

static bool is_gone(pid_t pid)
{
    return kill(pid, 0) != 0;
}

static void check_address(struct dev *dev, size_t index, const char *key, int port_offset)
{
    cr_assert_str_eq(field_of(dev, index, key),
                     arena_format(&dev->arena, "127.0.0.1:%d", dev->ports.first + port_offset));
}

TEST(dev, runs_two_clusters_of_three_until_interrupted)
{
    struct dev dev = prepare();
    start(&dev, ARGUMENTS("dev", "--data", dev.directory, "--port", dev.port));
    cr_assert_eq(json_array_size(dev.nodes), 6);
    cr_assert_str_eq(field_of(&dev, 2, "cluster"), "cluster-1");
    cr_assert_str_eq(field_of(&dev, 3, "cluster"), "cluster-2");
    cr_assert_str_eq(field_of(&dev, 3, "name"), "node-4");
    check_address(&dev, 0, "grpc", 0);
    check_address(&dev, 0, "http", 1);
    check_address(&dev, 5, "peer", 17);
    char *log = read_text_file(dev.log_path);
    expect_text(log, arena_format(&dev.arena, "BIGTABLE_EMULATOR_HOST=127.0.0.1:%s", dev.port));
    free(log);

    kill(pid_of(&dev, 4), SIGSTOP);
    expect_clean_stop(dev.pid, SIGINT, dev.log_path);
    for (size_t index = 0; index < json_array_size(dev.nodes); index++) {
        cr_assert(is_gone(pid_of(&dev, index)));
    }
    cr_assert_neq(access(dev.nodes_path, F_OK), 0);
    clean_up(&dev);
}

TEST(dev, outlives_its_nodes_and_leaves_one_started_by_hand)
{
    struct dev dev = prepare();
    start_lone_nodes(&dev, "1");
    kill(pid_of(&dev, 0), SIGKILL);
    AWAIT(is_gone(pid_of(&dev, 0)), "the killed node was not collected");

    const char *config = arena_format(&dev.arena, "%s/rowboat.conf", dev.directory);
    const char *http = field_of(&dev, 0, "http");
    pid_t pid =
        process_start(ARGUMENTS("serve", "--config", config, "--node", "node-1"), dev.log_path);
    AWAIT(console_client_probe(http, "/readyz"), "%s", read_text_file(dev.log_path));
    cr_assert(is_listed(&dev));
    expect_clean_stop(dev.pid, SIGTERM, dev.log_path);
    cr_assert(console_client_probe(http, "/readyz"));

    expect_run(ARGUMENTS("dev", "--data", dev.directory), 1, "a node is already running");
    expect_clean_stop(pid, SIGTERM, dev.log_path);
    clean_up(&dev);
}

TEST(dev, a_second_run_keeps_the_shape_and_may_move_the_ports)
{
    struct dev dev = prepare();
    start_lone_nodes(&dev, "3");
    expect_run(ARGUMENTS("dev", "--data", dev.directory), 1, "is in use by another process");
    cr_assert(is_listed(&dev));
    expect_clean_stop(dev.pid, SIGTERM, dev.log_path);

    expect_run(ARGUMENTS("dev", "--data", dev.directory, "--nodes", "3"), 2,
               "was made with --clusters 3 --nodes 1");
    expect_run(ARGUMENTS("dev", "--data", dev.directory, "--port", "65528"), 2, "65527 at most");
    start(&dev, ARGUMENTS("dev", "--data", dev.directory));
    cr_assert_eq(json_array_size(dev.nodes), 3);
    check_address(&dev, 0, "grpc", 0);
    expect_clean_stop(dev.pid, SIGTERM, dev.log_path);

    const char *moved = arena_format(&dev.arena, "%d", dev.ports.first + 50);
    start(&dev, ARGUMENTS("dev", "--data", dev.directory, "--port", moved));
    check_address(&dev, 0, "grpc", 50);
    expect_clean_stop(dev.pid, SIGTERM, dev.log_path);
    clean_up(&dev);
}

TEST(dev, a_port_in_use_stops_every_node)
{
    struct dev dev = prepare();
    int listener = ports_listen(dev.ports.first + 3);
    expect_run(ARGUMENTS("dev", "--data", dev.directory, "--port", dev.port, "--nodes", "1"), 1,
               "a node could not start");
    close(listener);
    start_lone_nodes(&dev, "2");
    expect_clean_stop(dev.pid, SIGTERM, dev.log_path);
    clean_up(&dev);
}

TEST(dev, its_nodes_die_with_it)
{
    struct dev dev = prepare();
    start_lone_nodes(&dev, "1");
    kill(dev.pid, SIGKILL);
    cr_assert_eq(process_wait(dev.pid), EXIT_CODE_OF_SIGNAL(SIGKILL));
    AWAIT(!console_client_probe(field_of(&dev, 0, "http"), "/healthz"), "the node still answers");
    clean_up(&dev);
}
