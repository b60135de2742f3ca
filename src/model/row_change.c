#include "model/row_change.h"

#include "base/assert.h"
#include "model/fragment.h"

#define MISMATCH "Column family type mismatch: "

enum {
    KEPT_ITEM_CAPACITY = 4096
};

void row_change_begin(struct row_change *change, const struct table *table, int64_t now)
{
    change->table = table;
    change->server_timestamp = now - now % table->granularity_micros;
    change->count = 0;
    arena_reset(&change->states);
}

static void free_items(struct row_change *change)
{
    free(change->items);
    change->items = NULL;
    change->capacity = 0;
}

void row_change_free(struct row_change *change)
{
    free_items(change);
    arena_free(&change->states);
    buffer_free(&change->scratch);
    merge_free(&change->merge);
}

static bool find_family(const struct table *table, struct bytes name,
                        const struct family **family_out, struct status *status)
{
    *family_out = table_find_family(table, name);
    return *family_out != NULL ||
           FAIL(status, STATUS_NOT_FOUND, "Requested column family not found: \"%s\"",
                bytes_quote(name).text);
}

bool row_change_find_plain_family(const struct table *table, struct bytes name,
                                  const struct family **family_out, struct status *status)
{
    if (!find_family(table, name, family_out, status)) {
        return false;
    }
    return (*family_out)->aggregator == AGGREGATOR_NONE ||
           FAIL(status, STATUS_INVALID_ARGUMENT,
                MISMATCH "only AddToCell, MergeToCell and deletes can change aggregate \"%s\"",
                bytes_quote(name).text);
}

/* Until the change is finished, an item's stamp is its place in the list. */
static void append(struct row_change *change, struct item item)
{
    change->items = memory_grow(change->items, &change->capacity, change->count + 1, sizeof item);
    item.stamp = change->count + 1;
    change->items[change->count++] = item;
}

static struct item cell_item(const struct row_change *change, const struct family *family,
                             const struct mutation *mutation)
{
    bool timed_by_server = mutation->timestamp == SERVER_TIMESTAMP;
    return (struct item){
        .kind = family->aggregator == AGGREGATOR_NONE ? ITEM_VALUE : ITEM_INPUT,
        .aggregator = family->aggregator,
        .column = {family->key, mutation->qualifier},
        .timestamp = timed_by_server ? change->server_timestamp : mutation->timestamp,
        .value = mutation->value,
    };
}

static bool add_value(struct row_change *change, const struct mutation *mutation,
                      struct status *status)
{
    const struct family *family = NULL;
    if (!row_change_find_plain_family(change->table, mutation->family, &family, status)) {
        return false;
    }
    append(change, cell_item(change, family, mutation));
    return true;
}

static bool add_delete(struct row_change *change, const struct mutation *mutation,
                       struct status *status)
{
    const struct family *family = NULL;
    if (!find_family(change->table, mutation->family, &family, status)) {
        return false;
    }
    struct item tombstone = {
        .kind = ITEM_FAMILY_TOMBSTONE,
        .column.family_key = family->key,
        .timestamp = INT64_MAX,
    };
    if (mutation->kind == MUTATION_DELETE_CELLS) {
        tombstone.kind = ITEM_CELLS_TOMBSTONE;
        tombstone.column.qualifier = mutation->qualifier;
        tombstone.oldest_timestamp = mutation->timestamp;
        if (mutation->end_timestamp > 0) {
            tombstone.timestamp = mutation->end_timestamp - 1;
        }
    }
    if (tombstone.oldest_timestamp <= tombstone.timestamp) {
        append(change, tombstone);
    }
    return true;
}

