#include "api/tablestore/edits.h"

#include "api/tablestore/text.h"

enum {
    MAX_ADDED_MUTATIONS = 2, /* Beside those of the cells. */
};

#define MAX_ATTRIBUTE_SIZE (2 * MIB)

struct builder {
    const struct write_context *context;
    struct edits *edits;
    struct mutation *mutations;
    size_t delete_count;
};

static struct mutation *add(struct builder *builder, enum mutation_kind kind, struct bytes column)
{
    struct mutation *mutation = &builder->mutations[builder->edits->list.count++];
    *mutation = (struct mutation){.kind = kind, .family = TYPED_FAMILY, .qualifier = column};
    return mutation;
}

static void add_marker(struct builder *builder)
{
    add(builder, MUTATION_SET_CELL, BYTES_EMPTY)->timestamp = SERVER_TIMESTAMP;
}

static bool has_right_parts(const struct plain_cell *cell)
{
    switch (cell->operation) {
    case PLAIN_PUT:
        return cell->content == PLAIN_VALUE;
    case PLAIN_INCREMENT:
        return cell->content == PLAIN_VALUE && !cell->has_timestamp;
    default:
        return cell->content == PLAIN_NOTHING &&
               cell->has_timestamp == (cell->operation == PLAIN_DELETE_ONE_VERSION);
    }
}

static bool check_parts(const struct plain_cell *cell, struct status *status)
{
    static const char *const RULES[] = {
        [PLAIN_PUT] = "a put takes a value that can be stored",
        [PLAIN_DELETE_ALL_VERSIONS] = "deleting all versions takes no value and no timestamp",
        [PLAIN_DELETE_ONE_VERSION] = "deleting one version takes a timestamp and no value",
        [PLAIN_INCREMENT] = "an increment takes an INTEGER and no timestamp",
    };
    bool is_bad_step = cell->operation == PLAIN_INCREMENT && cell->value.type != VALUE_INTEGER;
    return (has_right_parts(cell) && !is_bad_step) ||
           FAIL_INVALID(status, "Invalid cell '%s': %s.", text_show(cell->name).text,
                        RULES[cell->operation]);
}

static bool check_timestamp(const struct write_context *context, const struct plain_cell *cell,
                            struct status *status)
{
    if (!text_check_timestamp(cell->timestamp_millis, status)) {
        return false;
    }
    const Ots__TableOptions *options = context->schema.description->table_options;
    int64_t deviation = options->deviation_cell_version_in_sec;
    int64_t age = context->now / SECOND - cell->timestamp_millis * MILLISECOND / SECOND;
    bool has_expired = options->time_to_live != TIME_TO_LIVE_FOREVER && age > options->time_to_live;
    return cell->operation != PLAIN_PUT || (age > -deviation && age <= deviation && !has_expired) ||
           FAIL_INVALID(status,
                        "Invalid timestamp. Cell:%s. It is further from now than the table's "
                        "deviation or time to live allows.",
                        text_show(cell->name).text);
}

static bool check_cell(const struct write_context *context, Ots__OperationType operation,
                       const struct plain_cell *cell, struct status *status)
{
    if (!text_check_column_name(cell->name, status) || !check_parts(cell, status)) {
        return false;
    }
    if (operation == OTS__OPERATION_TYPE__PUT && cell->operation != PLAIN_PUT) {
        return FAIL_INVALID(status, "Invalid cell '%s': PutRow can only put.",
                            text_show(cell->name).text);
    }
    if (typed_table_is_key_column(&context->schema, cell->name)) {
        return FAIL_INVALID(status,
                            "Duplicated attribute column name with primary key column: '%s' while "
                            "%s row.",
                            text_show(cell->name).text,
                            operation == OTS__OPERATION_TYPE__PUT ? "putting" : "updating");
    }
    if (cell->value.bytes.size > MAX_ATTRIBUTE_SIZE) {
        return FAIL_INVALID(status,
                            "The length of attribute column: '%s' exceeds the MaxLength:%zu with "
                            "CurrentLength:%zu.",
                            text_show(cell->name).text, MAX_ATTRIBUTE_SIZE, cell->value.bytes.size);
    }
    return !cell->has_timestamp || check_timestamp(context, cell, status);
}

static bool check_stands_alone(struct plain_cells cells, const struct plain_cell *increment,
                               struct status *status)
{
    for (size_t index = 0; index < cells.count; index++) {
        const struct plain_cell *other = &cells.cells[index];
        if (other != increment && bytes_equal(other->name, increment->name)) {
            return FAIL_INVALID(status,
                                "Column '%s' is incremented, so it cannot be changed again in the "
                                "same request.",
                                text_show(increment->name).text);
        }
    }
    return true;
}

