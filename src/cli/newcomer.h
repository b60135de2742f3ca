/* newcomer.h: the data directory of a node that joins a deployment, or starts from a backup.
 *
 * A marker is the first file to come and the last step is to remove it. No node starts beside the
 * marker, so what lies there is only a copy, which the next try may discard. */
#ifndef ROWBOAT_CLI_NEWCOMER_H
#define ROWBOAT_CLI_NEWCOMER_H

#include "cli/remote.h"
#include "node/identity.h"

/* Starts zeroed. */
struct newcomer {
    const struct node_config *config;
    struct disk *disk;
    bool is_unfinished;
    struct disk_file *database; /* While it is being written. */
    uint64_t database_size;
    struct arena arena;
    struct topology topology; /* Must list the node by the time of newcomer_finish(). */
};

/* For a node that is about to start. Fails if the work on its directory was interrupted. */
bool newcomer_check_finished(struct disk *disk, struct status *status);

/* Creates and locks the directory, and clears away an interrupted try. Fails with ALREADY_EXISTS if
 * it holds anything else. */
bool newcomer_open(struct newcomer *newcomer, const struct node_config *config,
                   struct status *status);

/* Leaves the directory empty, unless the work was finished. */
void newcomer_close(struct newcomer *newcomer);

/* Makes ADMIN_ADD_MEMBER or ADMIN_ADD_CLUSTER, and keeps the topology. */
bool newcomer_enrol(struct newcomer *newcomer, struct remote *remote, enum admin_call call,
                    struct status *status);

/* A sink for the database: see download.h. The context is the newcomer. */
bool newcomer_take_chunk(void *context, uint64_t total_size, struct bytes chunk,
                         struct status *status);

/* The node starts from the database if it was given one, and otherwise empty. */
bool newcomer_finish(struct newcomer *newcomer, struct status *status);

/* Says what became of the node, and how to start it. `config_path` is NULL for a bare `serve`. */
void newcomer_conclude(const struct node_config *node, const char *config_path, bool as_json,
                       const char *news);

#endif