/* Turns the item's value, as the client gave it, into a valid state. */
static bool make_state(struct row_change *change, const struct mutation *mutation,
                       struct item *item, struct status *status)
{
    if (mutation->kind == MUTATION_MERGE_STATE) {
        return aggregate_state_is_valid(item->aggregator, item->value) ||
               FAIL(status, STATUS_INVALID_ARGUMENT,
                    MISMATCH "the input to MergeToCell is not a valid state for \"%s\"",
                    bytes_quote(mutation->family).text);
    }
    bool takes_bytes = item->aggregator == AGGREGATOR_HLL_OF_BYTES;
    change->scratch.size = 0;
    if (takes_bytes != (mutation->kind == MUTATION_ADD_BYTES) ||
        !aggregate_state_of_input(item->aggregator, item->value, &change->scratch)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    MISMATCH "the input to AddToCell must be %s for \"%s\"",
                    takes_bytes ? "bytes" : "an int64", bytes_quote(mutation->family).text);
    }
    item->value = arena_copy(&change->states, buffer_bytes(&change->scratch));
    return true;
}

static bool add_input(struct row_change *change, const struct mutation *mutation,
                      struct status *status)
{
    const struct family *family = NULL;
    if (!find_family(change->table, mutation->family, &family, status)) {
        return false;
    }
    if (family->aggregator == AGGREGATOR_NONE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    MISMATCH "AddToCell and MergeToCell need an aggregate, and \"%s\" is not",
                    bytes_quote(mutation->family).text);
    }
    if (mutation->kind == MUTATION_MERGE_NOTHING) {
        return true;
    }
    struct item item = cell_item(change, family, mutation);
    if (!make_state(change, mutation, &item, status)) {
        return false;
    }
    append(change, item);
    return true;
}

bool row_change_add(struct row_change *change, const struct mutation *mutation,
                    struct status *status)
{
    switch (mutation->kind) {
    case MUTATION_SET_CELL:
        return add_value(change, mutation, status);
    case MUTATION_DELETE_CELLS:
    case MUTATION_DELETE_FAMILY:
        return add_delete(change, mutation, status);
    case MUTATION_DELETE_ROW:
        append(change, (struct item){.kind = ITEM_ROW_TOMBSTONE, .timestamp = INT64_MAX});
        return true;
    case MUTATION_ADD_INTEGER:
    case MUTATION_ADD_BYTES:
    case MUTATION_MERGE_STATE:
    case MUTATION_MERGE_NOTHING:
        return add_input(change, mutation, status);
    default:
        UNREACHABLE();
    }
}

struct array_source {
    struct item_source source;
    const struct item *next;
    const struct item *end;
};

static const struct item *array_next(struct item_source *source)
{
    struct array_source *array = CONTAINER_OF(source, struct array_source, source);
    return array->next < array->end ? array->next++ : NULL;
}

static int compare_items(const void *left, const void *right)
{
    return item_compare(left, right);
}

static void put_stamped(struct fragment_writer *writer, const struct item *item, uint64_t stamp)
{
    struct item stamped = *item;
    stamped.stamp = stamp;
    fragment_put(writer, &stamped);
}

/* Whether there is only one item, or all are values in read order and none replaces another. */
static bool needs_no_merge(const struct row_change *change)
{
    for (size_t index = 1; index < change->count; index++) {
        const struct item *pair = &change->items[index - 1];
        if (pair[0].kind != ITEM_VALUE || pair[1].kind != ITEM_VALUE ||
            item_compare_places(&pair[0], &pair[1]) >= 0) {
            return false;
        }
    }
    return true;
}

static void put_merged(struct row_change *change, uint64_t stamp, struct fragment_writer *writer)
{
    static const struct horizon everything = {0};
    static const struct merge_rules rules = {.fold_inputs = &everything};

    qsort(change->items, change->count, sizeof *change->items, compare_items);
    struct array_source array = {
        {.next = array_next}, change->items, change->items + change->count};
    struct item_source *source = &array.source;
    merge_begin(&change->merge, &source, 1, &rules);
    for (const struct item *item; (item = merge_next(&change->merge)) != NULL;) {
        put_stamped(writer, item, stamp);
    }
}

void row_change_finish(struct row_change *change, uint64_t stamp, struct buffer *fragment)
{
    struct fragment_writer writer = fragment_writer_of(fragment);
    if (needs_no_merge(change)) {
        for (size_t index = 0; index < change->count; index++) {
            put_stamped(&writer, &change->items[index], stamp);
        }
    } else {
        put_merged(change, stamp, &writer);
    }
    if (change->capacity > KEPT_ITEM_CAPACITY) {
        free_items(change);
    }
}
