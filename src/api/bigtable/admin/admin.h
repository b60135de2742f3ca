/* admin.h: Bigtable's table and instance admin services, and their long-running operations. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_ADMIN_H
#define ROWBOAT_API_BIGTABLE_ADMIN_ADMIN_H

#include "api/bigtable/call.h"

/* Adds the methods to the server, which borrows `service` for its life. */
void bigtable_admin_register(struct service *service, struct grpc_server *server);

#endif
