#include "tests/simulation/world.h"

#include <stdarg.h>

#include "tests/simulation/reads.h"

/* The sum of the timeouts of the longest chain of steps, and more. */
#define LONGEST_CALL (5 * MINUTE)

/* Puts the simulated wall clock among the years that stamps cover. */
#define WALL_OFFSET (700 * DAY)

void world_init(struct world *world, uint64_t seed, FILE *trace, struct summary *summary)
{
    *world = (struct world){.seed = seed, .summary = summary};
    simulator_init(&world->simulator, seed);
    world->simulator.world.logger.stream = trace;
    world->random = &world->simulator.world.random;
    world->network = simulated_network_create(&world->simulator);
    TAILQ_INIT(&world->calls);
}

void world_free(struct world *world)
{
    for (size_t index = 0; index < world->host_count; index++) {
        host_scrap(world->hosts[index]);
        simulated_disk_destroy(world->hosts[index]->disk);
    }
    simulator_free(&world->simulator);
    simulated_network_destroy(world->network);
    oracle_free(&world->oracle);
    arena_free(&world->arena);
}

static void print_line(struct world *world, FILE *stream, const char *format, va_list arguments)
{
    fprintf(stream, "%.6f s: ", (double)world->simulator.now / SECOND);
    vfprintf(stream, format, arguments);
    fputc('\n', stream);
    fflush(stream);
}

static void trace_host(struct world *world, const struct host *host)
{
    if (host->node == NULL) {
        world_trace(world, "%s of cluster %u is down", host->name, host->cluster_id);
        return;
    }
    const struct consensus_state *state = consensus_state(host->node->consensus);
    world_trace(world,
                "%s of cluster %u: leader %u, term %" PRIu64 ", last %" PRIu64
                ", committed %" PRIu64 ", applied %" PRIu64 ", %zu members, topology %" PRIu64
                ", %zu accounts, home %u",
                host->name, host->cluster_id, state->leader_id, state->term, state->last_index,
                state->commit_index, state->applied_index, state->member_count,
                host->node->topology->version, host->node->machine.ledger.count,
                host->node->machine.home_id);
}

void world_fail(struct world *world, const char *format, ...)
{
    for (size_t index = 0; index < world->host_count; index++) {
        trace_host(world, world->hosts[index]);
    }
    fprintf(stderr, "seed %" PRIu64 ", at ", world->seed);
    va_list arguments;
    va_start(arguments, format);
    print_line(world, stderr, format, arguments);
    va_end(arguments);
    abort();
}

void world_trace(struct world *world, const char *format, ...)
{
    if (world->simulator.world.logger.stream == NULL) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    print_line(world, world->simulator.world.logger.stream, format, arguments);
    va_end(arguments);
}

int64_t draw_duration(struct world *world, int64_t limit)
{
    return (int64_t)draw(world, 1 + ((size_t)limit >> draw(world, 5)));
}

struct host *draw_host(struct world *world)
{
    struct host *running[WORLD_MAX_HOSTS];
    size_t count = 0;
    for (size_t index = 0; index < world->host_count; index++) {
        if (host_is_up(world->hosts[index])) {
            running[count++] = world->hosts[index];
        }
    }
    return count == 0 ? NULL : running[draw(world, count)];
}

static void end_call(struct request *request, const struct status *failure, struct bytes result)
{
    struct call *call = CONTAINER_OF(request, struct call, request);
    timer_stop(&call->patience);
    TAILQ_REMOVE(&call->world->calls, call, link);
    call->finish(call, failure, result);
}

static void cancel_call(void *context)
{
    static const struct status cancelled = {STATUS_UNKNOWN, "cancelled"};
    struct call *call = context;
    VERIFY(call->world, call->world->simulator.now - call->began_at < LONGEST_CALL,
           "a call to %s never finishes", call->host->name);
    request_cancel(&call->request);
    end_call(&call->request, &cancelled, BYTES_EMPTY);
}

struct request *call_begin(struct call *call, struct host *host,
                           void (*finish)(struct call *, const struct status *, struct bytes))
{
    struct world *world = host->world;
    *call = (struct call){
        .world = world,
        .host = host,
        .finish = finish,
        .request.done = end_call,
        .began_at = world->simulator.now,
    };
    timer_init(&call->patience, &world->simulator.world, cancel_call, call);
    call_limit(call, LONGEST_CALL);
    TAILQ_INSERT_TAIL(&world->calls, call, link);
    return &call->request;
}

