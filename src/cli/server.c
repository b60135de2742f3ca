#include "cli/server.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/bigtable/api.h"
#include "api/console/console.h"
#include "api/tablestore/api.h"
#include "cli/newcomer.h"
#include "cli/security.h"
#include "net/peer_transport.h"
#include "node/identity.h"

#define STOP_PATIENCE (5 * SECOND)

struct server {
    const struct node_config *self;
    struct topology topology;
    int signal_descriptor;
    uv_poll_t signal_poll;

    /* In the order of opening. Each is NULL until it is open. */
    struct event_loop *loop;
    struct security security;
    struct disk *disk;
    struct grpc_server *grpc;
    struct http_server *http;
    struct peer_transport *transport;
    struct node *node;
    struct bigtable_api *bigtable;
    struct tablestore_api *tablestore;
    struct console console;

    /* While stopping. */
    int awaited_steps;
    struct request hand_over;
    struct timer patience;
};

static const struct logger *logger_of(const struct server *server)
{
    return &event_loop_runtime(server->loop)->logger;
}

static void finish_step(void *context)
{
    struct server *server = context;
    if (--server->awaited_steps == 0) {
        event_loop_stop(server->loop);
    }
}

static void finish_hand_over(struct request *request, const struct status *failure,
                             struct bytes result)
{
    /* After a failure the others hold an election, as they would after a crash. */
    (void)failure;
    (void)result;
    finish_step(CONTAINER_OF(request, struct server, hand_over));
}

static void lose_patience(void *context)
{
    struct server *server = context;
    LOG_WARNING(logger_of(server), "stopping without waiting longer for work under way");
    event_loop_stop(server->loop);
}

static void begin_stopping(uv_poll_t *poll, int error, int events)
{
    (void)error;
    (void)events;
    struct server *server = CONTAINER_OF(poll, struct server, signal_poll);
    uv_poll_stop(poll);
    LOG_INFO(logger_of(server), "stopping");
    timer_start(&server->patience, STOP_PATIENCE);
    server->awaited_steps = 3;
    server->hand_over.done = finish_hand_over;
    node_hand_over(server->node, &server->hand_over);
    grpc_server_drain(server->grpc, finish_step, server);
    http_server_drain(server->http, finish_step, server);
}

/* Signals are blocked first, so that the loop's threads inherit that. */
static bool open_loop(struct server *server, struct status *status)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    server->signal_descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    if (server->signal_descriptor < 0) {
        return FAIL(status, STATUS_INTERNAL, "cannot watch for signals: %m");
    }
    server->loop = event_loop_create((struct logger){stderr, server->self->name});
    event_loop_be_vigilant(server->loop);
    timer_init(&server->patience, event_loop_runtime(server->loop), lose_patience, server);
    uv_poll_init(event_loop_uv(server->loop), &server->signal_poll, server->signal_descriptor);
    uv_poll_start(&server->signal_poll, UV_READABLE, begin_stopping);
    return true;
}

static uint32_t own_id(const struct server *server)
{
    return topology_find_node_by_name(&server->topology, server->self->name)->id;
}

/* A used data directory knows its ids, whatever the configuration has come to list. */
static bool identify(struct server *server, struct peer_transport_options *peer_options,
                     struct status *status)
{
    struct identity identity;
    bool known = identity_open(&identity, server->disk, &server->topology, own_id(server), status);
    peer_options->deployment_id = identity.topology.deployment_id;
    peer_options->node_id = identity.node_id;
    identity_free(&identity);
    return known;
}

static const char *name_of_peer(void *context, uint32_t node_id)
{
    const struct server *server = context;
    const struct topology *topology = node_topology(server->node);
    const struct topology_node *peer = topology_find_node(topology, node_id);
    for (size_t index = 0; peer == NULL && index < topology->departed_count; index++) {
        peer = topology->departed[index].id == node_id ? &topology->departed[index] : NULL;
    }
    return peer == NULL ? NULL : peer->config->name;
}

/* Before the node, so that a wrong address founds nothing. No request comes until the loop runs. */
static bool open_ports(struct server *server, struct status *status)
{
    struct tls *tls = server->security.tls;
    struct peer_transport_options peer_options = {
        .listen_address = server->self->peer,
        .tls = tls,
        .name_of = name_of_peer,
        .context = server,
    };
    return identify(server, &peer_options, status) &&
           grpc_server_open(server->loop, server->self->grpc, tls, &GRPC_DEFAULT_LIMITS,
                            &server->grpc, status) &&
           http_server_open(server->loop, server->self->http, tls, console_handle, &server->console,
                            &server->http, status) &&
           peer_transport_open(server->loop, &peer_options, &server->transport, status);
}

static bool open_node(struct server *server, struct status *status)
{
    struct node_options options = {
        .runtime = event_loop_runtime(server->loop),
        .disk = server->disk,
        .network = peer_transport_network(server->transport),
        .topology = &server->topology,
        .node_id = own_id(server),
    };
    if (!node_open(&options, &server->node, status)) {
        return false;
    }
    struct credentials *credentials = server->security.credentials;
    server->bigtable = bigtable_api_open(server->node, credentials, server->grpc);
    server->tablestore = tablestore_api_open(server->node, credentials);
    server->console = (struct console){
        .node = server->node,
        .credentials = credentials,
        .address = server->self->http,
        .post_handler = tablestore_api_handle,
        .post_context = server->tablestore,
    };
    return true;
}

/* Requests go first, then what they call, and last what the node itself uses. */
static void close_parts(struct server *server)
{
    if (server->http != NULL) {
        http_server_close(server->http);
    }
    if (server->grpc != NULL) {
        grpc_server_close(server->grpc);
    }
    if (server->node != NULL) {
        request_cancel(&server->hand_over);
        tablestore_api_close(server->tablestore);
        bigtable_api_close(server->bigtable);
        node_close(server->node);
    }
    if (server->transport != NULL) {
        peer_transport_close(server->transport);
    }
    if (server->disk != NULL) {
        disk_close_directory(server->disk);
    }
    security_close(&server->security);
}

static void close_loop(struct server *server)
{
    timer_stop(&server->patience);
    uv_close((uv_handle_t *)&server->signal_poll, NULL);
    event_loop_destroy(server->loop);
    close(server->signal_descriptor);
}

/* Every file is private to its owner, and the usual 1,024 descriptors are too few. */
static void prepare_process(void)
{
    umask(S_IRWXG | S_IRWXO);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
}

bool server_run(const struct config *config, const struct node_config *self, struct status *status)
{
    struct server server = {.self = self};
    topology_found(&server.topology, config);
    prepare_process();
    if (!open_loop(&server, status)) {
        return false;
    }
    bool opened = security_open(&server.security, config, self->name,
                                event_loop_runtime(server.loop), status) &&
                  disk_open_directory(self->data, &server.disk, status) &&
                  newcomer_check_finished(server.disk, status) && open_ports(&server, status) &&
                  open_node(&server, status);
    if (opened) {
        LOG_INFO(logger_of(&server), "serving %s: gRPC on %s, HTTP on %s, data in %s",
                 self->cluster, self->grpc, self->http, self->data);
        event_loop_run(server.loop);
    } else {
        status_add_context(status, "cannot start %s", self->name);
    }
    event_loop_stop_lanes(server.loop);
    close_parts(&server);
    close_loop(&server);
    return opened;
}
