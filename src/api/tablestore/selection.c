#include "api/tablestore/selection.h"

#include "api/bigtable/message.h"
#include "api/tablestore/responses.h"
#include "api/tablestore/text.h"
#include "model/typed_write.h"

/* The first name after the marker's. */
#define FIRST_COLUMN bytes_of("\0", 1)

static int compare_names(const void *left, const void *right)
{
    return bytes_compare(*(const struct bytes *)left, *(const struct bytes *)right);
}

static bool parse_columns(const struct typed_table *schema, const struct selection_request *request,
                          struct arena *arena, struct selection *selection, struct status *status)
{
    if (!text_check_column_count(request->column_count, status)) {
        return false;
    }
    selection->column_count = request->column_count;
    selection->columns = ARENA_ARRAY(arena, struct bytes, request->column_count);
    for (size_t index = 0; index < request->column_count; index++) {
        struct bytes name = bytes_of_field(request->columns[index]);
        if (!text_check_column_name(name, status)) {
            return false;
        }
        selection->columns[index] = name;
        selection->returns_bare_keys |= typed_table_is_key_column(schema, name);
    }
    qsort(selection->columns, selection->column_count, sizeof(struct bytes), compare_names);
    return true;
}

static bool parse_time_range(const Ots__TimeRange *range, struct selection *selection,
                             struct status *status)
{
    if (range->has_start_time != range->has_end_time ||
        range->has_specific_time == range->has_start_time) {
        return FAIL_INVALID(status, "A time range has a start and an end, or one specific time.");
    }
    int64_t start = range->has_specific_time ? range->specific_time : range->start_time;
    if (!text_check_timestamp(start, status)) {
        return false;
    }
    int64_t end = range->has_specific_time ? start + 1 : range->end_time;
    if (end <= start) {
        return FAIL_INVALID(status, "The start of a time range must be less than its end.");
    }
    selection->start_timestamp = start * MILLISECOND;
    selection->end_timestamp = MIN(end, INT64_MAX / MILLISECOND) * MILLISECOND;
    return true;
}

static bool parse_versions(const struct selection_request *request, struct selection *selection,
                           struct status *status)
{
    if (request->has_max_versions && request->max_versions <= 0) {
        return FAIL_INVALID(status, "The maximum versions cannot be less than or equal to 0.");
    }
    selection->max_versions = request->has_max_versions ? (size_t)request->max_versions : SIZE_MAX;
    if (request->time_range != NULL) {
        return parse_time_range(request->time_range, selection, status);
    }
    return request->has_max_versions ||
           FAIL_INVALID(status, "No version condition is specified while querying row.");
}

bool selection_parse(const struct typed_table *schema, struct selection_request request,
                     struct arena *arena, struct selection *selection, struct status *status)
{
    *selection = (struct selection){
        .start_column =
            request.start_column.len > 0 ? bytes_of_field(request.start_column) : FIRST_COLUMN,
        .end_column = bytes_of_field(request.end_column),
        .end_timestamp = INT64_MAX,
        .returns_bare_keys = request.column_count == 0,
    };
    struct bytes filter = bytes_of_field(request.filter);
    return parse_columns(schema, &request, arena, selection, status) &&
           parse_versions(&request, selection, status) &&
           (filter.size == 0 ||
            filters_parse_read_filter(filter, arena, &selection->filter, status));
}

bool selection_check_response_size(size_t size, struct status *status)
{
    return size <= MAX_RESPONSE_SIZE ||
           FAIL_INVALID(status,
                        "The response would exceed %zu MiB. Ask for fewer rows, columns or "
                        "versions.",
                        MAX_RESPONSE_SIZE / MIB);
}

/* One pass over a row. */
struct pass {
    struct selector *selector;
    const struct selection *selection;
    const struct primary_key *key;
    struct cell_source *cells;
    bool row_exists;
    size_t next_name;       /* In the selection's columns. */
    uint32_t column_number; /* Of the column that is being read. */
    size_t version_count;   /* Taken from that column. */
    size_t column_count;    /* Of those with a version in range, for pagination. */
};

