#include "tests/model/merge_reference.h"

#include <inttypes.h>

struct mutation_list plain_list_resolve(struct mutation_list list, const struct table *table,
                                        int64_t now, struct arena *arena)
{
    struct mutation *resolved = ARENA_ARRAY(arena, struct mutation, list.count);
    for (size_t index = 0; index < list.count; index++) {
        struct mutation *mutation = &resolved[index];
        *mutation = list.mutations[index];
        if (mutation->kind != MUTATION_DELETE_ROW) {
            mutation->family = arena_copy(arena, table_find_family(table, mutation->family)->key);
        }
        if (mutation->timestamp == SERVER_TIMESTAMP) {
            mutation->timestamp = now / table->granularity_micros * table->granularity_micros;
        }
    }
    return (struct mutation_list){resolved, list.count};
}

void plain_row_receive(struct plain_row *row, struct stamped_change change)
{
    row->changes =
        memory_grow(row->changes, &row->change_capacity, row->change_count + 1, sizeof change);
    size_t place = row->change_count++;
    for (; place > 0 && row->changes[place - 1].stamp > change.stamp; place--) {
        row->changes[place] = row->changes[place - 1];
    }
    row->changes[place] = change;
}

static bool in_column(const struct plain_cell *cell, const struct family *family,
                      struct bytes qualifier)
{
    return cell->family == family && bytes_equal(cell->qualifier, qualifier);
}

static bool deletes(const struct mutation *mutation, const struct family *family,
                    const struct plain_cell *cell)
{
    switch (mutation->kind) {
    case MUTATION_DELETE_ROW:
        return true;
    case MUTATION_DELETE_FAMILY:
        return cell->family == family;
    default:
        return in_column(cell, family, mutation->qualifier) &&
               cell->timestamp >= mutation->timestamp &&
               (mutation->end_timestamp == 0 || cell->timestamp < mutation->end_timestamp);
    }
}

static void delete_cells(struct plain_row *row, const struct mutation *mutation,
                         const struct family *family)
{
    size_t kept = 0;
    for (size_t index = 0; index < row->count; index++) {
        if (!deletes(mutation, family, &row->cells[index])) {
            row->cells[kept++] = row->cells[index];
        }
    }
    row->count = kept;
}

static int64_t combine(enum aggregator aggregator, int64_t total, int64_t input)
{
    switch (aggregator) {
    case AGGREGATOR_MINIMUM:
        return MIN(total, input);
    case AGGREGATOR_MAXIMUM:
        return MAX(total, input);
    default:
        return (int64_t)((uint64_t)total + (uint64_t)input);
    }
}

/* The product does a sketch's arithmetic, which hll_test.c checks. `sketch` may be empty. */
static struct bytes add_to_sketch(struct plain_row *row, struct bytes sketch, struct bytes input)
{
    struct buffer state = {0};
    struct accumulator accumulator = {0};
    aggregate_state_of_input(AGGREGATOR_HLL_OF_BYTES, input, &state);
    accumulator_start(&accumulator, AGGREGATOR_HLL_OF_BYTES);
    accumulator_add(&accumulator, buffer_bytes(&state));
    if (sketch.size > 0) {
        accumulator_add(&accumulator, sketch);
    }
    struct bytes sum = arena_copy(&row->sketches, accumulator_finish(&accumulator));
    accumulator_free(&accumulator);
    buffer_free(&state);
    return sum;
}

static struct bytes value_after(struct plain_row *row, struct bytes before,
                                const struct mutation *mutation)
{
    return mutation->kind == MUTATION_ADD_BYTES ? add_to_sketch(row, before, mutation->value)
                                                : mutation->value;
}

static void write_cell(struct plain_row *row, const struct mutation *mutation,
                       const struct family *family)
{
    struct reader input = reader_of(mutation->value);
    struct plain_cell written = {family, mutation->qualifier, mutation->timestamp, mutation->value,
                                 (int64_t)reader_uint64(&input)};
    for (size_t index = 0; index < row->count; index++) {
        struct plain_cell *cell = &row->cells[index];
        if (cell->timestamp == written.timestamp && in_column(cell, family, written.qualifier)) {
            cell->value = value_after(row, cell->value, mutation);
            cell->total = combine(family->aggregator, cell->total, written.total);
            return;
        }
    }
    written.value = value_after(row, BYTES_EMPTY, mutation);
    row->cells = memory_grow(row->cells, &row->capacity, row->count + 1, sizeof written);
    row->cells[row->count++] = written;
}

