#include "tests/support/deployment.h"

#include <signal.h>

#include "cli/console_client.h"
#include "cli/loopback_config.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

enum {
    SHOWN_LOG_SIZE = 6000
};

/* For the message of a test that is failing, so it is never freed. */
static const char *end_of_log(const struct deployment_node *node)
{
    const char *log = read_text_file(node->log_path);
    return log + strlen(log) - MIN(strlen(log), SHOWN_LOG_SIZE);
}

static void check_running(const struct deployment_node *node)
{
    int exit_code;
    CHECK(!process_has_ended(node->pid, &exit_code), "%s exited with %d:\n%s", node->name,
          exit_code, end_of_log(node));
}

static void write_config(struct deployment *deployment)
{
    struct loopback_shape shape = {
        .cluster_count = deployment->cluster_count,
        .nodes_per_cluster = deployment->nodes_per_cluster,
        .first_port = (size_t)deployment->ports.first,
    };
    struct buffer text = {0};
    loopback_config_write(&shape, &text);
    buffer_put_byte(&text, '\0');
    write_text_file(deployment->config_path, (const char *)text.data);
    buffer_free(&text);
}

static void describe_nodes(struct deployment *deployment)
{
    struct config config = {0};
    struct status status;
    CHECK(config_load(deployment->config_path, &config, &status), "%s", status.message);
    struct arena *arena = &deployment->arena;
    for (size_t index = 0; index < config.node_count; index++) {
        const struct node_config *node = &config.nodes[index];
        deployment->nodes[index] = (struct deployment_node){
            .name = arena_format(arena, "%s", node->name),
            .cluster = arena_format(arena, "%s", node->cluster),
            .grpc = arena_format(arena, "%s", node->grpc),
            .http = arena_format(arena, "%s", node->http),
            .peer = arena_format(arena, "%s", node->peer),
            .data = arena_format(arena, "%s", node->data),
            .log_path = arena_format(arena, "%s.log", node->data),
            .config_path = deployment->config_path,
        };
    }
    config_free(&config);
}

struct deployment *deployment_create(size_t cluster_count, size_t nodes_per_cluster)
{
    struct deployment *deployment = NEW(struct deployment);
    deployment->cluster_count = cluster_count;
    deployment->nodes_per_cluster = nodes_per_cluster;
    deployment->node_count = cluster_count * nodes_per_cluster;
    CHECK(deployment->node_count * PORTS_PER_NODE <= PORTS_PER_BLOCK, "too many nodes");
    deployment->ports = ports_reserve();
    deployment->directory = test_make_directory();
    deployment->config_path =
        arena_format(&deployment->arena, "%s/rowboat.conf", deployment->directory);
    write_config(deployment);
    describe_nodes(deployment);
    return deployment;
}

static void launch(struct deployment_node *node)
{
    CHECK(node->pid == 0, "%s is already running", node->name);
    node->pid = process_start(
        ARGUMENTS("serve", "--config", node->config_path, "--node", node->name), node->log_path);
}

static bool answers(const struct deployment_node *node, const char *path)
{
    check_running(node);
    return console_client_probe(node->http, path);
}

static void await_page(const struct deployment_node *node, const char *path)
{
    AWAIT(answers(node, path), "%s does not answer %s:\n%s", node->name, path, end_of_log(node));
}

struct deployment *deployment_start(size_t cluster_count, size_t nodes_per_cluster)
{
    struct deployment *deployment = deployment_create(cluster_count, nodes_per_cluster);
    for (size_t index = 0; index < deployment->node_count; index++) {
        launch(&deployment->nodes[index]);
    }
    for (size_t index = 0; index < deployment->node_count; index++) {
        await_page(&deployment->nodes[index], "/readyz");
    }
    return deployment;
}

static void send_signal(const struct deployment_node *node, int signal_number)
{
    CHECK(node->pid != 0, "%s is down", node->name);
    check_running(node);
    kill(node->pid, signal_number);
}

static void await_exit(struct deployment_node *node, int expected_code)
{
    int exit_code = process_wait(node->pid);
    CHECK(exit_code == expected_code, "%s exited with %d:\n%s", node->name, exit_code,
          end_of_log(node));
    node->pid = 0;
}

void deployment_destroy(struct deployment *deployment)
{
    for (size_t index = 0; index < deployment->node_count; index++) {
        if (deployment->nodes[index].pid != 0) {
            send_signal(&deployment->nodes[index], SIGTERM);
        }
    }
    for (size_t index = 0; index < deployment->node_count; index++) {
        if (deployment->nodes[index].pid != 0) {
            await_exit(&deployment->nodes[index], 0);
        }
    }
    test_remove_directory(deployment->directory);
    ports_release(deployment->ports);
    arena_free(&deployment->arena);
    free(deployment);
}

struct deployment_node *deployment_node(struct deployment *deployment, size_t cluster, size_t index)
{
    CHECK(cluster < deployment->cluster_count && index < deployment->nodes_per_cluster,
          "there is no node %zu in cluster %zu", index, cluster);
    return &deployment->nodes[cluster * deployment->nodes_per_cluster + index];
}

static bool says_it_leads(const struct deployment_node *node, size_t cluster)
{
    check_running(node);
    json_t *page = deployment_status(node);
    const json_t *entry = json_array_get(json_object_get(page, "clusters"), cluster);
    const char *leader = json_string_value(json_object_get(entry, "leader"));
    bool leads = leader != NULL && strcmp(leader, node->name) == 0;
    json_decref(page);
    return leads;
}

static struct deployment_node *find_leader(struct deployment *deployment, size_t cluster)
{
    for (size_t index = 0; index < deployment->nodes_per_cluster; index++) {
        struct deployment_node *node = deployment_node(deployment, cluster, index);
        if (node->pid != 0 && says_it_leads(node, cluster)) {
            return node;
        }
    }
    return NULL;
}

struct deployment_node *deployment_leader(struct deployment *deployment, size_t cluster)
{
    struct deployment_node *leader;
    AWAIT((leader = find_leader(deployment, cluster)) != NULL, "cluster-%zu has no leader",
          cluster + 1);
    return leader;
}

void deployment_restart(struct deployment_node *node)
{
    launch(node);
    await_page(node, "/healthz");
}

void deployment_kill(struct deployment_node *node)
{
    send_signal(node, SIGKILL);
    await_exit(node, EXIT_CODE_OF_SIGNAL(SIGKILL));
}

void deployment_stop(struct deployment_node *node)
{
    send_signal(node, SIGTERM);
    await_exit(node, 0);
}

json_t *deployment_status(const struct deployment_node *node)
{
    json_t *page = NULL;
    struct status ignored;
    struct console_client client = {0};
    bool answered = console_client_get_status(&client, node->http, &page, &ignored);
    console_client_close(&client);
    return answered ? page : NULL;
}
