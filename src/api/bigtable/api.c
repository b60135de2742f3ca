/* api.c: puts the services on one server. */
#include "api/bigtable/api.h"

#include "api/bigtable/admin/admin.h"
#include "api/bigtable/data/data.h"
#include "api/bigtable/health.h"

struct bigtable_api {
    struct service service;
};

struct bigtable_api *bigtable_api_open(struct node *node, struct credentials *credentials,
                                       struct grpc_server *server)
{
    struct bigtable_api *api = NEW(struct bigtable_api);
    api->service.node = node;
    api->service.credentials = credentials;
    grpc_server_set_gate(server, call_admit);
    bigtable_data_register(&api->service, server);
    bigtable_admin_register(&api->service, server);
    health_register(&api->service, server);
    return api;
}

void bigtable_api_close(struct bigtable_api *api)
{
    free(api);
}