static void add_cell(struct builder *builder, const struct plain_cell *cell)
{
    int64_t timestamp = cell->timestamp_millis * MILLISECOND;
    builder->edits->size += cell->name.size;
    if (cell->content == PLAIN_NOTHING) {
        struct mutation *deletion = add(builder, MUTATION_DELETE_CELLS, cell->name);
        deletion->timestamp = timestamp;
        deletion->end_timestamp = cell->has_timestamp ? timestamp + 1 : 0;
        builder->delete_count++;
        return;
    }
    bool is_increment = cell->operation == PLAIN_INCREMENT;
    struct mutation *mutation =
        add(builder, is_increment ? MUTATION_INCREMENT : MUTATION_SET_CELL, cell->name);
    mutation->timestamp = cell->has_timestamp ? timestamp : SERVER_TIMESTAMP;
    mutation->value = typed_value_encode(cell->value, builder->context->arena);
    builder->edits->size += typed_value_size(cell->value);
    builder->edits->increment_count += is_increment;
}

static bool add_cells(struct builder *builder, Ots__OperationType operation,
                      struct plain_cells cells, struct status *status)
{
    for (size_t index = 0; index < cells.count; index++) {
        const struct plain_cell *cell = &cells.cells[index];
        if (!check_cell(builder->context, operation, cell, status) ||
            (cell->operation == PLAIN_INCREMENT && !check_stands_alone(cells, cell, status))) {
            return false;
        }
        add_cell(builder, cell);
    }
    return true;
}

static bool build_put(struct builder *builder, struct plain_cells cells, struct status *status)
{
    add(builder, MUTATION_DELETE_ROW, BYTES_EMPTY);
    if (cells.count == 0) {
        add_marker(builder);
    }
    return add_cells(builder, OTS__OPERATION_TYPE__PUT, cells, status);
}

static bool build_update(struct builder *builder, struct plain_cells cells, struct status *status)
{
    if (!builder->context->schema.description->table_options->allow_update) {
        return FAIL_INVALID(status, "The table does not allow UpdateRow.");
    }
    if (cells.count == 0) {
        return FAIL_INVALID(status, "Invalid update row request: missing cells in request.");
    }
    if (!add_cells(builder, OTS__OPERATION_TYPE__UPDATE, cells, status)) {
        return false;
    }
    if (builder->delete_count > 0) {
        add(builder, MUTATION_DELETE_CELLS, BYTES_EMPTY);
        add_marker(builder);
    }
    builder->edits->only_deletes_columns = builder->delete_count == cells.count;
    return true;
}

static bool build_delete(struct builder *builder, struct plain_cells cells, struct status *status)
{
    add(builder, MUTATION_DELETE_ROW, BYTES_EMPTY);
    return cells.count == 0 || FAIL_INVALID(status, "DeleteRow takes no attribute columns.");
}

bool edits_parse(const struct write_context *context, Ots__OperationType operation,
                 const struct plain_row *row, struct edits *edits, struct status *status)
{
    struct plain_cells cells = row->attributes;
    if (cells.count > MAX_COLUMNS) {
        return FAIL_INVALID(status,
                            "The number of attribute columns exceeds the limit, limit count: %d, "
                            "column count: %zu.",
                            MAX_COLUMNS, cells.count);
    }
    if (row->is_delete != (operation == OTS__OPERATION_TYPE__DELETE)) {
        return FAIL_INVALID(status, "The delete marker belongs in DeleteRow, and only there.");
    }
    struct builder builder = {.context = context, .edits = edits};
    builder.mutations = arena_allocate(context->arena, (cells.count + MAX_ADDED_MUTATIONS) *
                                                           sizeof *builder.mutations);
    *edits = (struct edits){.list.mutations = builder.mutations};
    switch (operation) {
    case OTS__OPERATION_TYPE__PUT:
        return build_put(&builder, cells, status);
    case OTS__OPERATION_TYPE__UPDATE:
        return build_update(&builder, cells, status);
    case OTS__OPERATION_TYPE__DELETE:
        return build_delete(&builder, cells, status);
    default:
        return FAIL_INVALID(status, "Invalid operation type: %d.", operation);
    }
}

bool edits_increment(const struct edits *edits, struct bytes column)
{
    for (size_t index = 0; index < edits->list.count; index++) {
        const struct mutation *mutation = &edits->list.mutations[index];
        if (mutation->kind == MUTATION_INCREMENT && bytes_equal(mutation->qualifier, column)) {
            return true;
        }
    }
    return false;
}
