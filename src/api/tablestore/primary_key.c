#include "api/tablestore/primary_key.h"

#include "api/bigtable/message.h"
#include "api/tablestore/text.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
    MAX_KEY_VALUE_SIZE = 1024,
    ESCAPED_ZERO = 0xff,
    TERMINATOR = 0x01,
};

static enum value_type type_of_column(const Ots__PrimaryKeySchema *column)
{
    if (column->type == OTS__PRIMARY_KEY_TYPE__INTEGER) {
        return VALUE_INTEGER;
    }
    return column->type == OTS__PRIMARY_KEY_TYPE__STRING ? VALUE_STRING : VALUE_BINARY;
}

static const char *type_name(enum value_type type)
{
    static const char *const NAMES[] = {
        [VALUE_INTEGER] = "VT_INTEGER", [VALUE_DOUBLE] = "VT_DOUBLE",
        [VALUE_BOOLEAN] = "VT_BOOLEAN", [VALUE_STRING] = "VT_STRING",
        [VALUE_BINARY] = "VT_BLOB",
    };
    return NAMES[type];
}

static bool fail_type(const char *type, struct status *status)
{
    return FAIL_INVALID(status, "%s is an invalid type for the primary key.", type);
}

static bool check_value(const Ots__PrimaryKeySchema *column, const struct plain_cell *cell,
                        struct status *status)
{
    struct typed_value value = cell->value;
    if (value.type == VALUE_DOUBLE || value.type == VALUE_BOOLEAN) {
        return fail_type(type_name(value.type), status);
    }
    if (value.type != type_of_column(column)) {
        return FAIL(status, STATUS_INVALID_KEY, "Validate PK type fail. Input: %s, Meta: %s.",
                    type_name(value.type), type_name(type_of_column(column)));
    }
    return value.bytes.size <= MAX_KEY_VALUE_SIZE ||
           FAIL_INVALID(status,
                        "The length of primary key column: '%s' exceeds the MaxLength:%d with "
                        "CurrentLength:%zu.",
                        text_show(cell->name).text, MAX_KEY_VALUE_SIZE, value.bytes.size);
}

static bool check_cell(const Ots__PrimaryKeySchema *column, const struct plain_cell *cell,
                       struct status *status)
{
    if (cell->content == PLAIN_NOTHING || cell->operation != PLAIN_PUT || cell->has_timestamp) {
        return FAIL_INVALID(status, "Primary key column '%s' must have a value and nothing else.",
                            text_show(cell->name).text);
    }
    if (!bytes_equal(cell->name, bytes_of_field(column->name))) {
        return text_check_column_name(cell->name, status) &&
               FAIL(status, STATUS_INVALID_KEY, "Validate PK name fail. Input: %s, Meta: %s.",
                    text_show(cell->name).text, text_show(bytes_of_field(column->name)).text);
    }
    return cell->content != PLAIN_VALUE || check_value(column, cell, status);
}

/* Leaves infinities and placeholders for the caller to judge. */
static bool check_cells(const struct typed_table *schema, struct plain_cells cells,
                        struct status *status)
{
    if (cells.count < 1 || cells.count > MAX_KEY_COLUMNS) {
        return FAIL_INVALID(status, "The number of primary key columns must be in range: [1, %d].",
                            MAX_KEY_COLUMNS);
    }
    if (cells.count != schema->key_count) {
        return FAIL(status, STATUS_INVALID_KEY, "Validate PK size fail. Input: %zu, Meta: %zu.",
                    cells.count, schema->key_count);
    }
    for (size_t index = 0; index < cells.count; index++) {
        if (!check_cell(schema->key_columns[index], &cells.cells[index], status)) {
            return false;
        }
    }
    return true;
}

static void encode_value(struct typed_value value, struct buffer *output)
{
    if (value.type == VALUE_INTEGER) {
        buffer_put_uint64(output, (uint64_t)value.integer ^ SIGN_BIT);
        return;
    }
    for (size_t index = 0; index < value.bytes.size; index++) {
        buffer_put_byte(output, value.bytes.data[index]);
        if (value.bytes.data[index] == 0) {
            buffer_put_byte(output, ESCAPED_ZERO);
        }
    }
    buffer_put_byte(output, 0);
    buffer_put_byte(output, TERMINATOR);
}

static struct typed_value decode_value(struct reader *reader, enum value_type type,
                                       struct arena *arena)
{
    if (type == VALUE_INTEGER) {
        return typed_integer((int64_t)(reader_uint64(reader) ^ SIGN_BIT));
    }
    uint8_t *data = arena_allocate(arena, reader->rest.size);
    size_t size = 0;
    uint8_t byte = 0;
    while ((byte = reader_byte(reader)) != 0 || reader_byte(reader) == ESCAPED_ZERO) {
        data[size++] = byte;
    }
    return (struct typed_value){.type = type, .bytes = bytes_of(data, size)};
}

static bool fail_content(enum plain_content content, struct status *status)
{
    if (content == PLAIN_AUTO_INCREMENT) {
        return fail_type("VT_AUTO_INCREMENT", status);
    }
    return fail_type(content == PLAIN_INF_MIN ? "VT_INF_MIN" : "VT_INF_MAX", status);
}

