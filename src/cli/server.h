/* server.h: one node, with its real disk, clock and ports. */
#ifndef ROWBOAT_CLI_SERVER_H
#define ROWBOAT_CLI_SERVER_H

#include "base/config.h"

/* Serves as `self`, one of the config's nodes, until SIGINT or SIGTERM. Fails if it cannot start.
 * Call it before any thread exists. */
bool server_run(const struct config *config, const struct node_config *self, struct status *status);

#endif
