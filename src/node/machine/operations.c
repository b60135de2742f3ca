#include "node/machine/operations.h"

#include "base/assert.h"
#include "node/machine/effects.h"
#include "node/machine/idempotency.h"

static struct cell_source *read_row(void *context, const struct table *table, struct bytes key)
{
    const struct machine *machine = context;
    return store_read_row(machine->store, table, key, machine->time);
}

static uint64_t next_stamp(void *context)
{
    struct machine *machine = context;
    machine->latest_stamp =
        stamp_next(machine->latest_stamp, machine->time, machine->ledger.own_id);
    return machine->latest_stamp;
}

static void write_row(void *context, uint32_t table_id, struct bytes key, struct bytes fragment)
{
    struct effect effect = {.kind = EFFECT_ROW, .id = table_id, .key = key, .contents = fragment};
    effects_make(context, &effect);
}

static bool claim_token(void *context, uint32_t table_id, struct bytes key, struct bytes token)
{
    struct token_digest digest = idempotency_digest(table_id, key, token);
    struct effect effect = {.kind = EFFECT_IDEMPOTENCY, .key = bytes_of(&digest, sizeof digest)};
    return !idempotency_has_seen(context, effect.key) && effects_make(context, &effect);
}

void operations_init(struct machine *machine)
{
    static const struct executor_host host = {read_row, next_stamp, write_row, claim_token};
    machine->executor = (struct executor){
        .host = &host,
        .context = machine,
        .catalog = machine->catalog,
        .cluster_id = machine->ledger.own_id,
    };
}

static bool change_catalog(struct machine *machine, struct bytes change, struct status *status)
{
    if (machine->home_id != machine->ledger.own_id) {
        return FAIL(status, STATUS_ABORTED, "The catalog has just moved to another cluster");
    }
    return effects_make(machine, &(struct effect){.kind = EFFECT_CATALOG, .contents = change}) ||
           FAIL(status, STATUS_ABORTED, "Another change to the catalog came first");
}

static const struct table *read_table(const struct machine *machine, struct reader *argument)
{
    uint32_t id = (uint32_t)reader_bounded(argument, UINT32_MAX);
    return catalog_find_table_by_id(machine->catalog, id);
}

static bool erase(struct machine *machine, struct bytes argument, struct buffer *result,
                  struct status *status)
{
    struct reader reader = reader_of(argument);
    const struct table *table = read_table(machine, &reader);
    if (table == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "Table not found: it has just been deleted");
    }
    struct effect effect = {
        .kind = EFFECT_ERASURE,
        .id = table->id,
        .key = reader.rest,
        .stamp = next_stamp(machine),
    };
    log_place_encode(effects_place(machine), result);
    return effects_make(machine, &effect);
}

static void collect(struct machine *machine, struct bytes argument)
{
    struct reader reader = reader_of(argument);
    const struct table *table = read_table(machine, &reader);
    struct buffer tombstones = {0};
    while (table != NULL && reader_has_more(&reader)) {
        struct bytes key = reader_bytes(&reader);
        read_row(machine, table, key);
        tombstones.size = 0;
        row_view_condemn(store_current_view(machine->store), &tombstones);
        if (tombstones.size > 0) {
            write_row(machine, table->id, key, buffer_bytes(&tombstones));
        }
    }
    buffer_free(&tombstones);
}

static bool expel(struct machine *machine, struct bytes argument, struct status *status)
{
    for (struct reader reader = reader_of(argument); reader_has_more(&reader);) {
        uint32_t cluster_id = (uint32_t)reader_bounded(&reader, MAX_CLUSTER_ID);
        if (cluster_id == machine->ledger.own_id) {
            return FAIL(status, STATUS_FAILED_PRECONDITION, "A cluster cannot expel itself");
        }
        if (ledger_is_member(&machine->ledger, cluster_id)) {
            effects_make(machine, &(struct effect){.kind = EFFECT_EXPULSION, .id = cluster_id});
        }
    }
    return true;
}

/* What a leaving cluster began might never reach the others. */
static bool is_barred(const struct machine *machine, enum operation_kind kind)
{
    return kind != OPERATION_DELIVERY &&
           (machine->leaving || !ledger_is_member(&machine->ledger, machine->ledger.own_id));
}

bool operation_run(struct machine *machine, enum operation_kind kind, struct bytes argument,
                   struct buffer *result, struct status *status)
{
    if (is_barred(machine, kind)) {
        return FAIL(status, STATUS_UNAVAILABLE,
                    "The cluster is being removed, and takes no writes");
    }
    switch (kind) {
    case OPERATION_COMMAND:
        return execute_command(&machine->executor, argument, result, status);
    case OPERATION_CATALOG:
        return change_catalog(machine, argument, status);
    case OPERATION_MARK:
        log_place_encode(effects_place(machine), result);
        return effects_make(machine, &(struct effect){.kind = EFFECT_MARKER});
    case OPERATION_ERASE:
        return erase(machine, argument, result, status);
    case OPERATION_COLLECT:
        collect(machine, argument);
        return true;
    case OPERATION_DELIVERY:
        effects_take_delivery(machine, argument);
        return true;
    case OPERATION_EXPEL:
        return expel(machine, argument, status);
    case OPERATION_INSPECT:
        inspections_run(machine, argument);
        return true;
    }
    UNREACHABLE();
}
