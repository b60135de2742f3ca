/* data.h: Bigtable's data service. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_DATA_H
#define ROWBOAT_API_BIGTABLE_DATA_DATA_H

#include "api/bigtable/call.h"

/* Adds the methods to the server, which borrows `service` for its life, and has the node answer
 * reads from other clusters. */
void bigtable_data_register(struct service *service, struct grpc_server *server);

#endif
