/* tablestore_driver.c: a row has one BINARY key column and one attribute. A write is a PutRow. */
#include "api/tablestore/plain_buffer.h"
#include "bench/driver.h"
#include "bench/message.h"

#define TABLE bytes_of_string("bench")
#define KEY_COLUMN bytes_of_string("key")
#define COLUMN bytes_of_string("column")

/* Field numbers, each after the name of its message. A table's name is always the first field. */
enum {
    TABLE_NAME = 1,
    CREATE_META = 1,
    CREATE_THROUGHPUT = 2,
    CREATE_OPTIONS = 3,
    META_KEY = 2,
    KEY_NAME = 1,
    KEY_TYPE = 2,
    THROUGHPUT_UNITS = 1,
    OPTIONS_TIME_TO_LIVE = 1,
    OPTIONS_MAX_VERSIONS = 2,
    WRITE_TYPE = 1,
    WRITE_ROW = 2,
    WRITE_CONDITION = 3,
    WRITE_RETURN = 4,
    CONDITION_EXISTENCE = 1,
    RETURN_TYPE = 1,
    RETURN_COLUMNS = 2,
    BATCH_TABLES = 1,
    TABLE_ROWS = 2,
    GET_KEY = 2,
    GET_MAX_VERSIONS = 5,
    RANGE_DIRECTION = 2,
    RANGE_START = 7,
    RANGE_END = 8,

    RESPONSE_ROWS = 2,
    ROW_IS_OK = 1,
};

enum {
    TYPE_BINARY = 3,
    TYPE_PUT = 1,
    RETURN_AFTER_MODIFY = 2,
};

static void encode_create_table(const struct operation *operation, struct buffer *request)
{
    (void)operation;
    size_t meta = message_open(request, CREATE_META);
    wire_put_bytes(request, TABLE_NAME, TABLE);
    size_t key = message_open(request, META_KEY);
    wire_put_bytes(request, KEY_NAME, KEY_COLUMN);
    wire_put_varint(request, KEY_TYPE, TYPE_BINARY);
    message_close(request, key);
    message_close(request, meta);

    size_t throughput = message_open(request, CREATE_THROUGHPUT);
    wire_put_bytes(request, THROUGHPUT_UNITS, BYTES_EMPTY);
    message_close(request, throughput);

    size_t options = message_open(request, CREATE_OPTIONS);
    wire_put_varint(request, OPTIONS_TIME_TO_LIVE, (uint64_t)INT64_C(-1));
    wire_put_varint(request, OPTIONS_MAX_VERSIONS, 1);
    message_close(request, options);
}

static struct typed_value binary(struct bytes value)
{
    return (struct typed_value){.type = VALUE_BINARY, .bytes = value};
}

/* `attribute` may be NULL. */
static void put_row(struct buffer *request, uint32_t number, struct key key,
                    const struct plain_cell *attribute)
{
    struct typed_cell key_cell = {.name = KEY_COLUMN, .value = binary(BYTES_OF(key))};
    struct buffer encoded = {0};
    struct plain_writer writer = plain_writer_begin(&encoded, (struct typed_cells){&key_cell, 1});
    if (attribute != NULL) {
        plain_writer_add(&writer, attribute);
    }
    plain_writer_end(&writer);
    wire_put_bytes(request, number, buffer_bytes(&encoded));
    buffer_free(&encoded);
}

static void put_change(struct buffer *request, struct key key, const struct plain_cell *attribute,
                       bool expects_row)
{
    put_row(request, WRITE_ROW, key, attribute);
    size_t condition = message_open(request, WRITE_CONDITION);
    wire_put_varint(request, CONDITION_EXISTENCE, expects_row);
    message_close(request, condition);
}

static void put_value(const struct operation *operation, uint32_t row, struct buffer *request)
{
    struct value value = operation_value(operation, row);
    struct plain_cell cell = {.name = COLUMN, .value = binary(BYTES_OF(value))};
    put_change(request, operation_key(operation, row), &cell,
               operation->kind == OPERATION_CONDITIONAL_WRITE);
}

static void encode_write(const struct operation *operation, struct buffer *request)
{
    wire_put_bytes(request, TABLE_NAME, TABLE);
    put_value(operation, operation->rows[0], request);
}

