/* serve.c: `rowboat serve` runs one node. */
#include "base/address.h"
#include "cli/server.h"
#include "cli/subcommand.h"

#define DEFAULT_DATA "./rowboat-data"

static const char HELP[] =
    "Usage: rowboat serve [--data DIR] [--listen HOST:PORT] [--http HOST:PORT]\n"
    "       rowboat serve --config FILE --node NAME\n"
    "\n"
    "Runs one node in the foreground. The first form is a whole durable deployment by itself.\n"
    "The second is one node of the deployment that FILE describes.\n"
    "\n"
    "  --data DIR          where the data is kept (default " DEFAULT_DATA ")\n"
    "  --listen HOST:PORT  for Bigtable clients (default " DEFAULT_GRPC_ADDRESS ")\n"
    "  --http HOST:PORT    for Tablestore clients and operators (default " DEFAULT_HTTP_ADDRESS
    ")\n"
    "  --config FILE       the configuration, which is the same for every node\n"
    "  --node NAME         which [node NAME] section of it to run\n"
    "\n"
    "On SIGINT or SIGTERM the node finishes the calls under way, passes on leadership and exits.\n";

struct serve_options {
    const char *data;
    const char *listen;
    const char *http;
    const char *config;
    const char *node;
};

static void configure_alone(const struct serve_options *options, struct config *config)
{
    config->nodes[config->node_count++] = (struct node_config){
        .name = "node-1",
        .cluster = "cluster-1",
        .grpc = options->listen != NULL ? options->listen : DEFAULT_GRPC_ADDRESS,
        .http = options->http != NULL ? options->http : DEFAULT_HTTP_ADDRESS,
        .data = options->data != NULL ? options->data : DEFAULT_DATA,
    };
}

static bool configure_from_file(const struct serve_options *options, struct config *config,
                                const struct node_config **self_out, struct status *status)
{
    if (options->config == NULL || options->node == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "--config and --node go together");
    }
    if (options->data != NULL || options->listen != NULL || options->http != NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "with --config, the file sets what --data, --listen and --http would");
    }
    return config_load(options->config, config, status) &&
           subcommand_find_node(config, options->config, options->node, self_out, status);
}

static bool configure(char **arguments, struct config *config, const struct node_config **self_out,
                      struct status *status)
{
    struct serve_options options = {0};
    const struct command_option table[] = {
        {"--data", .value = &options.data}, {"--listen", .value = &options.listen},
        {"--http", .value = &options.http}, {"--config", .value = &options.config},
        {"--node", .value = &options.node},
    };
    if (!subcommand_parse(arguments, table, COUNT_OF(table), status)) {
        return false;
    }
    if (options.config != NULL || options.node != NULL) {
        return configure_from_file(&options, config, self_out, status);
    }
    configure_alone(&options, config);
    *self_out = &config->nodes[0];
    struct address address;
    return address_parse(config->nodes[0].grpc, &address, status) &&
           address_parse(config->nodes[0].http, &address, status);
}

static enum exit_code run_serve(char **arguments)
{
    struct config config = {0};
    const struct node_config *self = NULL;
    struct status status;
    bool served =
        configure(arguments, &config, &self, &status) && server_run(&config, self, &status);
    config_free(&config);
    return served ? EXIT_CODE_OK : subcommand_fail(&status);
}

const struct subcommand SERVE_SUBCOMMAND = {"serve", "run one node", HELP, run_serve};
