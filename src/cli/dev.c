/* dev.c: `rowboat dev` runs a whole deployment on this machine. */
#include <bsd/stdlib.h>
#include <errno.h>
#include <stdio.h>

#include "cli/console_client.h"
#include "cli/dev_directory.h"
#include "cli/dev_nodes.h"
#include "cli/subcommand.h"

#define DEFAULT_DATA "./rowboat-dev"
#define READINESS_INTERVAL (25 * MILLISECOND)

/* Without -creds, cbt asks gcloud for credentials that a local node does not need. */
#define CBT "cbt -project demo -instance demo -creds /dev/null"

static const char HELP[] =
    "Usage: rowboat dev [--clusters N] [--nodes N] [--data DIR] [--port BASE]\n"
    "\n"
    "Runs a whole deployment on this machine, in the foreground, with a process for each node.\n"
    "Ctrl-C stops it. Run again, it reuses its data, its shape and its ports.\n"
    "\n"
    "  --clusters N  how many clusters, from 1 to 8 (default 2)\n"
    "  --nodes N     how many nodes in each: 1, 3 or 5 (default 3)\n"
    "  --data DIR    where the data is kept (default " DEFAULT_DATA ")\n"
    "  --port BASE   the first port; each node takes three: gRPC, HTTP, peer (default 8086)\n"
    "\n"
    "Once every cluster has a leader, DIR/nodes.json lists the nodes' addresses and process ids.\n"
    "A node that you kill stays down until you bring it back with:\n"
    "  rowboat serve --config DIR/rowboat.conf --node NAME\n";

static bool parse_options(char **arguments, const char **data_out, struct loopback_shape *shape,
                          struct status *status)
{
    const char *clusters = NULL;
    const char *nodes = NULL;
    const char *port = NULL;
    const struct command_option table[] = {
        {"--clusters", .value = &clusters},
        {"--nodes", .value = &nodes},
        {"--data", .value = data_out},
        {"--port", .value = &port},
    };
    if (!subcommand_parse(arguments, table, COUNT_OF(table), status)) {
        return false;
    }
    if (nodes != NULL) {
        shape->nodes_per_cluster = (size_t)strtonum(nodes, 1, MAX_CLUSTER_NODES, NULL);
        if (!config_allows_cluster_size(shape->nodes_per_cluster)) {
            return FAIL(status, STATUS_INVALID_ARGUMENT, "--nodes must be 1, 3 or 5");
        }
    }
    return subcommand_parse_number("--clusters", clusters, MAX_CLUSTERS, &shape->cluster_count,
                                   status) &&
           subcommand_parse_number("--port", port, UINT16_MAX, &shape->first_port, status);
}

/* A node left running would answer for the one that cannot start in its place. */
static bool check_none_running(const struct config *config, struct status *status)
{
    for (size_t index = 0; index < config->node_count; index++) {
        if (console_client_probe(config->nodes[index].http, "/healthz")) {
            return FAIL(status, STATUS_FAILED_PRECONDITION,
                        "a node is already running on %s; stop it, or choose another --port",
                        config->nodes[index].http);
        }
    }
    return true;
}

/* Also returns true, early, if asked to stop. */
static bool await_readiness(struct dev_nodes *nodes, struct status *status)
{
    const struct config *config = nodes->config;
    size_t ready_count = 0;
    while (ready_count < config->node_count && !nodes->stopping) {
        bool ready = console_client_probe(config->nodes[ready_count].http, "/readyz");
        ready_count += ready;
        dev_nodes_wait(nodes, ready ? 0 : READINESS_INTERVAL);
        if (nodes->running_count < config->node_count) {
            return FAIL(status, STATUS_UNAVAILABLE, "a node could not start, so all were stopped");
        }
    }
    return true;
}

static void print_endpoints(const struct dev_nodes *nodes)
{
    static const char ROW[] = "  %-11s %-9s %-17s %-17s %s\n";
    printf(ROW, "CLUSTER", "NODE", "BIGTABLE (gRPC)", "TABLESTORE (HTTP)", "PID");
    for (size_t index = 0; index < nodes->config->node_count; index++) {
        const struct node_config *node = &nodes->config->nodes[index];
        char pid[sizeof "-2147483648"];
        snprintf(pid, sizeof pid, "%d", nodes->pids[index]);
        printf(ROW, node->cluster, node->name, node->grpc, node->http, pid);
    }
}

static void print_welcome(const struct dev_directory *directory, const struct dev_nodes *nodes)
{
    const struct node_config *first = &directory->config.nodes[0];
    printf("\nRowboat is ready, with its data in %s. Ctrl-C stops it.\n\n", directory->disk->path);
    print_endpoints(nodes);
    printf("\nIn another terminal:\n\n"
           "  %s status --http %s\n"
           "  export BIGTABLE_EMULATOR_HOST=%s\n"
           "  " CBT " createtable boats families=crew\n"
           "  " CBT " set boats skiff crew:captain=Ada\n"
           "  " CBT " read boats\n\n",
           program_invocation_name, first->http, first->grpc);
    fflush(stdout);
}

static bool run_until_stopped(struct dev_directory *directory, struct dev_nodes *nodes,
                              struct status *status)
{
    if (!await_readiness(nodes, status)) {
        return false;
    }
    if (nodes->stopping) {
        return true;
    }
    print_welcome(directory, nodes);
    if (!dev_directory_publish(directory, nodes->pids, status)) {
        return false;
    }
    while (!nodes->stopping) {
        dev_nodes_wait(nodes, DAY);
    }
    return true;
}

static enum exit_code run_nodes(struct dev_directory *directory)
{
    struct dev_nodes nodes;
    struct status status;
    bool ran = dev_nodes_start(&nodes, &directory->config, directory->config_path, &status) &&
               run_until_stopped(directory, &nodes, &status);
    bool stopped_cleanly = dev_nodes_stop(&nodes);
    if (!ran) {
        return subcommand_fail(&status);
    }
    return stopped_cleanly ? EXIT_CODE_OK : EXIT_CODE_FAILED;
}

static enum exit_code run_dev(char **arguments)
{
    const char *data = NULL;
    struct loopback_shape shape = {0};
    struct dev_directory directory = {0};
    struct status status;
    enum exit_code code;
    if (parse_options(arguments, &data, &shape, &status) &&
        dev_directory_open(&directory, data != NULL ? data : DEFAULT_DATA, shape, &status) &&
        check_none_running(&directory.config, &status)) {
        code = run_nodes(&directory);
    } else {
        code = subcommand_fail(&status);
    }
    dev_directory_close(&directory);
    return code;
}

const struct subcommand DEV_SUBCOMMAND = {
    "dev",
    "run a whole deployment on this machine",
    HELP,
    run_dev,
};
