/* health.c: health is whether the node can catch up with its cluster, as a read must. */
#include "api/bigtable/health.h"

#include "health.pb-c.h"

#define WATCH_INTERVAL SECOND
#define MAX_REQUEST_SIZE (4 * KIB)

typedef Pb__HealthCheckResponse__ServingStatus serving_status;

struct probe {
    bool watches;
    serving_status reported;
    struct timer timer;
};

static bool asks_about_known_service(const struct call *call)
{
    static const char *const services[] = {
        "", /* The server as a whole. */
        "google.bigtable.v2.Bigtable",
        "google.bigtable.admin.v2.BigtableTableAdmin",
        "google.bigtable.admin.v2.BigtableInstanceAdmin",
        "google.longrunning.Operations",
    };
    const Pb__HealthCheckRequest *request = call->message;
    for (size_t index = 0; index < COUNT_OF(services); index++) {
        if (bytes_equal(bytes_of_field(request->service), bytes_of_string(services[index]))) {
            return true;
        }
    }
    return false;
}

static void send_if_changed(struct call *call, serving_status status)
{
    struct probe *probe = call->state;
    if (status != probe->reported) {
        Pb__HealthCheckResponse response = PB__HEALTH_CHECK_RESPONSE__INIT;
        response.status = status;
        call_send(call, &response.base);
        probe->reported = status;
    }
}

static void report(struct call *call, serving_status status)
{
    struct probe *probe = call->state;
    send_if_changed(call, status);
    if (probe->watches) {
        timer_start(&probe->timer, WATCH_INTERVAL);
    } else {
        call_finish(call);
    }
}

static void on_caught_up(struct call *call, struct bytes result)
{
    (void)result;
    report(call, PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING);
}

static void on_failure(struct call *call, const struct status *failure)
{
    (void)failure;
    report(call, PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__NOT_SERVING);
}

static void run_probe(void *context)
{
    struct call *call = context;
    node_catch_up(call->node, NULL, call_await_either(call, on_caught_up, on_failure));
}

static void stop_probe(struct call *call)
{
    struct probe *probe = call->state;
    timer_stop(&probe->timer);
}

static void create_probe(struct call *call, bool watches)
{
    struct probe *probe = ARENA_NEW(call->arena, struct probe);
    probe->watches = watches;
    timer_init(&probe->timer, node_runtime(call->node), run_probe, call);
    call->state = probe;
    call->cleanup = stop_probe;
}

static void handle_check(struct call *call)
{
    if (!asks_about_known_service(call)) {
        call->refreshed = true; /* The catalog has no say in this. */
        call_refuse(call, STATUS_NOT_FOUND, "Unknown service");
        return;
    }
    create_probe(call, false);
    run_probe(call);
}

/* The stream stays open until the client leaves, even for an unknown service. */
static void handle_watch(struct call *call)
{
    create_probe(call, true);
    if (asks_about_known_service(call)) {
        run_probe(call);
    } else {
        send_if_changed(call, PB__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVICE_UNKNOWN);
    }
}

static const struct method methods[] = {
    METHOD("/grpc.health.v1.Health/Check", MAX_REQUEST_SIZE, pb__health_check_request__descriptor,
           handle_check, NEED_ONLY(PUBLIC)),
    METHOD("/grpc.health.v1.Health/Watch", MAX_REQUEST_SIZE, pb__health_check_request__descriptor,
           handle_watch, NEED_ONLY(PUBLIC)),
};

void health_register(struct service *service, struct grpc_server *server)
{
    service_add_methods(service, server, methods, COUNT_OF(methods));
}
