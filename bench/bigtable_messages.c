#include "bench/bigtable_messages.h"

#define TIMESTAMP MILLISECOND
#define COUNTER_QUALIFIER "count"

/* Field numbers, each after the name of its message. */
enum {
    CREATE_TABLE_PARENT = 1,
    CREATE_TABLE_ID = 2,
    CREATE_TABLE_TABLE = 3,
    TABLE_FAMILIES = 3,
    MAP_KEY = 1,
    MAP_VALUE = 2,
    FAMILY_VALUE_TYPE = 3,
    TYPE_INT64 = 5,
    TYPE_AGGREGATE = 6,
    INT64_ENCODING = 1,
    ENCODING_BIG_ENDIAN = 1,
    AGGREGATE_INPUT_TYPE = 1,
    AGGREGATE_SUM = 4,

    MUTATION_SET_CELL = 1,
    MUTATION_ADD_TO_CELL = 5,
    WRITE_FAMILY = 1, /* These four serve SetCell, AddToCell and ReadModifyWriteRule. */
    WRITE_QUALIFIER = 2,
    WRITE_TIMESTAMP = 3,
    WRITE_VALUE = 4,
    VALUE_INTEGER = 6,
    VALUE_RAW = 8,
    VALUE_RAW_TIMESTAMP = 9,
    READ_MODIFY_WRITE_RULES = 3,
    ROW_SET_KEYS = 1,
    ROW_SET_RANGES = 2,
    RANGE_START_CLOSED = 1,
    RANGE_END_OPEN = 3,

    RESPONSE_CHUNKS = 1,
    CHUNK_ROW_KEY = 1,
    CHUNK_FAMILY = 2,
    CHUNK_QUALIFIER = 3,
    CHUNK_VALUE = 6,
    CHUNK_COMMIT_ROW = 9,
    WRAPPER_VALUE = 1,
    RESPONSE_ROW = 1,
    ROW_FAMILIES = 2,
    FAMILY_COLUMNS = 2,
    COLUMN_CELLS = 2,
    CELL_VALUE = 2,
};

static void put_int64_type(struct buffer *request, uint32_t number)
{
    size_t type = message_open(request, number);
    size_t int64 = message_open(request, TYPE_INT64);
    size_t encoding = message_open(request, INT64_ENCODING);
    wire_put_bytes(request, ENCODING_BIG_ENDIAN, BYTES_EMPTY);
    message_close(request, encoding);
    message_close(request, int64);
    message_close(request, type);
}

static void put_sum_type(struct buffer *request, uint32_t number)
{
    size_t type = message_open(request, number);
    size_t aggregate = message_open(request, TYPE_AGGREGATE);
    put_int64_type(request, AGGREGATE_INPUT_TYPE);
    wire_put_bytes(request, AGGREGATE_SUM, BYTES_EMPTY);
    message_close(request, aggregate);
    message_close(request, type);
}

static void put_family(struct buffer *request, const char *name, bool sums)
{
    size_t entry = message_open(request, TABLE_FAMILIES);
    wire_put_bytes(request, MAP_KEY, bytes_of_string(name));
    size_t family = message_open(request, MAP_VALUE);
    if (sums) {
        put_sum_type(request, FAMILY_VALUE_TYPE);
    }
    message_close(request, family);
    message_close(request, entry);
}

void bigtable_put_create_table(struct buffer *request)
{
    wire_put_bytes(request, CREATE_TABLE_PARENT, bytes_of_string(BIGTABLE_INSTANCE));
    wire_put_bytes(request, CREATE_TABLE_ID, bytes_of_string(BIGTABLE_TABLE_ID));
    size_t table = message_open(request, CREATE_TABLE_TABLE);
    put_family(request, "a", false);
    put_family(request, "b", false);
    put_family(request, "sum", true);
    message_close(request, table);
}

void bigtable_put_table_name(struct buffer *request)
{
    wire_put_bytes(request, REQUEST_TABLE_NAME,
                   bytes_of_string(BIGTABLE_INSTANCE "/tables/" BIGTABLE_TABLE_ID));
}

void bigtable_put_row(struct buffer *request, struct bytes key)
{
    bigtable_put_table_name(request);
    wire_put_bytes(request, REQUEST_ROW_KEY, key);
}

