#include "node/machine/machine.h"

#include "node/machine/clusters.h"
#include "node/machine/effects.h"
#include "node/machine/idempotency.h"
#include "node/machine/operations.h"
#include "node/machine/spaces.h"

/* A batch stops once its record and its sender's remembered outcomes come to this. Its own size is
 * no bound on theirs: appending one byte to a cell puts the whole cell in both. */
#define FULL_OUTPUT_SIZE (16 * MIB)

enum {
    MACHINE_FORMAT_VERSION = 1
};

void machine_save(struct machine *machine)
{
    struct buffer value = {0};
    buffer_put_byte(&value, MACHINE_FORMAT_VERSION);
    buffer_put_uint64(&value, machine->deployment_id);
    buffer_put_varint(&value, machine->ledger.own_id);
    buffer_put_varint(&value, machine->topology_version);
    buffer_put_varint(&value, machine->last_cluster_id);
    buffer_put_varint(&value, machine->home_id);
    buffer_put_byte(&value, machine->leaving);
    buffer_put_uint64(&value, (uint64_t)machine->time);
    buffer_put_uint64(&value, machine->latest_stamp);
    ledger_encode(&machine->ledger, &value);
    store_put_state(machine->store, space_key(&machine->scratch, STATE_MACHINE),
                    buffer_bytes(&value));
    buffer_free(&value);
    sessions_save(&machine->sessions, machine->store);
}

static bool restore_core(struct machine *machine, struct bytes saved)
{
    struct reader reader = reader_of(saved);
    uint8_t version = reader_byte(&reader);
    machine->deployment_id = reader_uint64(&reader);
    machine->ledger.own_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
    machine->topology_version = reader_varint(&reader);
    machine->last_cluster_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
    machine->home_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
    machine->leaving = reader_bounded(&reader, 1);
    machine->time = (int64_t)reader_uint64(&reader);
    machine->latest_stamp = reader_uint64(&reader);
    ledger_decode(&reader, &machine->ledger);
    return version == MACHINE_FORMAT_VERSION && reader_finished(&reader) &&
           ledger_find(&machine->ledger, machine->ledger.own_id) != NULL;
}

struct catalog_restoration {
    struct catalog *catalog;
    bool whole;
};

static bool restore_catalog_pair(void *context, struct bytes key, struct bytes value)
{
    struct catalog_restoration *restoration = context;
    restoration->whole = catalog_restore(restoration->catalog, bytes_skip(key, 1), value);
    return restoration->whole;
}

static bool restore_catalog(struct machine *machine)
{
    struct catalog_restoration restoration = {machine->catalog, true};
    store_visit_state(machine->store, space_range(&machine->scratch, STATE_CATALOG),
                      restore_catalog_pair, &restoration);
    return restoration.whole;
}

bool machine_open(struct machine *machine, struct store *store, const struct topology *topology,
                  uint32_t cluster_id, struct status *status)
{
    *machine = (struct machine){.store = store, .catalog = catalog_create()};
    struct bytes saved;
    if (!store_get_state(store, space_key(&machine->scratch, STATE_MACHINE), &saved)) {
        clusters_found(machine, topology, cluster_id);
    } else if (!restore_core(machine, saved) || !sessions_restore(&machine->sessions, store) ||
               !restore_catalog(machine)) {
        return FAIL(status, STATUS_DATA_LOSS,
                    "the database's record of the cluster is damaged or of a later format; replace "
                    "this node, or run the release that wrote it");
    }
    if (!clusters_adopt_copy(machine, topology, cluster_id, status)) {
        return false;
    }
    operations_init(machine);
    effects_settle(machine);
    return true;
}

void machine_close(struct machine *machine)
{
    if (machine->catalog != NULL) {
        catalog_destroy(machine->catalog);
    }
    sessions_free(&machine->sessions);
    inspections_free(&machine->inspections);
    executor_free(&machine->executor);
    buffer_free(&machine->record);
    buffer_free(&machine->result);
    buffer_free(&machine->scratch);
    *machine = (struct machine){0};
}

static void stage_part(struct machine *machine, const struct payload *payload)
{
    if (payload->part_number == 0) {
        store_delete_state_range(machine->store, space_range(&machine->scratch, STATE_PARTS));
    }
    space_key(&machine->scratch, STATE_PARTS);
    buffer_put_uint32(&machine->scratch, payload->part_number);
    store_put_state(machine->store, buffer_bytes(&machine->scratch), payload->operations);
}

static bool append_part(void *context, struct bytes key, struct bytes part)
{
    (void)key;
    buffer_append(context, part);
    return true;
}

static struct bytes join_parts(struct machine *machine, const struct payload *last,
                               struct buffer *joined)
{
    struct key_range parts = space_range(&machine->scratch, STATE_PARTS);
    store_visit_state(machine->store, parts, append_part, joined);
    store_delete_state_range(machine->store, parts);
    buffer_append(joined, last->operations);
    return buffer_bytes(joined);
}

static bool run_batch(struct machine *machine, uint32_t sender_id, struct bytes operations,
                      struct buffer *outcome)
{
    size_t earlier_size = sessions_outcomes_size(&machine->sessions, sender_id);
    machine->record_catalog_version = catalog_version(machine->catalog);
    struct reader reader = reader_of(operations);
    enum operation_kind kind;
    struct bytes argument;
    while (earlier_size + outcome->size + machine->record.size < FULL_OUTPUT_SIZE &&
           operation_next(&reader, &kind, &argument)) {
        struct status failure;
        bool succeeded = operation_run(machine, kind, argument, &machine->result, &failure);
        outcome_put(outcome, succeeded ? NULL : &failure, buffer_bytes(&machine->result));
        buffer_clear(&machine->result);
    }
    effects_end_entry(machine);
    return !reader.failed;
}

static bool complete_batch(struct machine *machine, const struct payload *payload,
                           struct applied_batch *batch)
{
    struct buffer joined = {0};
    struct bytes operations =
        payload->part_number == 0 ? payload->operations : join_parts(machine, payload, &joined);

    bool repeated = false;
    struct buffer *outcome = sessions_admit(&machine->sessions, &payload->label, &repeated);
    bool readable = outcome == NULL || repeated ||
                    run_batch(machine, payload->label.id.node_id, operations, outcome);
    buffer_free(&joined);

    batch->id = payload->label.id;
    batch->answered = outcome != NULL;
    batch->outcome = outcome != NULL ? buffer_bytes(outcome) : BYTES_EMPTY;
    return readable;
}

static bool apply_entry(struct machine *machine, const struct payload *payload,
                        struct applied_batch *batch)
{
    idempotency_expire(machine, payload->time);
    machine->time = MAX(machine->time, payload->time);
    machine->executor.now = machine->time;
    if (payload->last_part) {
        return complete_batch(machine, payload, batch);
    }
    stage_part(machine, payload);
    batch->staged_size = (payload->part_number + 1) * payload->operations.size;
    return true;
}

bool machine_apply(struct machine *machine, struct bytes encoded, struct applied_batch *batch,
                   struct status *status)
{
    *batch = (struct applied_batch){0};
    struct payload payload;
    return encoded.size == 0 ||
           (payload_decode(encoded, &payload) && apply_entry(machine, &payload, batch)) ||
           FAIL(status, STATUS_DATA_LOSS,
                "the log holds an entry of a later format; upgrade this node");
}
