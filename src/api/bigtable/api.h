/* api.h: Bigtable's data and admin services. */
#ifndef ROWBOAT_API_BIGTABLE_API_H
#define ROWBOAT_API_BIGTABLE_API_H

#include "api/auth/credentials.h"
#include "net/grpc.h"
#include "node/node.h"

struct bigtable_api;

/* Adds the services' methods to the server. Close the server first, then the API, then the node. */
struct bigtable_api *bigtable_api_open(struct node *node, struct credentials *credentials,
                                       struct grpc_server *server);
void bigtable_api_close(struct bigtable_api *api);

#endif
