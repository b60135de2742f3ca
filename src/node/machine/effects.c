#include "node/machine/effects.h"

#include "base/assert.h"
#include "model/fragment.h"
#include "node/machine/clusters.h"
#include "node/machine/idempotency.h"
#include "node/machine/spaces.h"
#include "replication/change_log.h"
#include "replication/exchange.h"

static void save_catalog_pair(void *context, struct bytes key, const struct bytes *value)
{
    struct machine *machine = context;
    space_key(&machine->scratch, STATE_CATALOG);
    buffer_append(&machine->scratch, key);
    if (value != NULL) {
        store_put_state(machine->store, buffer_bytes(&machine->scratch), *value);
    } else {
        store_delete_state(machine->store, buffer_bytes(&machine->scratch));
    }
}

static void erase_dropped(void *context, uint32_t table_id, struct bytes family_key)
{
    const struct machine *machine = context;
    store_erase_dropped(machine->store, table_id, family_key);
}

bool effects_change_catalog(struct machine *machine, struct bytes change)
{
    struct catalog_observer observer = {save_catalog_pair, erase_dropped, machine};
    return catalog_apply(machine->catalog, change, &observer);
}

static bool apply(struct machine *machine, const struct effect *effect, struct log_place place)
{
    switch (effect->kind) {
    case EFFECT_ROW:
        store_put_fragment(machine->store, effect->id, effect->key, effect->contents);
        break;
    case EFFECT_ERASURE:
        store_erase_rows(machine->store, effect->id, effect->key, effect->stamp);
        break;
    case EFFECT_CATALOG:
        if (!effects_change_catalog(machine, effect->contents)) {
            return false;
        }
        clusters_follow_catalog(machine, place);
        break;
    case EFFECT_MARKER:
        break;
    case EFFECT_IDEMPOTENCY:
        idempotency_note(machine, effect->key);
        break;
    case EFFECT_EXPULSION:
        ledger_expel(&machine->ledger, effect->id, place);
        break;
    }
    return true;
}

struct log_place effects_place(const struct machine *machine)
{
    uint32_t own_id = machine->ledger.own_id;
    uint64_t last = progress_position(ledger_applied(&machine->ledger), own_id);
    return (struct log_place){own_id, last + 1};
}

bool effects_make(struct machine *machine, const struct effect *effect)
{
    if (!apply(machine, effect, effects_place(machine))) {
        return false;
    }
    /* Nobody needs a lone cluster's rows. Its other effects still take a position. */
    if (machine->ledger.count > 1 || effect->kind != EFFECT_ROW) {
        record_put_effect(&machine->record, effect);
    }
    return true;
}

static void keep_living_families(const struct table *table, struct bytes fragment,
                                 struct buffer *kept)
{
    struct fragment_reader reader;
    fragment_reader_init(&reader, fragment);
    struct fragment_writer writer = fragment_writer_of(kept);
    for (const struct item *item; (item = fragment_next(&reader)) != NULL;) {
        if (item->kind == ITEM_ROW_TOMBSTONE ||
            table_find_family_by_key(table, item->column.family_key) != NULL) {
            fragment_put(&writer, item);
        }
    }
}

/* The origin may not have known that a table or a family had been dropped. */
static void apply_remote(struct machine *machine, const struct record *record, struct effect effect)
{
    if (effect.kind != EFFECT_ROW && effect.kind != EFFECT_ERASURE) {
        apply(machine, &effect, record->place);
        return;
    }
    const struct table *table = catalog_find_table_by_id(machine->catalog, effect.id);
    if (table == NULL) {
        return;
    }
    struct buffer kept = {0};
    if (record->catalog_version != catalog_version(machine->catalog)) {
        keep_living_families(table, effect.contents, &kept);
        effect.contents = buffer_bytes(&kept);
    }
    if (effect.kind == EFFECT_ERASURE || effect.contents.size > 0) {
        apply(machine, &effect, record->place);
    }
    buffer_free(&kept);
}

static bool is_next(const struct ledger *ledger, const struct record *record)
{
    const struct progress *applied = ledger_applied(ledger);
    uint32_t origin_id = record->place.origin_id;
    return origin_id != ledger->own_id && ledger_find(ledger, origin_id) != NULL &&
           record->place.position == progress_position(applied, origin_id) + 1 &&
           ledger_covers(ledger, applied, &record->after);
}

static void take_record(struct machine *machine, const struct parcel *parcel)
{
    struct ledger *ledger = &machine->ledger;
    struct record record;
    if (!ledger_is_member(ledger, parcel->cluster_id) || !record_decode(parcel->record, &record) ||
        !is_next(ledger, &record)) {
        return;
    }
    struct reader effects = reader_of(record.effects);
    for (struct effect effect; record_next_effect(&effects, &effect);) {
        apply_remote(machine, &record, effect);
    }
    change_log_append(machine->store, record.place, parcel->record);
    machine->latest_stamp = MAX(machine->latest_stamp, record.stamp);
    ledger_note_applied(ledger, record.place);
    ledger_note_seen(ledger, record.place.origin_id, &record.after);
    ledger_note_seen(ledger, record.place.origin_id, &(struct progress){{record.place}, 1});
}

void effects_take_delivery(struct machine *machine, struct bytes delivery)
{
    struct reader reader = reader_of(delivery);
    for (struct parcel parcel; parcel_next(&reader, &parcel);) {
        if (parcel.record.size > 0) {
            take_record(machine, &parcel);
        } else {
            ledger_note_seen(&machine->ledger, parcel.cluster_id, &parcel.acknowledgement);
        }
    }
    machine->unsettled = true;
}

void effects_end_entry(struct machine *machine)
{
    if (machine->record.size > 0) {
        struct record record = {
            .place = effects_place(machine),
            .stamp = machine->latest_stamp,
            .time = machine->time,
            .catalog_version = machine->record_catalog_version,
            .after = *ledger_applied(&machine->ledger),
        };
        record_put_summary(&machine->record, &record);
        change_log_append(machine->store, record.place, buffer_bytes(&machine->record));
        ledger_note_applied(&machine->ledger, record.place);
        buffer_clear(&machine->record);
        machine->unsettled = true;
    }
    if (machine->unsettled) {
        effects_settle(machine);
    }
}

static uint64_t trim_stable(void *context, struct log_place place)
{
    const struct machine *machine = context;
    struct record record;
    bool found = change_log_find(machine->store, place, &record);
    ASSERT(found);
    change_log_trim(machine->store, place);
    return record.stamp;
}

/* Only now is it certain that no more of the old home's catalog changes can arrive. */
static void succeed_home(void *context, const struct account *gone)
{
    struct machine *machine = context;
    if (machine->home_id == gone->cluster_id) {
        machine->home_id = gone->expulsion.origin_id;
    }
}

void effects_settle(struct machine *machine)
{
    ledger_settle(&machine->ledger, &(struct ledger_observer){trim_stable, succeed_home, machine});
    struct horizon horizon = ledger_horizon(&machine->ledger);
    store_set_horizon(machine->store, &horizon);
    machine->unsettled = false;
}
