#include "node/machine/inspections.h"

#include <xxhash.h>

#include "node/machine/machine.h"
#include "node/machine/spaces.h"

/* A slice ends with the row that takes it over this cost, which is about a millisecond's work. */
#define SLICE_COST (2 * MIB)
#define MAX_FINDINGS_SIZE (256 * KIB)

enum {
    ROW_COST = 512, /* As the number of bytes that take as long to digest. */
    CELL_COST = 256,
};

struct slice {
    struct store *store;
    size_t cost;
    struct buffer rows;
    struct buffer next_key; /* Of the first row that is left out, if any. */
};

struct catalog_walk {
    struct slice *slice;
    uint64_t version;
    bool takes_all;
    struct reader listed; /* Otherwise, the keys that are still to come. */
};

void inspection_encode(const struct inspection *inspection, struct buffer *output)
{
    buffer_put_uint64(output, inspection->ticket);
    buffer_put_uint32(output, inspection->table_id);
    buffer_put_varint(output, (uint64_t)inspection->now);
    buffer_put_bytes(output, inspection->start);
    buffer_put_bytes(output, inspection->keys);
}

static bool decode(struct bytes encoded, struct inspection *inspection)
{
    struct reader reader = reader_of(encoded);
    inspection->ticket = reader_uint64(&reader);
    inspection->table_id = reader_uint32(&reader);
    inspection->now = (int64_t)reader_bounded(&reader, INT64_MAX);
    inspection->start = reader_bytes(&reader);
    inspection->keys = reader_bytes(&reader);
    return reader_finished(&reader);
}

bool row_digest_next(struct reader *findings, struct row_digest *row)
{
    if (!reader_has_more(findings)) {
        return false;
    }
    row->key = reader_bytes(findings);
    row->cells = reader_uint64(findings);
    row->stamps = reader_uint64(findings);
    return !findings->failed;
}

static uint64_t mix(uint64_t digest, struct bytes part)
{
    return XXH3_64bits_withSeed(part.data, part.size, digest) | 1;
}

static uint64_t mix_number(uint64_t digest, uint64_t number)
{
    uint64_t encoded = htobe64(number);
    return mix(digest, bytes_of(&encoded, sizeof encoded));
}

static void put_digest(struct slice *slice, struct row_digest row)
{
    buffer_put_bytes(&slice->rows, row.key);
    buffer_put_uint64(&slice->rows, row.cells);
    buffer_put_uint64(&slice->rows, row.stamps);
}

static void digest_row(struct slice *slice, struct bytes key, struct cell_source *source)
{
    struct row_digest row = {.key = key};
    slice->cost += ROW_COST;
    for (const struct cell *cell; (cell = source->next(source)) != NULL;) {
        row.cells = mix(mix(row.cells, cell->family), cell->qualifier);
        row.cells =
            mix(mix_number(row.cells, (uint64_t)cell->timestamp), source->load_value(source));
        row.stamps = mix_number(row.stamps, row_view_stamp(store_current_view(slice->store)));
        slice->cost += CELL_COST + cell->qualifier.size + cell->value.size;
    }
    if (row.cells != 0) {
        put_digest(slice, row);
    }
}

/* If the slice is full, notes that the next one starts at the key. */
static bool ends_before(struct slice *slice, struct bytes key)
{
    bool is_full = slice->cost >= SLICE_COST || slice->rows.size >= MAX_FINDINGS_SIZE;
    if (is_full) {
        buffer_assign(&slice->next_key, key);
    }
    return is_full;
}

static void digest_range(struct slice *slice, const struct table *table,
                         const struct inspection *inspection)
{
    struct key_range range = {inspection->start, BYTES_EMPTY};
    store_begin_scan(slice->store, table, range, false, inspection->now);
    struct bytes key;
    for (struct cell_source *source; (source = store_next_row(slice->store, &key)) != NULL;) {
        if (ends_before(slice, key)) {
            return;
        }
        digest_row(slice, key, source);
    }
}

