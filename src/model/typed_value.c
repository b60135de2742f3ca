#include "model/typed_value.h"

#include "base/assert.h"
#include "base/reader.h"

enum {
    INTEGER_SIZE = sizeof(int64_t),
    PADDED = 0x80,
};

size_t typed_value_size(struct typed_value value)
{
    if (typed_value_has_bytes(value)) {
        return value.bytes.size;
    }
    return value.type == VALUE_BOOLEAN ? 1 : INTEGER_SIZE;
}

struct bytes typed_value_encode(struct typed_value value, struct arena *arena)
{
    uint64_t number = htobe64((uint64_t)value.integer);
    struct bytes payload = value.bytes;
    if (!typed_value_has_bytes(value)) {
        payload =
            bytes_skip(bytes_of(&number, sizeof number), sizeof number - typed_value_size(value));
    }
    if (value.type == VALUE_INTEGER) {
        return arena_copy(arena, payload);
    }
    size_t size = 1 + payload.size;
    uint8_t *stored = arena_allocate(arena, size + 1);
    stored[0] = (uint8_t)value.type;
    bytes_copy_to(stored + 1, payload);
    if (size == INTEGER_SIZE) {
        stored[0] |= PADDED;
        stored[size++] = 0;
    }
    return bytes_of(stored, size);
}

struct typed_value typed_value_decode(struct bytes stored)
{
    struct reader reader = reader_of(stored);
    if (stored.size == INTEGER_SIZE) {
        return typed_integer((int64_t)reader_uint64(&reader));
    }
    uint8_t first = reader_byte(&reader);
    struct typed_value value = {.type = (enum value_type)(first & ~PADDED)};
    if (value.type == VALUE_DOUBLE) {
        value.integer = (int64_t)reader_uint64(&reader);
    } else if (value.type == VALUE_BOOLEAN) {
        value.integer = reader_byte(&reader) != 0;
    } else if (!typed_value_has_bytes(value)) {
        reader_fail(&reader);
    } else if (first & PADDED) {
        value.bytes = reader_take(&reader, INTEGER_SIZE - 1);
        reader_byte(&reader);
    } else {
        value.bytes = reader_take(&reader, reader.rest.size);
    }
    return reader_finished(&reader) ? value
                                    : (struct typed_value){.type = VALUE_BINARY, .bytes = stored};
}

struct typed_cell typed_cell_load(struct cell_source *source, const struct cell *cell)
{
    bool is_loaded = cell->value.data != NULL || cell->value.size == 0;
    return (struct typed_cell){
        .name = cell->qualifier,
        .value = typed_value_decode(is_loaded ? cell->value : source->load_value(source)),
        .timestamp = cell->timestamp,
    };
}

int typed_value_compare(struct typed_value left, struct typed_value right)
{
    ASSERT(left.type == right.type);
    if (typed_value_has_bytes(left)) {
        return bytes_compare(left.bytes, right.bytes);
    }
    if (left.type == VALUE_DOUBLE) {
        return COMPARE(left.real, right.real);
    }
    return COMPARE(left.integer, right.integer);
}
