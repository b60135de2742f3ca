/* health.h: gRPC's standard health service. A node is serving while its cluster has a leader. */
#ifndef ROWBOAT_API_BIGTABLE_HEALTH_H
#define ROWBOAT_API_BIGTABLE_HEALTH_H

#include "api/bigtable/call.h"

/* Adds the methods to the server, which borrows `service` for its life. */
void health_register(struct service *service, struct grpc_server *server);

#endif
