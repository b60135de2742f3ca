#include "tests/simulation/workload.h"

#include "node/routing.h"
#include "tests/simulation/drops.h"
#include "tests/simulation/edits.h"
#include "tests/simulation/reads.h"
#include "tests/simulation/tokens.h"
#include "tests/simulation/writes.h"

struct bytes workload_table_name(size_t index)
{
    return bytes_of_string(index == OWNED_TABLE ? "owned" : "shared");
}

struct bytes workload_key(size_t index)
{
    static const char *const keys[MAX_KEY_COUNT] = {"a",  "aa", "ab", "b",  "ba", "bb",
                                                    "bc", "c",  "ca", "cb", "cc", "d"};
    return bytes_of_string(keys[index]);
}

const struct table *draw_table(struct host *host)
{
    size_t index = one_in(host->world, 5) ? OWNED_TABLE : 0;
    return catalog_find_table(node_catalog(host->node), workload_table_name(index));
}

struct route draw_single_route(struct host *host)
{
    const struct topology *topology = node_topology(host->node);
    uint32_t any_id = topology->clusters[draw(host->world, topology->cluster_count)].id;
    return route_to(one_in(host->world, 2) ? host->cluster_id : any_id);
}

struct route draw_route(struct host *host)
{
    return one_in(host->world, 2) ? route_to_any(host->node) : draw_single_route(host);
}

void workload_maybe_cancel(struct call *call)
{
    if (one_in(call->world, 16)) {
        call_limit(call, draw_duration(call->world, 30 * MILLISECOND));
    }
}

static void make_call(struct host *host)
{
    static const struct {
        size_t percent;
        void (*begin)(struct host *host, const struct table *table);
    } kinds[] = {
        {38, write_rows},    {7, write_conditionally}, {12, write_increment}, {4, write_again},
        {22, read_current},  {6, read_as_is},          {3, token_generate},   {5, token_check},
        {1, drop_some_rows}, {2, edit_table},
    };
    const struct table *table = draw_table(host);
    if (table == NULL) {
        edit_create_tables(host);
        return;
    }
    size_t kind = 0;
    for (size_t roll = draw(host->world, 100); roll >= kinds[kind].percent; kind++) {
        roll -= kinds[kind].percent;
    }
    kinds[kind].begin(host, table);
}

/* Calls come in bursts, so that they share batches and race each other. */
static void act(void *context)
{
    struct world *world = context;
    int64_t pause = one_in(world, 3) ? 4 * world->settings.call_interval : 2 * MILLISECOND;
    timer_start(&world->workload->timer, (int64_t)draw(world, (size_t)pause));
    struct host *host = draw_host(world);
    for (size_t count = one_in(world, 8) ? 3 : 1; host != NULL && count > 0; count--) {
        make_call(host);
    }
}

void workload_create(struct world *world)
{
    world->workload = ARENA_NEW(&world->arena, struct workload);
    timer_init(&world->workload->timer, &world->simulator.world, act, world);
}

void workload_start(struct world *world)
{
    timer_start(&world->workload->timer, 0);
}

void workload_stop(struct world *world)
{
    timer_stop(&world->workload->timer);
}