void call_limit(struct call *call, int64_t delay)
{
    timer_start(&call->patience, delay);
}

static void halted(struct simulated_runtime *runtime)
{
    struct host *host = CONTAINER_OF(runtime, struct host, runtime);
    struct world *world = host->world;
    VERIFY(world, host->sabotaged || host->dismissed, "%s halted for no good reason", host->name);
    world_count(world, FEAT_HALT);
    host_crash(host, one_in(world, 2), draw_duration(world, SECOND));
}

static void restart(void *context)
{
    host_start(context);
}

struct host *host_create(struct world *world, const struct topology *configured, uint32_t id)
{
    const struct topology_node *member = topology_find_node(configured, id);
    struct host *host = ARENA_NEW(&world->arena, struct host);
    host->world = world;
    host->id = id;
    host->cluster_id = member->cluster_id;
    host->name = member->config->name;
    host->configured = *configured;
    host->runtime.halted = halted;
    host->runtime.wall_offset = WALL_OFFSET + draw_duration(world, world->settings.clock_skew);
    host->disk = simulated_disk_create(host->name, random_next(world->random));
    timer_init(&host->restart, &world->simulator.world, restart, host);
    VERIFY(world, world->host_count < WORLD_MAX_HOSTS, "too many hosts");
    world->hosts[world->host_count++] = host;
    return host;
}

static bool open_node(struct host *host, struct status *status)
{
    struct world *world = host->world;
    simulated_runtime_start(&host->runtime, &world->simulator, host->name);
    struct node_options options = {
        .runtime = &host->runtime.runtime,
        .disk = &host->disk->disk,
        .network = simulated_network_attach(world->network, host->id),
        .topology = &host->configured,
        .node_id = host->id,
        .write_buffer_size = world->settings.write_buffer_size,
        .kept_log_size = world->settings.kept_log_size,
    };
    return node_open(&options, &host->node, status);
}

void host_start(struct host *host)
{
    struct world *world = host->world;
    if (host->node != NULL || host->scrapped) {
        return;
    }
    timer_stop(&host->restart);
    world_trace(world, "starting %s", host->name);
    struct status failure;
    if (open_node(host, &failure)) {
        reads_serve(host);
        return;
    }
    world_trace(world, "%s does not start: %s", host->name, failure.message);
    bool excused = host->sabotaged || failure.code == STATUS_RESOURCE_EXHAUSTED;
    VERIFY(world, excused || host->dismissed, "%s does not start: %s", host->name, failure.message);
    host->scrapped = !excused;
    host_crash(host, one_in(world, 2), SECOND / 4);
}

static void close_node(struct host *host)
{
    struct node *node = host->node;
    host->node = NULL;
    struct call *call;
    struct call *next;
    TAILQ_FOREACH_SAFE (call, &host->world->calls, link, next) {
        if (call->host == host) {
            cancel_call(call);
        }
    }
    if (node != NULL) {
        node_close(node);
    }
}

void host_crash(struct host *host, bool loses_power, int64_t restart_delay)
{
    struct world *world = host->world;
    world_trace(world, "%s %s", host->name, loses_power ? "loses power" : "is killed");
    simulated_runtime_crash(&host->runtime);
    simulated_network_detach(world->network, host->id, !loses_power);
    if (loses_power) {
        simulated_disk_crash(host->disk);
    } else {
        simulated_disk_stop(host->disk);
    }
    close_node(host);
    simulated_disk_start(host->disk);
    host->sabotaged = false;
    timer_start(&host->restart, restart_delay);
}

void host_scrap(struct host *host)
{
    host_crash(host, false, 0);
    timer_stop(&host->restart);
    host->scrapped = true;
}

void host_wipe(struct host *host)
{
    simulated_disk_destroy(host->disk);
    host->disk = simulated_disk_create(host->name, random_next(host->world->random));
}

uint64_t host_applied_index(const struct host *host)
{
    return consensus_state(host->node->consensus)->applied_index;
}
