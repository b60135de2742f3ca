/* dev_directory.h: the files that `rowboat dev` keeps beside its nodes' data. */
#ifndef ROWBOAT_CLI_DEV_DIRECTORY_H
#define ROWBOAT_CLI_DEV_DIRECTORY_H

#include <sys/types.h>

#include "base/config.h"
#include "base/disk.h"
#include "cli/loopback_config.h"

struct dev_directory {
    struct disk *disk; /* Its lock keeps a second `dev` out. */
    char *config_path;
    struct config config;
};

/* Fills a zeroed directory, which must be closed even after a failure. A zero in `wanted` stands
 * for what the last run had, or else the default. Fails with INVALID_ARGUMENT if the shape is
 * impossible or is not that of the data. */
bool dev_directory_open(struct dev_directory *directory, const char *path,
                        struct loopback_shape wanted, struct status *status);

/* Removes nodes.json, whose processes are gone by then. */
void dev_directory_close(struct dev_directory *directory);

/* Writes nodes.json. `pids` is in the configuration's order. */
bool dev_directory_publish(struct dev_directory *directory, const pid_t *pids,
                           struct status *status);

#endif
