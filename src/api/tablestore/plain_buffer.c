/* plain_buffer.c: numbers are little-endian, and brackets mark optional parts.
 *
 *     buffer   75 00 00 00, rows
 *     row      [01 key cells] [02 attribute cells] [08] 09 checksum
 *     cell     03 04 size32 name [05 size32 value] [06 operation] [07 timestamp64] 0A checksum
 *     value    type, payload; a string or binary has another size32 before its bytes
 *
 * A cell's checksum covers its name, value, timestamp and operation, in that order. A row's covers
 * its cells' checksums and whether it is a delete. */
#include "api/tablestore/plain_buffer.h"

#include <math.h>

#include "api/bigtable/message.h"
#include "api/tablestore/crc8.h"
#include "api/tablestore/text.h"

enum {
    HEADER = 0x75,
    LENGTH_SIZE = sizeof(uint32_t),
    NUMBER_SIZE = sizeof(uint64_t),
};

enum tag {
    TAG_KEY = 0x01,
    TAG_ATTRIBUTES = 0x02,
    TAG_CELL = 0x03,
    TAG_NAME = 0x04,
    TAG_VALUE = 0x05,
    TAG_OPERATION = 0x06,
    TAG_TIMESTAMP = 0x07,
    TAG_DELETE_ROW = 0x08,
    TAG_ROW_CHECKSUM = 0x09,
    TAG_CELL_CHECKSUM = 0x0a,
};

static uint8_t cell_checksum(const struct plain_cell *cell, struct bytes encoded_value)
{
    uint8_t checksum = crc8_add(crc8_add(0, cell->name), encoded_value);
    if (cell->has_timestamp) {
        uint64_t timestamp = htole64((uint64_t)cell->timestamp_millis);
        checksum = crc8_add(checksum, bytes_of(&timestamp, sizeof timestamp));
    }
    return cell->operation == PLAIN_PUT ? checksum : crc8_add_byte(checksum, cell->operation);
}

static uint64_t read_number(struct reader *reader, size_t width)
{
    uint64_t encoded = 0;
    bytes_copy_to(&encoded, reader_take(reader, width));
    return le64toh(encoded);
}

static struct bytes read_sized(struct reader *reader)
{
    return reader_take(reader, read_number(reader, LENGTH_SIZE));
}

static bool accept_tag(struct reader *reader, enum tag tag)
{
    if (!reader_has_more(reader) || reader->rest.data[0] != tag) {
        return false;
    }
    reader_byte(reader);
    return true;
}

static void expect_tag(struct reader *reader, enum tag tag)
{
    if (!accept_tag(reader, tag)) {
        reader_fail(reader);
    }
}

static bool fail_malformed(struct status *status)
{
    return FAIL(status, STATUS_INVALID_ARGUMENT, "data format is invalid.");
}

static bool check_value(struct typed_value value, struct status *status)
{
    if (value.type == VALUE_DOUBLE && !isfinite(value.real)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s can't be set to double value",
                    isnan(value.real) ? "NaN" : "Infinity");
    }
    return value.type != VALUE_STRING ||
           message_check_text(field_of_bytes(value.bytes), "A STRING value", status);
}

static bool decode_content(struct bytes encoded, struct plain_cell *cell, struct status *status)
{
    struct reader reader = reader_of(encoded);
    uint8_t type = reader_byte(&reader);
    if (type >= PLAIN_INF_MIN && type <= PLAIN_AUTO_INCREMENT) {
        cell->content = (enum plain_content)type;
        return reader_finished(&reader) || fail_malformed(status);
    }
    cell->content = PLAIN_VALUE;
    struct typed_value *value = &cell->value;
    value->type = (enum value_type)type;
    if (type == VALUE_INTEGER || type == VALUE_DOUBLE) {
        value->integer = (int64_t)read_number(&reader, NUMBER_SIZE);
    } else if (type == VALUE_BOOLEAN) {
        value->integer = reader_byte(&reader) != 0;
    } else if (typed_value_has_bytes(*value)) {
        value->bytes = read_sized(&reader);
    } else {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Invalid value type: %d.", type);
    }
    return reader_finished(&reader) ? check_value(*value, status) : fail_malformed(status);
}