static void apply(struct plain_row *row, const struct table *table, const struct mutation *mutation)
{
    const struct family *family = table_find_family_by_key(table, mutation->family);
    if (mutation->kind >= MUTATION_DELETE_CELLS && mutation->kind <= MUTATION_DELETE_ROW) {
        delete_cells(row, mutation, family);
    } else if (family != NULL && mutation->kind != MUTATION_MERGE_NOTHING) {
        write_cell(row, mutation, family);
    }
}

static int compare_cells(const void *left_pointer, const void *right_pointer)
{
    const struct plain_cell *left = left_pointer;
    const struct plain_cell *right = right_pointer;
    int order = bytes_compare(left->family->name, right->family->name);
    if (order == 0) {
        order = bytes_compare(left->qualifier, right->qualifier);
    }
    return order != 0 ? order : COMPARE(right->timestamp, left->timestamp);
}

static void hide_condemned(struct plain_row *row, int64_t now)
{
    size_t kept = 0;
    size_t newer_count = 0;
    struct plain_cell previous = {0};
    for (size_t index = 0; index < row->count; index++) {
        struct plain_cell cell = row->cells[index];
        newer_count = in_column(&previous, cell.family, cell.qualifier) ? newer_count + 1 : 0;
        previous = cell;
        if (gc_rule_condemned_from(&cell.family->gc_rule, newer_count, cell.timestamp) > now) {
            row->cells[kept++] = cell;
        }
    }
    row->count = kept;
}

void plain_row_read(struct plain_row *row, const struct table *table, int64_t now)
{
    row->count = 0;
    arena_reset(&row->sketches);
    for (size_t change = 0; change < row->change_count; change++) {
        struct mutation_list list = row->changes[change].list;
        for (size_t index = 0; index < list.count; index++) {
            apply(row, table, &list.mutations[index]);
        }
    }
    if (row->count > 0) {
        qsort(row->cells, row->count, sizeof *row->cells, compare_cells);
    }
    hide_condemned(row, now);
}

const struct plain_cell *plain_row_find(const struct plain_row *row, struct bytes family,
                                        struct bytes qualifier)
{
    for (size_t index = 0; index < row->count; index++) {
        const struct plain_cell *cell = &row->cells[index];
        if (bytes_equal(cell->family->name, family) && bytes_equal(cell->qualifier, qualifier)) {
            return cell;
        }
    }
    return NULL;
}

static bool cell_matches(const struct plain_cell *expected, const struct cell *actual,
                         struct cell_source *source, struct status *difference)
{
    uint64_t total = htobe64((uint64_t)expected->total);
    enum aggregator aggregator = expected->family->aggregator;
    bool totals = aggregator >= AGGREGATOR_SUM && aggregator <= AGGREGATOR_MAXIMUM;
    struct bytes value = totals ? bytes_of(&total, sizeof total) : expected->value;
    if (actual == NULL) {
        status_set(difference, STATUS_DATA_LOSS, "found nothing");
    } else if (bytes_equal(actual->family, expected->family->name) &&
               bytes_equal(actual->qualifier, expected->qualifier) &&
               actual->timestamp == expected->timestamp &&
               bytes_equal(source->load_value(source), value)) {
        return true;
    } else {
        status_set(difference, STATUS_DATA_LOSS, "found %s:%s@%" PRId64 "=%s",
                   bytes_quote(actual->family).text, bytes_quote(actual->qualifier).text,
                   actual->timestamp, bytes_quote(source->load_value(source)).text);
    }
    status_add_context(
        difference, "expected %s:%s@%" PRId64 "=%s", bytes_quote(expected->family->name).text,
        bytes_quote(expected->qualifier).text, expected->timestamp, bytes_quote(value).text);
    return false;
}

bool plain_row_matches(const struct plain_row *row, size_t first, struct cell_source *source,
                       struct status *difference)
{
    for (size_t index = first; index < row->count; index++) {
        if (!cell_matches(&row->cells[index], source->next(source), source, difference)) {
            return false;
        }
    }
    const struct cell *extra = source->next(source);
    return extra == NULL ||
           FAIL(difference, STATUS_DATA_LOSS, "expected no more cells, found %s:%s@%" PRId64,
                bytes_quote(extra->family).text, bytes_quote(extra->qualifier).text,
                extra->timestamp);
}

void plain_row_clear(struct plain_row *row)
{
    row->count = 0;
    row->change_count = 0;
}

void plain_row_free(struct plain_row *row)
{
    free(row->cells);
    free(row->changes);
    arena_free(&row->sketches);
}
