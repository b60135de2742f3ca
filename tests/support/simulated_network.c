#include "tests/support/simulated_network.h"

#include "base/assert.h"
#include "base/memory.h"

#define DEFAULT_MIN_DELAY (MILLISECOND / 10)
#define DEFAULT_MAX_DELAY MILLISECOND
#define MAX_STRAGGLER_DELAY (2 * SECOND)

struct endpoint {
    struct network network;
    struct fabric *fabric;
    uint32_t node_id;
    bool attached;
    bool isolated;
    TAILQ_HEAD(, route) routes; /* From this node. */
    TAILQ_ENTRY(endpoint) link;
};

struct route {
    struct endpoint *from;
    struct endpoint *to;
    bool has_address;
    bool cut;
    int64_t last_arrival[CHANNEL_COUNT];
    TAILQ_ENTRY(route) link;
};

/* Endpoints and routes are made when first named, and last as long as this. */
struct fabric {
    struct simulated_network settings;
    struct simulator *simulator;
    TAILQ_HEAD(, endpoint) endpoints;
};

static struct fabric *fabric_of(struct simulated_network *network)
{
    return CONTAINER_OF(network, struct fabric, settings);
}

static struct endpoint *endpoint_for(struct fabric *fabric, uint32_t node_id)
{
    struct endpoint *endpoint;
    TAILQ_FOREACH (endpoint, &fabric->endpoints, link) {
        if (endpoint->node_id == node_id) {
            return endpoint;
        }
    }
    endpoint = NEW(struct endpoint);
    endpoint->fabric = fabric;
    endpoint->node_id = node_id;
    TAILQ_INIT(&endpoint->routes);
    TAILQ_INSERT_TAIL(&fabric->endpoints, endpoint, link);
    return endpoint;
}

static struct route *route_for(struct endpoint *from, uint32_t to_id)
{
    struct route *route;
    TAILQ_FOREACH (route, &from->routes, link) {
        if (route->to->node_id == to_id) {
            return route;
        }
    }
    route = NEW(struct route);
    route->from = from;
    route->to = endpoint_for(from->fabric, to_id);
    TAILQ_INSERT_TAIL(&from->routes, route, link);
    return route;
}

static bool is_open(const struct route *route)
{
    return !route->cut && !route->from->isolated && !route->to->isolated && route->to->attached;
}

static bool happens(struct fabric *fabric, unsigned percent)
{
    return random_below(&fabric->simulator->world.random, 100) < percent;
}

static int64_t draw_delay(struct route *route, enum channel channel)
{
    struct fabric *fabric = route->from->fabric;
    const struct simulated_network *settings = &fabric->settings;
    struct random *random = &fabric->simulator->world.random;
    if (happens(fabric, settings->straggler_percent)) {
        return (int64_t)random_below(random, MAX_STRAGGLER_DELAY);
    }
    int64_t spread = settings->max_delay - settings->min_delay;
    int64_t delay = settings->min_delay + (int64_t)random_below(random, spread + 1);
    if (!settings->reorders) {
        delay = MAX(delay, route->last_arrival[channel] - fabric->simulator->now);
        route->last_arrival[channel] = fabric->simulator->now + delay;
    }
    return delay;
}

static void arrive(void *context, struct bytes message)
{
    struct route *route = context;
    struct network *receiver = &route->to->network;
    if (is_open(route) && receiver->receive != NULL) {
        receiver->receive(receiver->context, route->from->node_id, message);
    }
}

static void report_disconnection(void *context, struct bytes unused)
{
    (void)unused;
    struct route *route = context;
    struct network *receiver = &route->to->network;
    if (is_open(route) && receiver->disconnected != NULL) {
        receiver->disconnected(receiver->context, route->from->node_id);
    }
}

static void set_address(struct network *network, uint32_t node_id, const char *address)
{
    struct endpoint *endpoint = CONTAINER_OF(network, struct endpoint, network);
    route_for(endpoint, node_id)->has_address = address != NULL;
}

static bool send_message(struct network *network, uint32_t node_id, enum channel channel,
                         const struct bytes *parts, size_t part_count)
{
    struct endpoint *endpoint = CONTAINER_OF(network, struct endpoint, network);
    struct fabric *fabric = endpoint->fabric;
    struct route *route = route_for(endpoint, node_id);
    if (!endpoint->attached || !route->has_address) {
        return false;
    }
    ASSERT(bytes_total_size(parts, part_count) <= channel_max_message_size(channel));
    if (!is_open(route) || happens(fabric, fabric->settings.loss_percent)) {
        return true;
    }
    for (int copies = 1 + happens(fabric, fabric->settings.repeat_percent); copies > 0; copies--) {
        simulator_schedule(fabric->simulator, draw_delay(route, channel), arrive, route, parts,
                           part_count);
    }
    return true;
}

struct simulated_network *simulated_network_create(struct simulator *simulator)
{
    struct fabric *fabric = NEW(struct fabric);
    fabric->settings.min_delay = DEFAULT_MIN_DELAY;
    fabric->settings.max_delay = DEFAULT_MAX_DELAY;
    fabric->simulator = simulator;
    TAILQ_INIT(&fabric->endpoints);
    return &fabric->settings;
}

void simulated_network_destroy(struct simulated_network *network)
{
    struct fabric *fabric = fabric_of(network);
    struct endpoint *endpoint;
    struct endpoint *next_endpoint;
    TAILQ_FOREACH_SAFE (endpoint, &fabric->endpoints, link, next_endpoint) {
        struct route *route;
        struct route *next_route;
        TAILQ_FOREACH_SAFE (route, &endpoint->routes, link, next_route) {
            free(route);
        }
        free(endpoint);
    }
    free(fabric);
}

struct network *simulated_network_attach(struct simulated_network *network, uint32_t node_id)
{
    struct endpoint *endpoint = endpoint_for(fabric_of(network), node_id);
    ASSERT(!endpoint->attached);
    endpoint->attached = true;
    endpoint->network = (struct network){.set_address = set_address, .send = send_message};
    return &endpoint->network;
}

void simulated_network_detach(struct simulated_network *network, uint32_t node_id, bool is_noticed)
{
    struct fabric *fabric = fabric_of(network);
    struct endpoint *endpoint = endpoint_for(fabric, node_id);
    endpoint->attached = false;
    struct route *route;
    TAILQ_FOREACH (route, &endpoint->routes, link) {
        if (is_noticed && route->has_address) {
            simulator_schedule(fabric->simulator, draw_delay(route, CHANNEL_CONTROL),
                               report_disconnection, route, NULL, 0);
        }
        route->has_address = false;
    }
}

void simulated_network_cut(struct simulated_network *network, uint32_t from_id, uint32_t to_id,
                           bool is_cut)
{
    route_for(endpoint_for(fabric_of(network), from_id), to_id)->cut = is_cut;
}

void simulated_network_isolate(struct simulated_network *network, uint32_t node_id,
                               bool is_isolated)
{
    endpoint_for(fabric_of(network), node_id)->isolated = is_isolated;
}

void simulated_network_heal(struct simulated_network *network)
{
    struct endpoint *endpoint;
    TAILQ_FOREACH (endpoint, &fabric_of(network)->endpoints, link) {
        endpoint->isolated = false;
        struct route *route;
        TAILQ_FOREACH (route, &endpoint->routes, link) {
            route->cut = false;
        }
    }
}
