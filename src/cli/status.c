/* status.c: `rowboat status` shows the state of a deployment. */
#include "cli/dialogue.h"
#include "cli/remote.h"
#include "cli/status_table.h"

static const char HELP[] =
    "Usage: rowboat status [OPTION...]\n"
    "\n"
    "Shows every node's role, term and applied position, and how far each cluster's changes\n"
    "have yet to go to reach the others. Any one node can answer for all.\n"
    "\n" REMOTE_HELP "\n"
    "Exits with 0 if all is well, 3 if a node is unreachable or a cluster has no leader, and 1\n"
    "if no node answered.\n";

static enum exit_code report(struct remote *remote)
{
    json_t *page = NULL;
    struct status status;
    if (!remote_get_status(remote, &page, &status)) {
        return subcommand_fail(&status);
    }
    if (remote->as_json) {
        dialogue_print_json(json_incref(page));
    } else {
        status_table_print(page, stdout);
    }
    bool healthy = status_table_is_healthy(page);
    json_decref(page);
    return healthy ? EXIT_CODE_OK : EXIT_CODE_DEGRADED;
}

static enum exit_code run_status(char **arguments)
{
    struct remote remote = {0};
    struct status status;
    enum exit_code code = remote_configure(&remote, arguments, NULL, 0, &status)
                              ? report(&remote)
                              : subcommand_fail(&status);
    remote_close(&remote);
    return code;
}

const struct subcommand STATUS_SUBCOMMAND = {
    "status",
    "show the state of every node and cluster",
    HELP,
    run_status,
};
