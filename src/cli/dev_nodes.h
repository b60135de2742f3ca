/* dev_nodes.h: the `rowboat serve` processes that `rowboat dev` starts. */
#ifndef ROWBOAT_CLI_DEV_NODES_H
#define ROWBOAT_CLI_DEV_NODES_H

#include <signal.h>

#include "base/config.h"

struct dev_nodes {
    const struct config *config;
    sigset_t signals;      /* Blocked, and taken by dev_nodes_wait(). */
    pid_t pids[MAX_NODES]; /* 0 for a node that is down. */
    size_t running_count;
    bool stopping; /* A signal asked for it, or dev_nodes_stop() has begun. */
    bool stopped_badly;
};

/* Borrows the configuration. Call dev_nodes_stop() even after a failure. */
bool dev_nodes_start(struct dev_nodes *nodes, const struct config *config, const char *config_path,
                     struct status *status);

/* Waits for a node to end or a signal to ask for a stop, and updates the fields. False if neither
 * came in time. */
bool dev_nodes_wait(struct dev_nodes *nodes, int64_t timeout_micros);

/* Returns once every node is gone. False if one that was still running did not stop cleanly. */
bool dev_nodes_stop(struct dev_nodes *nodes);

#endif
