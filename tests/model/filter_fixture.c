/* filter_fixture.c: a cell source that counts what is asked of it. */
#include "tests/model/filter_fixture.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/assert.h"

void test_row_add(struct test_row *row, struct cell cell)
{
    cell.family_number = 1;
    cell.column_number = 1;
    if (row->cell_count > 0) {
        const struct cell *previous = &row->cells[row->cell_count - 1];
        bool same_family = bytes_equal(previous->family, cell.family);
        bool same_column = same_family && bytes_equal(previous->qualifier, cell.qualifier);
        cell.family_number = previous->family_number + !same_family;
        cell.column_number = previous->column_number + !same_column;
    }
    row->cells = memory_grow(row->cells, &row->cell_capacity, row->cell_count + 1, sizeof cell);
    row->cells[row->cell_count++] = cell;
}

void test_row_free(struct test_row *row)
{
    free(row->cells);
    *row = (struct test_row){0};
}

static struct test_row *row_of(struct cell_source *source)
{
    return CONTAINER_OF(source, struct test_row, source);
}

static const struct cell *next_cell(struct cell_source *source)
{
    struct test_row *row = row_of(source);
    if (row->position == row->cell_count) {
        return NULL;
    }
    row->read_count++;
    row->last = row->cells[row->position++];
    if (row->last.value.size >= LARGE_VALUE_SIZE) {
        row->last.value.data = NULL;
    }
    return &row->last;
}

static void skip_column(struct cell_source *source)
{
    struct test_row *row = row_of(source);
    while (row->position < row->cell_count &&
           row->cells[row->position].column_number == row->last.column_number) {
        row->position++;
    }
}

static bool is_before(const struct cell *cell, struct bytes family, struct bytes qualifier)
{
    int order = bytes_compare(cell->family, family);
    return order != 0 ? order < 0 : bytes_compare(cell->qualifier, qualifier) < 0;
}

static void seek(struct cell_source *source, struct bytes family, struct bytes qualifier)
{
    struct test_row *row = row_of(source);
    ASSERT(is_before(&row->last, family, qualifier));
    while (row->position < row->cell_count &&
           is_before(&row->cells[row->position], family, qualifier)) {
        row->position++;
    }
}

static void rewind_row(struct cell_source *source)
{
    row_of(source)->position = 0;
}

static struct bytes load_value(struct cell_source *source)
{
    struct test_row *row = row_of(source);
    row->load_count++;
    return row->cells[row->position - 1].value;
}

struct cell_source *test_row_open(struct test_row *row)
{
    row->source = (struct cell_source){next_cell, skip_column, seek, rewind_row, load_value};
    row->position = 0;
    row->read_count = 0;
    row->load_count = 0;
    return &row->source;
}

bool describe_cell(void *buffer, const struct cell *cell)
{
    char timestamp[32];
    snprintf(timestamp, sizeof timestamp, "@%" PRId64 "=", cell->timestamp);
    buffer_append(buffer, cell->family);
    buffer_put_byte(buffer, ':');
    buffer_append(buffer, cell->qualifier);
    buffer_append(buffer, bytes_of_string(timestamp));
    buffer_append(buffer, cell->value);
    if (cell->label.size > 0) {
        buffer_put_byte(buffer, '[');
        buffer_append(buffer, cell->label);
        buffer_put_byte(buffer, ']');
    }
    buffer_put_byte(buffer, ' ');
    return true;
}
