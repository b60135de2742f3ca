#include "tests/simulation/drops.h"

/* No two have the same table and prefix, so those identify one in a log. */
struct drop {
    uint32_t table_id;
    struct bytes prefix;
    struct frontier covered;
    struct call call;
    bool refused;
    const struct known_change *erasure;
    SLIST_ENTRY(drop) link;
};

static struct drop *find_drop(struct world *world, uint32_t table_id, struct bytes prefix)
{
    struct drop *drop;
    SLIST_FOREACH (drop, &world->workload->drops, link) {
        if (drop->table_id == table_id && bytes_equal(drop->prefix, prefix)) {
            return drop;
        }
    }
    return NULL;
}

void drop_applied(struct world *world, struct moment moment, struct log_place place,
                  const struct effect *erasure)
{
    static const struct mutation delete_row = {.kind = MUTATION_DELETE_ROW};
    struct drop *drop = find_drop(world, erasure->id, erasure->key);
    VERIFY(world, drop != NULL && drop->erasure == NULL && !drop->refused,
           "rows were dropped unasked, twice, or after a refusal");
    if (!world->oracle.clusters[moment.cluster_id].forsaken) {
        oracle_verify_spread(world, &drop->covered, "rows are being dropped");
    }
    struct known_change change = {
        .table_id = drop->table_id,
        .key = drop->prefix,
        .covers_prefix = true,
        .effect = {erasure->stamp, {&delete_row, 1}},
        .place = place,
    };
    drop->erasure = oracle_add(world, moment, &change);
}

static void dropped(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct drop *drop = CONTAINER_OF(call, struct drop, call);
    struct world *world = call->world;
    world_trace(world, "dropping \"%s\": %s", bytes_quote(drop->prefix).text,
                failure == NULL ? "done" : failure->message);
    drop->refused = is_refusal(failure);
    VERIFY(world, !drop->refused || drop->erasure == NULL, "rows were dropped despite a refusal");
    if (failure == NULL) {
        VERIFY(world, drop->erasure != NULL, "a drop was acknowledged, but not applied");
        uint32_t origin_id = drop->erasure->place.origin_id;
        struct frontier made = {0};
        made.indexes[origin_id] = drop->erasure->arrivals[origin_id].index;
        oracle_verify_spread(world, &made, "a drop is acknowledged");
        world_count(world, FEAT_ROWS_DROPPED);
    }
}

void drop_some_rows(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    struct bytes prefix = workload_key(draw(world, world->settings.key_count));
    prefix.size = draw(world, prefix.size + 1);
    if (find_drop(world, table->id, prefix) != NULL) {
        return;
    }
    struct drop *drop = ARENA_NEW(&world->arena, struct drop);
    *drop = (struct drop){table->id, prefix, .covered = world->oracle.promised};
    SLIST_INSERT_HEAD(&world->workload->drops, drop, link);
    node_drop_rows(host->node, table, prefix, call_begin(&drop->call, host, dropped));
    workload_maybe_cancel(&drop->call);
}