/* Moves `name` on to the first wanted column at or after it. Returns false if there is none. */
static bool find_wanted(struct pass *pass, struct bytes *name)
{
    const struct selection *selection = pass->selection;
    if (bytes_compare(*name, selection->start_column) < 0) {
        *name = selection->start_column;
    }
    if (selection->column_count > 0) {
        while (bytes_compare(selection->columns[pass->next_name], *name) < 0) {
            if (++pass->next_name == selection->column_count) {
                return false;
            }
        }
        *name = selection->columns[pass->next_name];
    }
    const struct read_filter *filter = &selection->filter;
    return (selection->end_column.size == 0 || bytes_compare(*name, selection->end_column) < 0) &&
           (filter->column_limit == 0 ||
            pass->column_count < filter->column_offset + filter->column_limit);
}

/* The next cell of a wanted column, or NULL. */
static const struct cell *next_wanted(struct pass *pass)
{
    const struct cell *cell = NULL;
    while ((cell = pass->cells->next(pass->cells)) != NULL &&
           cell->column_number != pass->column_number) {
        pass->row_exists = true;
        struct bytes wanted = cell->qualifier;
        if (!find_wanted(pass, &wanted)) {
            return NULL;
        }
        if (bytes_equal(wanted, cell->qualifier)) {
            pass->column_number = cell->column_number;
            pass->version_count = 0;
            break;
        }
        pass->cells->seek(pass->cells, TYPED_FAMILY, wanted);
    }
    return cell;
}

static void keep_cell(struct selector *selector, struct typed_cell cell)
{
    cell.name = arena_copy(&selector->copies, cell.name);
    if (typed_value_has_bytes(cell.value)) {
        cell.value.bytes = arena_copy(&selector->copies, cell.value.bytes);
    }
    selector->cells = memory_grow(selector->cells, &selector->cell_capacity,
                                  selector->cell_count + 1, sizeof cell);
    selector->cells[selector->cell_count++] = cell;
}

/* Returns whether older versions of the column may be wanted too. */
static bool take_version(struct pass *pass, const struct cell *cell)
{
    const struct selection *selection = pass->selection;
    if (cell->timestamp >= selection->end_timestamp) {
        return true;
    }
    if (cell->timestamp < selection->start_timestamp ||
        (pass->version_count == 0 && pass->column_count++ < selection->filter.column_offset)) {
        return false;
    }
    keep_cell(pass->selector, typed_cell_load(pass->cells, cell));
    return ++pass->version_count < selection->max_versions;
}

static bool gather(struct pass *pass, struct status *status)
{
    struct selector *selector = pass->selector;
    selector->cell_count = 0;
    arena_reset(&selector->copies);
    for (const struct cell *cell = next_wanted(pass); cell != NULL; cell = next_wanted(pass)) {
        if (!take_version(pass, cell)) {
            pass->cells->skip_column(pass->cells);
        }
        size_t held = selector->copies.size + selector->cell_count * sizeof *selector->cells;
        if (!selection_check_response_size(selector->rows.size + held, status)) {
            return false;
        }
    }
    return true;
}

static struct typed_cells gathered(const struct selector *selector)
{
    return (struct typed_cells){selector->cells, selector->cell_count};
}

static bool judge(const struct typed_condition *comparison, void *context)
{
    const struct pass *pass = context;
    struct typed_cells found =
        filters_find_column(primary_key_cells(pass->key), comparison->column);
    if (found.count == 0) {
        found = filters_find_column(gathered(pass->selector), comparison->column);
    }
    return typed_comparison_holds(comparison, found);
}

bool selector_add_row(struct selector *selector, const struct primary_key *key,
                      struct cell_source *cells, struct status *status)
{
    const struct selection *selection = selector->selection;
    struct pass pass = {.selector = selector, .selection = selection, .key = key, .cells = cells};
    if (!gather(&pass, status)) {
        return false;
    }
    if (selector->cell_count == 0 && !(pass.row_exists && selection->returns_bare_keys)) {
        return true;
    }
    selector->scanned_size +=
        response_cells_size(primary_key_cells(key)) + response_cells_size(gathered(selector));
    if (typed_condition_holds(&selection->filter.condition, judge, &pass)) {
        plain_buffer_put_result(&selector->rows, primary_key_cells(key), gathered(selector));
        selector->row_count++;
    }
    return true;
}

void selector_free(struct selector *selector)
{
    buffer_free(&selector->rows);
    free(selector->cells);
    arena_free(&selector->copies);
}