static void encode_batch(const struct operation *operation, struct buffer *request)
{
    size_t table = message_open(request, BATCH_TABLES);
    wire_put_bytes(request, TABLE_NAME, TABLE);
    for (size_t index = 0; index < BATCH_ROWS; index++) {
        size_t row = message_open(request, TABLE_ROWS);
        wire_put_varint(request, WRITE_TYPE, TYPE_PUT);
        put_value(operation, operation->rows[index], request);
        message_close(request, row);
    }
    message_close(request, table);
}

static void encode_increment(const struct operation *operation, struct buffer *request)
{
    struct plain_cell cell = {
        .name = COLUMN,
        .value = typed_integer(1),
        .operation = PLAIN_INCREMENT,
    };
    wire_put_bytes(request, TABLE_NAME, TABLE);
    put_change(request, operation_key(operation, operation->rows[0]), &cell, false);
    size_t content = message_open(request, WRITE_RETURN);
    wire_put_varint(request, RETURN_TYPE, RETURN_AFTER_MODIFY);
    wire_put_bytes(request, RETURN_COLUMNS, COLUMN);
    message_close(request, content);
}

static void encode_read(const struct operation *operation, struct buffer *request)
{
    wire_put_bytes(request, TABLE_NAME, TABLE);
    put_row(request, GET_KEY, operation_key(operation, operation->rows[0]), NULL);
    wire_put_varint(request, GET_MAX_VERSIONS, 1);
}

static void encode_scan(const struct operation *operation, struct buffer *request)
{
    wire_put_bytes(request, TABLE_NAME, TABLE);
    wire_put_varint(request, RANGE_DIRECTION, 0);
    wire_put_varint(request, GET_MAX_VERSIONS, 1);
    put_row(request, RANGE_START, operation_key(operation, operation->rows[0]), NULL);
    put_row(request, RANGE_END, operation_key(operation, operation->rows[0] + SCAN_ROWS), NULL);
}

static void check_batch(const struct operation *operation, struct bytes response,
                        struct answer *answer)
{
    (void)operation;
    struct reader reader = reader_of(message_find(response, BATCH_TABLES).bytes);
    struct wire_field row;
    while (message_next(&reader, TABLE_ROWS, &row)) {
        answer_count(answer, message_find(row.bytes, ROW_IS_OK).varint != 0);
    }
}

static void count_row(const struct operation *operation, const struct plain_row *row,
                      struct arena *arena, struct answer *answer)
{
    struct typed_value value = row->attributes.cells[0].value;
    if (operation->kind == OPERATION_INCREMENT) {
        answer_count(answer, value.type == VALUE_INTEGER && value.integer > 0);
    } else {
        answer_count_row(answer, operation, row->key.cells[0].value.bytes,
                         value.type == VALUE_INTEGER ? typed_value_encode(value, arena)
                                                     : value.bytes);
    }
}

static void check_rows(const struct operation *operation, struct bytes response,
                       struct answer *answer)
{
    struct arena arena = {0};
    struct reader reader = plain_buffer_open(message_find(response, RESPONSE_ROWS).bytes);
    while (reader_has_more(&reader) && !answer->wrong) {
        struct plain_row row;
        struct status status;
        if (plain_buffer_next_row(&reader, &arena, &row, &status) && row.key.count == 1 &&
            row.attributes.count == 1) {
            count_row(operation, &row, &arena, answer);
        } else {
            answer_count(answer, false);
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}

const struct driver TABLESTORE_DRIVER = {
    .name = "tablestore",
    .transport = &TABLESTORE_TRANSPORT,
    .methods =
        {
            [OPERATION_CREATE_TABLE] = {"/CreateTable", encode_create_table, check_acknowledgement},
            [OPERATION_WRITE] = {"/PutRow", encode_write, check_acknowledgement},
            [OPERATION_BATCH] = {"/BatchWriteRow", encode_batch, check_batch},
            [OPERATION_CONDITIONAL_WRITE] = {"/PutRow", encode_write, check_acknowledgement},
            [OPERATION_INCREMENT] = {"/UpdateRow", encode_increment, check_rows},
            [OPERATION_READ_COUNTER] = {"/GetRow", encode_read, check_rows},
            [OPERATION_READ] = {"/GetRow", encode_read, check_rows},
            [OPERATION_SCAN] = {"/GetRange", encode_scan, check_rows},
        },
};
