/* restore.c: `rowboat restore` prepares a node of a new deployment from a backup. */
#include <time.h>
#include <xxhash.h>

#include "cli/backup_file.h"
#include "cli/newcomer.h"

static const char HELP[] =
    "Usage: rowboat restore BACKUP [--data DIR] [--json]\n"
    "       rowboat restore BACKUP --config FILE --node NAME [--json]\n"
    "\n"
    "Fills an empty data directory from a backup, for the `rowboat serve` with the same options.\n"
    "This founds a new deployment, of any shape. Run it for every node of FILE, with the same\n"
    "backup, before starting them. A damaged backup is refused.\n"
    "\n"
    "  --data DIR         for a deployment of one node (default " DEFAULT_NODE_DATA ")\n"
    "  --config FILE      the new deployment's configuration\n"
    "  --node NAME        which [node NAME] section of it is this machine's\n"
    "  --json             print JSON\n";

struct restoration {
    const char *path;
    struct node_choice choice;
    bool as_json;
    struct config config;
    struct newcomer newcomer;
};

static bool configure(struct restoration *restoration, char **arguments,
                      const struct node_config **node_out, struct status *status)
{
    restoration->path = arguments[0];
    if (arguments[0] == NULL || arguments[0][0] == '-') {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "a file's name must follow `restore`; see --help");
    }
    const struct command_option table[] = {
        {"--data", .value = &restoration->choice.data},
        {"--config", .value = &restoration->choice.config},
        {"--node", .value = &restoration->choice.node},
        {"--json", .flag = &restoration->as_json},
    };
    return subcommand_parse(&arguments[1], table, COUNT_OF(table), status) &&
           subcommand_choose_node(&restoration->choice, &restoration->config, node_out, status);
}

static void conclude(const struct restoration *restoration, const struct backup_summary *summary)
{
    time_t seconds = summary->time / SECOND;
    struct tm fields;
    char news[80];
    strftime(news, sizeof news, "has the data of %F %T UTC", gmtime_r(&seconds, &fields));
    newcomer_conclude(restoration->newcomer.config, restoration->choice.config,
                      restoration->as_json, news);
}

/* The deployment's id is the same for all nodes that restore this backup with this configuration.
 * Any other node, such as one of the old deployment, is a stranger to them. */
static bool restore(struct restoration *restoration, struct status *status)
{
    struct newcomer *newcomer = &restoration->newcomer;
    struct backup_summary summary;
    if (!backup_file_read(restoration->path, newcomer_take_chunk, newcomer, &summary, status)) {
        return false;
    }
    struct topology *topology = &newcomer->topology;
    topology_found(topology, &restoration->config);
    topology->deployment_id =
        XXH3_64bits_withSeed(summary.checksum, sizeof summary.checksum, topology->deployment_id);
    if (!newcomer_finish(newcomer, status)) {
        return false;
    }
    conclude(restoration, &summary);
    return true;
}

static enum exit_code run_restore(char **arguments)
{
    struct restoration restoration = {0};
    const struct node_config *node = NULL;
    struct status status;
    bool restored = configure(&restoration, arguments, &node, &status) &&
                    newcomer_open(&restoration.newcomer, node, &status) &&
                    restore(&restoration, &status);
    newcomer_close(&restoration.newcomer);
    config_free(&restoration.config);
    return restored ? EXIT_CODE_OK : subcommand_fail(&status);
}

const struct subcommand RESTORE_SUBCOMMAND = {
    "restore",
    "found a new deployment from a backup",
    HELP,
    run_restore,
};