bool primary_key_parse(const struct typed_table *schema, struct plain_cells cells,
                       bool may_generate, struct arena *arena, struct primary_key *key,
                       struct status *status)
{
    if (!check_cells(schema, cells, status)) {
        return false;
    }
    *key = (struct primary_key){.count = cells.count};
    struct buffer encoded = {0};
    for (size_t index = 0; index < cells.count; index++) {
        const struct plain_cell *cell = &cells.cells[index];
        bool is_generated = cell->content == PLAIN_AUTO_INCREMENT && may_generate &&
                            schema->key_columns[index]->has_option;
        if (cell->content != PLAIN_VALUE && !is_generated) {
            buffer_free(&encoded);
            return fail_content(cell->content, status);
        }
        key->columns[index].name = cell->name;
        key->columns[index].value = is_generated ? typed_integer(0) : cell->value;
        encode_value(key->columns[index].value, &encoded);
        if (is_generated) {
            key->generated_index = index;
            key->generated_end = encoded.size;
        }
    }
    key->encoded = arena_keep(arena, &encoded);
    return true;
}

bool primary_key_parse_buffer(const struct typed_table *schema, struct bytes buffer,
                              struct arena *arena, struct primary_key *key, struct status *status)
{
    struct plain_row row;
    return plain_buffer_decode(buffer, arena, &row, status) &&
           primary_key_parse(schema, row.key, false, arena, key, status);
}

void primary_key_decode(const struct typed_table *schema, struct bytes encoded, struct arena *arena,
                        struct primary_key *key)
{
    *key = (struct primary_key){.encoded = arena_copy(arena, encoded), .count = schema->key_count};
    struct reader reader = reader_of(encoded);
    for (size_t index = 0; index < key->count; index++) {
        const Ots__PrimaryKeySchema *column = schema->key_columns[index];
        key->columns[index].name = bytes_of_field(column->name);
        key->columns[index].value = decode_value(&reader, type_of_column(column), arena);
    }
}

static bool parse_bound(const struct typed_table *schema, struct bytes buffer, struct arena *arena,
                        struct plain_cells *bound, struct status *status)
{
    struct plain_row row;
    if (!plain_buffer_decode(buffer, arena, &row, status) ||
        !check_cells(schema, row.key, status)) {
        return false;
    }
    for (size_t index = 0; index < row.key.count; index++) {
        if (row.key.cells[index].content == PLAIN_AUTO_INCREMENT) {
            return fail_content(PLAIN_AUTO_INCREMENT, status);
        }
    }
    *bound = row.key;
    return true;
}

static int rank(const struct plain_cell *cell)
{
    return (cell->content == PLAIN_INF_MAX) - (cell->content == PLAIN_INF_MIN);
}

/* Bytes will not do: (1, INF_MAX) is below (2, INF_MIN), though no key lies between them. */
static int compare_bounds(struct plain_cells left, struct plain_cells right)
{
    int order = 0;
    for (size_t index = 0; index < left.count && order == 0; index++) {
        order = COMPARE(rank(&left.cells[index]), rank(&right.cells[index]));
        if (order == 0 && left.cells[index].content == PLAIN_VALUE) {
            order = typed_value_compare(left.cells[index].value, right.cells[index].value);
        }
    }
    return order;
}

/* Finds the first row key above a bound. One that names a row counts as just below it, unless
 * `after_row`. Returns false, with an empty key, if the bound is above every key. */
static bool find_position(struct plain_cells bound, bool after_row, struct arena *arena,
                          struct bytes *key)
{
    struct buffer prefix = {0};
    size_t index = 0;
    for (; index < bound.count && bound.cells[index].content == PLAIN_VALUE; index++) {
        encode_value(bound.cells[index].value, &prefix);
    }
    bool is_after = index < bound.count ? bound.cells[index].content == PLAIN_INF_MAX : after_row;
    if (is_after) {
        buffer_advance_past_prefix(&prefix);
    }
    *key = arena_keep(arena, &prefix);
    return !is_after || key->size > 0;
}

bool primary_key_parse_range(const struct typed_table *schema, struct bytes start, struct bytes end,
                             bool backward, struct arena *arena, struct typed_range *range,
                             struct status *status)
{
    struct plain_cells low;
    struct plain_cells high;
    if (!parse_bound(schema, start, arena, backward ? &high : &low, status) ||
        !parse_bound(schema, end, arena, backward ? &low : &high, status)) {
        return false;
    }
    if (compare_bounds(low, high) >= 0) {
        return FAIL_INVALID(status, backward ? "Begin key must more than end key in BACKWARD"
                                             : "Begin key must less than end key in FORWARD");
    }
    struct key_range *keys = &range->keys;
    bool has_start = find_position(low, backward, arena, &keys->start);
    bool has_end = find_position(high, backward, arena, &keys->end);
    range->is_empty = !has_start || (has_end && bytes_compare(keys->start, keys->end) >= 0);
    return true;
}
