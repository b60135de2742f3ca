/* status.c: `rowboat status` shows the state of a deployment. */
#include "base/address.h"
#include "base/config.h"
#include "cli/console_client.h"
#include "cli/status_table.h"
#include "cli/subcommand.h"

static const char HELP[] =
    "Usage: rowboat status [--http HOST:PORT | --config FILE] [--json] [--token-file FILE] [--ca "
    "FILE]\n"
    "\n"
    "Shows every node's role, term and applied position, and how far each cluster's changes\n"
    "have yet to go to reach the others. Any one node can answer for all.\n"
    "\n"
    "  --http HOST:PORT   the HTTP port of the node to ask (default " DEFAULT_HTTP_ADDRESS ")\n"
    "  --config FILE      ask the nodes of this configuration, until one answers\n"
    "  --json             print JSON in place of tables\n" CONSOLE_CLIENT_HELP "\n"
    "Exits with 0 if all is well, 3 if a node is unreachable or a cluster has no leader, and 1\n"
    "if no node answered.\n";

/* Fills in the HTTP addresses of the nodes to ask. */
static bool configure(char **arguments, struct config *config, struct console_client *client,
                      bool *as_json, struct status *status)
{
    const char *http = NULL;
    const char *path = NULL;
    const struct command_option table[] = {
        {"--http", .value = &http},
        {"--config", .value = &path},
        {"--json", .flag = as_json},
        {"--token-file", .value = &client->token_file},
        {"--ca", .value = &client->authority},
    };
    if (!subcommand_parse(arguments, table, COUNT_OF(table), status)) {
        return false;
    }
    if (http != NULL && path != NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "give --http or --config, not both");
    }
    if (path != NULL) {
        return config_load(path, config, status);
    }
    struct address address;
    if (!address_parse(http != NULL ? http : DEFAULT_HTTP_ADDRESS, &address, status)) {
        return false;
    }
    config->nodes[config->node_count++].http = address_format(&address, &config->arena);
    return true;
}

static bool ask_any_node(const struct config *config, const struct console_client *client,
                         json_t **page_out, struct status *status)
{
    for (size_t index = 0; index < config->node_count; index++) {
        if (console_client_get_status(client, config->nodes[index].http, page_out, status)) {
            return true;
        }
        if (status->code == STATUS_PERMISSION_DENIED) {
            return false;
        }
    }
    status_add_context(status, "no node answered");
    return false;
}

static enum exit_code report(const struct config *config, const struct console_client *client,
                             bool as_json)
{
    json_t *page = NULL;
    struct status status;
    if (!ask_any_node(config, client, &page, &status)) {
        return subcommand_fail(&status);
    }
    if (as_json) {
        json_dumpf(page, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        status_table_print(page, stdout);
    }
    bool healthy = status_table_is_healthy(page);
    json_decref(page);
    return healthy ? EXIT_CODE_OK : EXIT_CODE_DEGRADED;
}

static enum exit_code run_status(char **arguments)
{
    struct config config = {0};
    struct console_client client = {0};
    bool as_json = false;
    struct status status;
    bool configured = configure(arguments, &config, &client, &as_json, &status) &&
                      console_client_init(&client, &config, &status);
    enum exit_code code = configured ? report(&config, &client, as_json) : subcommand_fail(&status);
    config_free(&config);
    return code;
}

const struct subcommand STATUS_SUBCOMMAND = {
    "status",
    "show the state of every node and cluster",
    HELP,
    run_status,
};
