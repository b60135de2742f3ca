#include "tests/simulation/oracle.h"

#include "tests/simulation/world.h"

void oracle_free(struct oracle *oracle)
{
    for (size_t id = 0; id < CLUSTER_ID_LIMIT; id++) {
        free(oracle->clusters[id].digests);
    }
    free(oracle->changes);
    plain_row_free(&oracle->row);
}

static void arrive(struct oracle *oracle, struct known_change *change, struct moment moment)
{
    struct cluster_facts *cluster = &oracle->clusters[moment.cluster_id];
    cluster->latest_stamp = MAX(cluster->latest_stamp, change->effect.stamp);
    change->arrivals[moment.cluster_id] = moment;
}

const struct known_change *oracle_add(struct world *world, struct moment moment,
                                      const struct known_change *change)
{
    struct oracle *oracle = &world->oracle;
    uint64_t stamp = change->effect.stamp;
    bool collects = stamp == stamp_just_after(stamp);
    VERIFY(world, collects || stamp > oracle->clusters[moment.cluster_id].latest_stamp,
           "cluster %u stamped a write below one that it had applied", moment.cluster_id);
    world_trace(
        world, "cluster %u, entry %" PRIu64 ", record %" PRIu64 ": %s %s of table %u at %" PRIx64,
        moment.cluster_id, moment.index, change->place.position, collects ? "collects" : "changes",
        bytes_quote(change->key).text, change->table_id, stamp);

    struct known_change *copy = ARENA_NEW(&world->arena, struct known_change);
    *copy = *change;
    arrive(oracle, copy, moment);
    oracle->changes = memory_grow(oracle->changes, &oracle->change_capacity,
                                  oracle->change_count + 1, sizeof copy);
    oracle->changes[oracle->change_count++] = copy;
    return copy;
}

void oracle_deliver(struct oracle *oracle, struct moment moment, struct log_place place)
{
    for (size_t index = 0; index < oracle->change_count; index++) {
        struct known_change *change = oracle->changes[index];
        if (change->place.position == place.position &&
            change->place.origin_id == place.origin_id &&
            change->arrivals[moment.cluster_id].index == 0) {
            arrive(oracle, change, moment);
        }
    }
}

void oracle_copy(struct oracle *oracle, struct moment source, uint32_t cluster_id)
{
    oracle->clusters[cluster_id].exists = true;
    for (size_t index = 0; index < oracle->change_count; index++) {
        struct known_change *change = oracle->changes[index];
        if (change_has_arrived(change, source)) {
            struct moment arrival = change->arrivals[source.cluster_id];
            arrival.cluster_id = cluster_id;
            arrive(oracle, change, arrival);
        }
    }
}

void oracle_promise(struct oracle *oracle, struct moment moment)
{
    uint64_t *promised = &oracle->promised.indexes[moment.cluster_id];
    *promised = MAX(*promised, moment.index);
}

bool change_has_arrived(const struct known_change *change, struct moment moment)
{
    uint64_t index = change->arrivals[moment.cluster_id].index;
    return index != 0 && index <= moment.index;
}

bool change_may_be_lost(const struct oracle *oracle, const struct known_change *change)
{
    return oracle->clusters[change->place.origin_id].forsaken;
}

const struct plain_row *oracle_read(struct oracle *oracle, struct moment moment,
                                    const struct table *table, struct bytes key)
{
    plain_row_clear(&oracle->row);
    for (size_t index = 0; index < oracle->change_count; index++) {
        const struct known_change *change = oracle->changes[index];
        if (change->table_id == table->id &&
            (change->covers_prefix ? bytes_starts_with(key, change->key)
                                   : bytes_equal(key, change->key)) &&
            change_has_arrived(change, moment)) {
            plain_row_receive(&oracle->row, change->effect);
        }
    }
    plain_row_read(&oracle->row, table, moment.time);
    return &oracle->row;
}

static void verify_everywhere(struct world *world, const struct known_change *change,
                              const char *claim)
{
    struct oracle *oracle = &world->oracle;
    for (uint32_t id = 0; id < CLUSTER_ID_LIMIT; id++) {
        if (oracle->clusters[id].exists && !oracle->clusters[id].leaving) {
            VERIFY(world, change->arrivals[id].index != 0,
                   "%s, but cluster %u lacks record %" PRIu64 " of cluster %u", claim, id,
                   change->place.position, change->place.origin_id);
            oracle_promise(oracle, change->arrivals[id]);
        }
    }
}

void oracle_verify_spread(struct world *world, const struct frontier *made, const char *claim)
{
    const struct oracle *oracle = &world->oracle;
    for (size_t index = 0; index < oracle->change_count; index++) {
        const struct known_change *change = oracle->changes[index];
        uint32_t origin_id = change->place.origin_id;
        if (change->arrivals[origin_id].index <= made->indexes[origin_id] &&
            !change_may_be_lost(oracle, change)) {
            verify_everywhere(world, change, claim);
        }
    }
}