bool plain_buffer_decode_value(struct bytes encoded, struct typed_value *value,
                               struct status *status)
{
    struct plain_cell cell = {0};
    if (!decode_content(encoded, &cell, status)) {
        return false;
    }
    *value = cell.value;
    return cell.content == PLAIN_VALUE || fail_malformed(status);
}

static enum plain_operation read_operation(struct reader *reader)
{
    uint8_t operation = reader_byte(reader);
    if (operation != PLAIN_DELETE_ALL_VERSIONS && operation != PLAIN_DELETE_ONE_VERSION &&
        operation != PLAIN_INCREMENT) {
        reader_fail(reader);
    }
    return (enum plain_operation)operation;
}

/* Reads what follows TAG_CELL, short of decoding the value. Returns the checksum that was sent. */
static uint8_t read_cell(struct reader *reader, struct plain_cell *cell, struct bytes *value)
{
    expect_tag(reader, TAG_NAME);
    *cell = (struct plain_cell){.name = read_sized(reader)};
    *value = BYTES_EMPTY;
    if (accept_tag(reader, TAG_VALUE)) {
        cell->content = PLAIN_VALUE;
        *value = read_sized(reader);
    }
    if (accept_tag(reader, TAG_OPERATION)) {
        cell->operation = read_operation(reader);
    }
    if (accept_tag(reader, TAG_TIMESTAMP)) {
        cell->has_timestamp = true;
        cell->timestamp_millis = (int64_t)read_number(reader, NUMBER_SIZE);
    }
    expect_tag(reader, TAG_CELL_CHECKSUM);
    return reader_byte(reader);
}

struct decoder {
    struct reader *reader;
    struct arena *arena;
    uint8_t row_checksum;
};

static bool decode_cell(struct decoder *decoder, struct plain_cell *cell, struct status *status)
{
    struct bytes value;
    expect_tag(decoder->reader, TAG_CELL);
    uint8_t checksum = read_cell(decoder->reader, cell, &value);
    if (decoder->reader->failed) {
        return fail_malformed(status);
    }
    if (checksum != cell_checksum(cell, value)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Checksum mismatch in cell '%s'.",
                    text_show(cell->name).text);
    }
    decoder->row_checksum = crc8_add_byte(decoder->row_checksum, checksum);
    return cell->content == PLAIN_NOTHING || decode_content(value, cell, status);
}

static size_t count_cells(struct reader reader)
{
    size_t count = 0;
    for (; accept_tag(&reader, TAG_CELL); count++) {
        struct plain_cell cell;
        struct bytes value;
        read_cell(&reader, &cell, &value);
    }
    return count;
}

static bool decode_cells(struct decoder *decoder, enum tag tag, struct plain_cells *list,
                         struct status *status)
{
    size_t count = accept_tag(decoder->reader, tag) ? count_cells(*decoder->reader) : 0;
    struct plain_cell *cells = arena_allocate(decoder->arena, count * sizeof *cells);
    for (size_t index = 0; index < count; index++) {
        if (!decode_cell(decoder, &cells[index], status)) {
            return false;
        }
    }
    *list = (struct plain_cells){cells, count};
    return true;
}

/* The Node SDK leaves zeros after some rows. */
static void skip_padding(struct reader *reader)
{
    while (reader_has_more(reader)) {
        if (reader_byte(reader) != 0) {
            reader_fail(reader);
        }
    }
}

struct reader plain_buffer_open(struct bytes encoded)
{
    struct reader reader = reader_of(encoded);
    if (read_number(&reader, LENGTH_SIZE) != HEADER) {
        reader_fail(&reader);
    }
    return reader;
}

bool plain_buffer_next_row(struct reader *reader, struct arena *arena, struct plain_row *row,
                           struct status *status)
{
    struct decoder decoder = {.reader = reader, .arena = arena};
    if (!decode_cells(&decoder, TAG_KEY, &row->key, status) ||
        !decode_cells(&decoder, TAG_ATTRIBUTES, &row->attributes, status)) {
        return false;
    }
    row->is_delete = accept_tag(reader, TAG_DELETE_ROW);
    expect_tag(reader, TAG_ROW_CHECKSUM);
    uint8_t checksum = reader_byte(reader);
    if (reader->failed) {
        return fail_malformed(status);
    }
    return checksum == crc8_add_byte(decoder.row_checksum, row->is_delete) ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "Checksum mismatch in row.");
}

