/* backup.c: `rowboat backup` copies a running deployment's data into a file. */
#include <unistd.h>

#include "api/auth/encoding.h"
#include "cli/action.h"
#include "cli/backup_file.h"
#include "cli/dialogue.h"

static const char HELP[] =
    "Usage: rowboat backup FILE [--local] [OPTION...]\n"
    "\n"
    "Copies all tables and app profiles from a running node into a new FILE, with a checksum. The\n"
    "copy is consistent, and has every write that was acknowledged before the command began.\n"
    "\n"
    "  --local            do not wait for other clusters' writes, as when one of them is "
    "down\n" REMOTE_HELP;

/* Also notes the time, by which the restored deployment is known to have all writes. */
static bool gather_writes(struct order *order, struct backup_summary *summary,
                          struct status *status)
{
    struct description description = {0};
    bool described = remote_describe(&order->remote, &description, status);
    bool waits = !order->flag && description.topology.cluster_count > 1;
    summary->time = description.time;
    description_free(&description);
    struct bytes ignored;
    if (described && waits && !remote_call(&order->remote, ADMIN_GATHER, NULL, &ignored, status)) {
        status_add_context(status, "without --local, a backup needs every cluster");
        return false;
    }
    return described;
}

static bool back_up(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    const char *path = order->operands[0];
    if (access(path, F_OK) == 0) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "%s already exists", path);
    }
    struct backup_summary summary;
    if (!remote_connect(remote, NULL, NULL, status) || !gather_writes(order, &summary, status) ||
        !backup_file_write(path, remote, &summary, status)) {
        return false;
    }
    const char *checksum =
        hex_format(bytes_of(summary.checksum, sizeof summary.checksum), &order->arena);
    dialogue_conclude(
        remote->as_json,
        json_pack("{s:I, s:I, s:s}", "time_micros", (json_int_t)summary.time, "database_bytes",
                  (json_int_t)summary.database_size, "checksum", checksum),
        "Wrote %s: %.1f MiB, checksum %s.", path, (double)summary.database_size / MIB, checksum);
    return true;
}

static enum exit_code run_backup(char **arguments)
{
    static const struct action BACKUP = {"backup", "a file's name", 1, .flag = "--local",
                                         .run = back_up};
    return action_run(&BACKUP, arguments);
}

const struct subcommand BACKUP_SUBCOMMAND = {
    "backup",
    "copy a running deployment's data into a file",
    HELP,
    run_backup,
};