static void digest_listed(struct slice *slice, const struct table *table,
                          const struct inspection *inspection)
{
    for (struct reader keys = reader_of(inspection->keys); reader_has_more(&keys);) {
        struct bytes key = reader_bytes(&keys);
        if (ends_before(slice, key)) {
            return;
        }
        if (key.size > 0 && bytes_compare(key, inspection->start) >= 0) {
            digest_row(slice, key, store_read_row(slice->store, table, key, inspection->now));
        }
    }
}

/* Passes over the keys that come before `key`. */
static bool is_listed(struct reader *keys, struct bytes key)
{
    for (struct reader rest = *keys; reader_has_more(&rest); *keys = rest) {
        int order = bytes_compare(reader_bytes(&rest), key);
        if (order >= 0) {
            return order == 0;
        }
    }
    return false;
}

/* Pairs have no stamps. The catalog's version stands in, since every change raises it. */
static bool digest_pair(void *context, struct bytes state_key, struct bytes value)
{
    struct catalog_walk *walk = context;
    struct bytes key = bytes_skip(state_key, 1);
    if (ends_before(walk->slice, key)) {
        return false;
    }
    walk->slice->cost += ROW_COST + value.size;
    if (walk->takes_all || is_listed(&walk->listed, key)) {
        put_digest(walk->slice, (struct row_digest){key, mix(0, value), walk->version});
    }
    return true;
}

static void digest_catalog(struct slice *slice, struct machine *machine,
                           const struct inspection *inspection)
{
    struct buffer first = {0};
    space_key(&first, STATE_CATALOG);
    buffer_append(&first, inspection->start);
    struct key_range range = space_range(&machine->scratch, STATE_CATALOG);
    range.start = buffer_bytes(&first);
    struct catalog_walk walk = {
        .slice = slice,
        .version = catalog_version(machine->catalog),
        .takes_all = inspection->keys.size == 0,
        .listed = reader_of(inspection->keys),
    };
    store_visit_state(slice->store, range, digest_pair, &walk);
    buffer_free(&first);
}

static struct buffer *make_room(struct inspections *inspections, uint64_t ticket)
{
    size_t place = inspections->next++ % COUNT_OF(inspections->kept);
    inspections->kept[place].ticket = ticket;
    buffer_clear(&inspections->kept[place].findings);
    return &inspections->kept[place].findings;
}

void inspections_run(struct machine *machine, struct bytes encoded)
{
    struct inspection inspection;
    if (!decode(encoded, &inspection)) {
        return;
    }
    const struct table *table = catalog_find_table_by_id(machine->catalog, inspection.table_id);
    struct slice slice = {.store = machine->store};
    if (inspection.table_id == INSPECTED_CATALOG_ID) {
        digest_catalog(&slice, machine, &inspection);
    } else if (table != NULL && inspection.keys.size > 0) {
        digest_listed(&slice, table, &inspection);
    } else if (table != NULL) {
        digest_range(&slice, table, &inspection);
    }
    struct buffer *findings = make_room(&machine->inspections, inspection.ticket);
    buffer_put_bytes(findings, buffer_bytes(&slice.next_key));
    buffer_append(findings, buffer_bytes(&slice.rows));
    buffer_free(&slice.rows);
    buffer_free(&slice.next_key);
}

const struct buffer *inspections_find(const struct inspections *inspections, uint64_t ticket)
{
    for (size_t place = 0; ticket != 0 && place < COUNT_OF(inspections->kept); place++) {
        if (inspections->kept[place].ticket == ticket) {
            return &inspections->kept[place].findings;
        }
    }
    return NULL;
}

void inspections_free(struct inspections *inspections)
{
    for (size_t place = 0; place < COUNT_OF(inspections->kept); place++) {
        buffer_free(&inspections->kept[place].findings);
    }
}
