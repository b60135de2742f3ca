/* serve.c: `rowboat serve` runs one node. */
#include "cli/server.h"
#include "cli/subcommand.h"

static const char HELP[] =
    "Usage: rowboat serve [--data DIR] [--listen HOST:PORT] [--http HOST:PORT]\n"
    "       rowboat serve --config FILE --node NAME\n"
    "\n"
    "Runs one node in the foreground. The first form is a whole durable deployment by itself.\n"
    "The second is one node of the deployment that FILE describes.\n"
    "\n"
    "  --data DIR          where the data is kept (default " DEFAULT_NODE_DATA ")\n"
    "  --listen HOST:PORT  for Bigtable clients (default " DEFAULT_GRPC_ADDRESS ")\n"
    "  --http HOST:PORT    for Tablestore clients and operators (default " DEFAULT_HTTP_ADDRESS
    ")\n"
    "  --config FILE       the configuration, which is the same for every node\n"
    "  --node NAME         which [node NAME] section of it to run\n"
    "\n"
    "On SIGINT or SIGTERM the node finishes the calls under way, passes on leadership and exits.\n";

static bool configure(char **arguments, struct config *config, const struct node_config **self_out,
                      struct status *status)
{
    struct node_choice options = {0};
    const struct command_option table[] = {
        {"--data", .value = &options.data}, {"--listen", .value = &options.listen},
        {"--http", .value = &options.http}, {"--config", .value = &options.config},
        {"--node", .value = &options.node},
    };
    return subcommand_parse(arguments, table, COUNT_OF(table), status) &&
           subcommand_choose_node(&options, config, self_out, status);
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