bool plain_buffer_decode(struct bytes encoded, struct arena *arena, struct plain_row *row,
                         struct status *status)
{
    struct reader reader = plain_buffer_open(encoded);
    if (!plain_buffer_next_row(&reader, arena, row, status)) {
        return false;
    }
    skip_padding(&reader);
    return !reader.failed || fail_malformed(status);
}

static void put_number(struct buffer *output, uint64_t number, size_t width)
{
    uint64_t encoded = htole64(number);
    buffer_append(output, bytes_of(&encoded, width));
}

static void put_sized(struct buffer *output, struct bytes bytes)
{
    put_number(output, bytes.size, LENGTH_SIZE);
    buffer_append(output, bytes);
}

/* Returns the part that the checksum covers, which lasts until the buffer grows. */
static struct bytes put_value(struct buffer *output, struct typed_value value)
{
    bool is_sized = typed_value_has_bytes(value);
    size_t size = 1 + (is_sized ? LENGTH_SIZE : 0) + typed_value_size(value);
    buffer_put_byte(output, TAG_VALUE);
    put_number(output, size, LENGTH_SIZE);
    buffer_put_byte(output, (uint8_t)value.type);
    if (is_sized) {
        put_sized(output, value.bytes);
    } else {
        put_number(output, (uint64_t)value.integer, typed_value_size(value));
    }
    return bytes_skip(buffer_bytes(output), output->size - size);
}

static void put_cell(struct plain_writer *writer, const struct plain_cell *cell)
{
    struct buffer *output = writer->output;
    buffer_put_byte(output, TAG_CELL);
    buffer_put_byte(output, TAG_NAME);
    put_sized(output, cell->name);
    uint8_t checksum = cell_checksum(cell, put_value(output, cell->value));
    if (cell->operation != PLAIN_PUT) {
        buffer_put_byte(output, TAG_OPERATION);
        buffer_put_byte(output, cell->operation);
    }
    if (cell->has_timestamp) {
        buffer_put_byte(output, TAG_TIMESTAMP);
        put_number(output, (uint64_t)cell->timestamp_millis, NUMBER_SIZE);
    }
    buffer_put_byte(output, TAG_CELL_CHECKSUM);
    buffer_put_byte(output, checksum);
    writer->row_checksum = crc8_add_byte(writer->row_checksum, checksum);
}

struct plain_writer plain_writer_begin(struct buffer *output, struct typed_cells key)
{
    if (output->size == 0) {
        put_number(output, HEADER, LENGTH_SIZE);
    }
    struct plain_writer writer = {.output = output};
    buffer_put_byte(output, TAG_KEY);
    for (size_t index = 0; index < key.count; index++) {
        const struct typed_cell *column = &key.cells[index];
        put_cell(&writer, &(struct plain_cell){.name = column->name, .value = column->value});
    }
    return writer;
}

void plain_writer_add(struct plain_writer *writer, const struct plain_cell *attribute)
{
    if (!writer->has_attributes) {
        buffer_put_byte(writer->output, TAG_ATTRIBUTES);
        writer->has_attributes = true;
    }
    put_cell(writer, attribute);
}

void plain_writer_end(struct plain_writer *writer)
{
    bool is_delete = false;
    buffer_put_byte(writer->output, TAG_ROW_CHECKSUM);
    buffer_put_byte(writer->output, crc8_add_byte(writer->row_checksum, is_delete));
}

void plain_buffer_put_result(struct buffer *output, struct typed_cells key,
                             struct typed_cells attributes)
{
    struct plain_writer writer = plain_writer_begin(output, key);
    for (size_t index = 0; index < attributes.count; index++) {
        struct plain_cell cell = {
            .name = attributes.cells[index].name,
            .value = attributes.cells[index].value,
            .has_timestamp = true,
            .timestamp_millis = attributes.cells[index].timestamp / MILLISECOND,
        };
        plain_writer_add(&writer, &cell);
    }
    plain_writer_end(&writer);
}
