#include "bench/transport.h"

static void *open_client(struct event_loop *loop, const char *address)
{
    return grpc_client_open(loop, address);
}

static void close_client(void *client)
{
    grpc_client_close(client);
}

static bool is_broken(const void *client)
{
    return grpc_client_is_broken(client);
}

static void start(void *client, const struct grpc_client_request *request,
                  const struct grpc_client_observer *observer, void *context)
{
    grpc_client_start(client, request, observer, context);
}

const struct transport GRPC_TRANSPORT = {true, open_client, close_client, is_broken, start};
