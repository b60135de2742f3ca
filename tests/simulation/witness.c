#include "tests/simulation/witness.h"

#include <xxhash.h>

#include "model/fragment.h"
#include "node/machine/effects.h"
#include "tests/simulation/drops.h"
#include "tests/simulation/verdicts.h"
#include "tests/simulation/world.h"

/* Declares real_NAME, the product's function, and watch_NAME, which its callers get instead. */
#define WRAP(name)                                         \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) watch_##name __asm__("__wrap_" #name)

WRAP(machine_apply);
WRAP(execute_command);
WRAP(effects_make);
WRAP(ledger_note_applied);
WRAP(machine_open);

static struct host *host_of(const struct machine *machine)
{
    const struct node *node = CONTAINER_OF(machine, struct node, machine);
    return CONTAINER_OF(node->runtime, struct host, runtime.runtime);
}

static struct moment moment_of(const struct host *host)
{
    return (struct moment){host->cluster_id, host->witness.index, host->node->machine.time};
}

/* Whether no replica has come this far. Steps are counted, since one may halt within an entry. */
static bool take_step(struct host *host)
{
    struct witness *witness = &host->witness;
    struct cluster_facts *cluster = &host->world->oracle.clusters[host->cluster_id];
    witness->step++;
    if (witness->index < cluster->witnessed_index ||
        (witness->index == cluster->witnessed_index && witness->step <= cluster->witnessed_step)) {
        return false;
    }
    cluster->witnessed_index = witness->index;
    cluster->witnessed_step = witness->step;
    return true;
}

static void mix(uint64_t *digest, struct bytes data)
{
    *digest = XXH3_64bits_withSeed(data.data, data.size, *digest);
}

static void compare_with_replicas(struct host *host)
{
    struct world *world = host->world;
    const struct witness *witness = &host->witness;
    struct cluster_facts *cluster = &world->oracle.clusters[host->cluster_id];
    cluster->digests = memory_grow(cluster->digests, &cluster->digest_capacity, witness->index + 1,
                                   sizeof *cluster->digests);
    while (cluster->digest_count <= witness->index) {
        cluster->digests[cluster->digest_count++] = 0;
    }
    uint64_t *known = &cluster->digests[witness->index];
    VERIFY(world, *known == 0 || *known == witness->digest,
           "replicas differ: entry %" PRIu64 " of cluster %u has another effect on %s",
           witness->index, host->cluster_id, host->name);
    *known = witness->digest;
    uint64_t event[] = {witness->digest, host->id, (uint64_t)world->simulator.now};
    mix(&world->summary->digest, bytes_of(event, sizeof event));
}

bool watch_machine_apply(struct machine *machine, struct bytes payload, struct applied_batch *batch,
                         struct status *status)
{
    struct host *host = host_of(machine);
    host->witness = (struct witness){.index = host_applied_index(host) + 1};
    if (!real_machine_apply(machine, payload, batch, status)) {
        return false;
    }
    mix(&host->witness.digest, payload);
    mix(&host->witness.digest, batch->outcome);
    mix(&host->witness.digest, bytes_of(&machine->latest_stamp, sizeof machine->latest_stamp));
    compare_with_replicas(host);
    return true;
}

bool watch_execute_command(struct executor *executor, struct bytes encoded, struct buffer *result,
                           struct status *status)
{
    struct host *host = host_of(executor->context);
    struct execution execution = {
        .moment = moment_of(host),
        .place = effects_place(executor->context),
        .catalog = executor->catalog,
        .command = encoded,
    };
    host->witness.execution = &execution;
    bool executed = real_execute_command(executor, encoded, result, status);
    host->witness.execution = NULL;
    execution.failure = executed ? NULL : status;
    execution.result = buffer_bytes(result);
    if (take_step(host)) {
        verdict_on_execution(host->world, &execution);
    }
    return executed;
}

static void note_row(struct host *host, const struct effect *effect)
{
    struct execution *execution = host->witness.execution;
    VERIFY(host->world, execution->row_count < MAX_ROWS_PER_WRITE, "a write changed too many rows");
    struct fragment_reader reader;
    fragment_reader_init(&reader, effect->contents);
    execution->rows[execution->row_count++] = (struct written_row){
        arena_copy(&host->world->arena, effect->key), fragment_next(&reader)->stamp};
}

bool watch_effects_make(struct machine *machine, const struct effect *effect)
{
    struct host *host = host_of(machine);
    mix(&host->witness.digest, effect->key);
    mix(&host->witness.digest, effect->contents);
    if (effect->kind == EFFECT_ROW && host->witness.execution != NULL) {
        note_row(host, effect);
    } else if (effect->kind == EFFECT_ROW && take_step(host)) {
        verdict_on_collection(host->world, moment_of(host), effects_place(machine),
                              catalog_find_table_by_id(machine->catalog, effect->id), effect);
    } else if (effect->kind == EFFECT_ERASURE && take_step(host)) {
        drop_applied(host->world, moment_of(host), effects_place(machine), effect);
    }
    return real_effects_make(machine, effect);
}

void watch_ledger_note_applied(struct ledger *ledger, struct log_place place)
{
    struct host *host = host_of(CONTAINER_OF(ledger, struct machine, ledger));
    uint64_t event[] = {place.origin_id, place.position};
    mix(&host->witness.digest, bytes_of(event, sizeof event));
    if (take_step(host) && place.origin_id != host->cluster_id) {
        oracle_deliver(&host->world->oracle, moment_of(host), place);
    }
    real_ledger_note_applied(ledger, place);
}

/* A running node opens its machine again when a copy has replaced its database. */
bool watch_machine_open(struct machine *machine, struct store *store,
                        const struct topology *topology, uint32_t cluster_id, struct status *status)
{
    struct host *host = host_of(machine);
    if (host->node != NULL) {
        world_trace(host->world, "%s has installed a copy", host->name);
        VERIFY(host->world, store_flushed_index(store) >= host_applied_index(host),
               "%s went back to an older database", host->name);
        world_count(host->world, FEAT_COPY_INSTALLED);
    }
    return real_machine_open(machine, store, topology, cluster_id, status);
}
