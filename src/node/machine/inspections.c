#include "node/machine/inspections.h"

#include <xxhash.h>

#include "node/machine/machine.h"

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

static void digest_row(struct slice *slice, struct bytes key, struct cell_source *source)
{
    struct row_digest row = {0};
    slice->cost += ROW_COST;
    for (const struct cell *cell; (cell = source->next(source)) != NULL;) {
        row.cells = mix(mix(row.cells, cell->family), cell->qualifier);
        row.cells =
            mix(mix_number(row.cells, (uint64_t)cell->timestamp), source->load_value(source));
        row.stamps = mix_number(row.stamps, row_view_stamp(store_current_view(slice->store)));
        slice->cost += CELL_COST + cell->qualifier.size + cell->value.size;
    }
    if (row.cells != 0) {
        buffer_put_bytes(&slice->rows, key);
        buffer_put_uint64(&slice->rows, row.cells);
        buffer_put_uint64(&slice->rows, row.stamps);
    }
}

static bool has_room(const struct slice *slice)
{
    return slice->cost < SLICE_COST && slice->rows.size < MAX_FINDINGS_SIZE;
}

/* These return the key of the first row that they leave out, or nothing. */
static struct bytes digest_range(struct slice *slice, const struct table *table,
                                 const struct inspection *inspection)
{
    struct key_range range = {inspection->start, BYTES_EMPTY};
    store_begin_scan(slice->store, table, range, false, inspection->now);
    struct bytes key;
    for (struct cell_source *source; (source = store_next_row(slice->store, &key)) != NULL;) {
        if (!has_room(slice)) {
            return key;
        }
        digest_row(slice, key, source);
    }
    return BYTES_EMPTY;
}

static struct bytes digest_listed(struct slice *slice, const struct table *table,
                                  const struct inspection *inspection)
{
    for (struct reader keys = reader_of(inspection->keys); reader_has_more(&keys);) {
        struct bytes key = reader_bytes(&keys);
        if (!has_room(slice)) {
            return key;
        }
        if (key.size > 0 && bytes_compare(key, inspection->start) >= 0) {
            digest_row(slice, key, store_read_row(slice->store, table, key, inspection->now));
        }
    }
    return BYTES_EMPTY;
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
    struct bytes next_key = BYTES_EMPTY;
    if (table != NULL) {
        next_key = inspection.keys.size > 0 ? digest_listed(&slice, table, &inspection)
                                            : digest_range(&slice, table, &inspection);
    }
    struct buffer *findings = make_room(&machine->inspections, inspection.ticket);
    buffer_put_bytes(findings, next_key);
    buffer_append(findings, buffer_bytes(&slice.rows));
    buffer_free(&slice.rows);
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
