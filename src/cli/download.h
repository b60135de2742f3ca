/* download.h: fetches a consistent copy of a running node's database, in bounded memory. */
#ifndef ROWBOAT_CLI_DOWNLOAD_H
#define ROWBOAT_CLI_DOWNLOAD_H

#include "cli/remote.h"

/* Takes the next piece of a database file of `total_size` bytes. */
typedef bool database_sink(void *context, uint64_t total_size, struct bytes chunk,
                           struct status *status);

/* The copy has every write that the node's cluster acknowledged before this call. */
bool download_database(struct remote *remote, database_sink *sink, void *context,
                       struct status *status);

#endif