void bigtable_put_read(struct buffer *request, struct bytes key)
{
    bigtable_put_table_name(request);
    size_t rows = message_open(request, READ_ROWS_ROWS);
    wire_put_bytes(request, ROW_SET_KEYS, key);
    message_close(request, rows);
}

void bigtable_put_scan(struct buffer *request, struct bytes start, struct bytes end)
{
    bigtable_put_table_name(request);
    size_t rows = message_open(request, READ_ROWS_ROWS);
    size_t range = message_open(request, ROW_SET_RANGES);
    wire_put_bytes(request, RANGE_START_CLOSED, start);
    wire_put_bytes(request, RANGE_END_OPEN, end);
    message_close(request, range);
    message_close(request, rows);
}

void bigtable_put_set_cell(struct buffer *request, uint32_t number, const char *family,
                           struct bytes qualifier, struct bytes value)
{
    size_t mutation = message_open(request, number);
    size_t set = message_open(request, MUTATION_SET_CELL);
    wire_put_bytes(request, WRITE_FAMILY, bytes_of_string(family));
    wire_put_bytes(request, WRITE_QUALIFIER, qualifier);
    wire_put_varint(request, WRITE_TIMESTAMP, TIMESTAMP);
    wire_put_bytes(request, WRITE_VALUE, value);
    message_close(request, set);
    message_close(request, mutation);
}

static void put_number_value(struct buffer *request, uint32_t number, uint32_t kind, uint64_t value)
{
    wire_put_header(request, number, wire_varint_size(kind, value));
    wire_put_varint(request, kind, value);
}

void bigtable_put_add_to_cell(struct buffer *request, uint32_t number)
{
    size_t mutation = message_open(request, number);
    size_t add = message_open(request, MUTATION_ADD_TO_CELL);
    wire_put_bytes(request, WRITE_FAMILY, bytes_of_string("sum"));
    size_t qualifier = message_open(request, WRITE_QUALIFIER);
    wire_put_bytes(request, VALUE_RAW, bytes_of_string(COUNTER_QUALIFIER));
    message_close(request, qualifier);
    put_number_value(request, WRITE_TIMESTAMP, VALUE_RAW_TIMESTAMP, TIMESTAMP);
    put_number_value(request, WRITE_VALUE, VALUE_INTEGER, 1);
    message_close(request, add);
    message_close(request, mutation);
}

void bigtable_put_increment(struct buffer *request)
{
    size_t rule = message_open(request, READ_MODIFY_WRITE_RULES);
    wire_put_bytes(request, WRITE_FAMILY, bytes_of_string("a"));
    wire_put_bytes(request, WRITE_QUALIFIER, bytes_of_string(COUNTER_QUALIFIER));
    wire_put_varint(request, WRITE_VALUE, 1);
    message_close(request, rule);
}

static void read_chunk_field(const struct wire_field *field, struct chunk *chunk)
{
    switch (field->number) {
    case CHUNK_ROW_KEY:
        chunk->row_key = field->bytes;
        break;
    case CHUNK_FAMILY:
        chunk->family = message_find(field->bytes, WRAPPER_VALUE).bytes;
        break;
    case CHUNK_QUALIFIER:
        chunk->qualifier = message_find(field->bytes, WRAPPER_VALUE).bytes;
        break;
    case CHUNK_VALUE:
        chunk->value = field->bytes;
        break;
    case CHUNK_COMMIT_ROW:
        chunk->commits_row = field->varint != 0;
        break;
    default:
        break;
    }
}

bool bigtable_next_chunk(struct reader *response, struct chunk *chunk)
{
    struct wire_field field;
    if (!message_next(response, RESPONSE_CHUNKS, &field)) {
        return false;
    }
    *chunk = (struct chunk){0};
    struct reader fields = reader_of(field.bytes);
    while (wire_next_field(&fields, &field)) {
        read_chunk_field(&field, chunk);
    }
    if (fields.failed) {
        reader_fail(response);
    }
    return !fields.failed;
}

uint64_t bigtable_incremented_value(struct bytes response)
{
    struct bytes row = message_find(response, RESPONSE_ROW).bytes;
    struct bytes family = message_find(row, ROW_FAMILIES).bytes;
    struct bytes column = message_find(family, FAMILY_COLUMNS).bytes;
    struct bytes cell = message_find(column, COLUMN_CELLS).bytes;
    struct reader value = reader_of(message_find(cell, CELL_VALUE).bytes);
    return reader_uint64(&value);
}
