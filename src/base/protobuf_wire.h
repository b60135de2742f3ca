/* protobuf_wire.h: the Protocol Buffers wire format, for messages too hot or too large to go
 * through generated code. */
#ifndef ROWBOAT_BASE_PROTOBUF_WIRE_H
#define ROWBOAT_BASE_PROTOBUF_WIRE_H

#include "base/buffer.h"
#include "base/reader.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2, /* Also strings and nested messages. */
    WIRE_FIXED32 = 5,
};

struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t varint;    /* Zero unless the type is WIRE_VARINT. */
    struct bytes bytes; /* For the other types. Borrowed; fixed-width values are little-endian. */
};

static inline uint64_t wire_tag(uint32_t number, enum wire_type type)
{
    return (uint64_t)number << 3 | type;
}

/* A signed value is cast to int64_t first, and then to uint64_t. */
static inline void wire_put_varint(struct buffer *buffer, uint32_t number, uint64_t value)
{
    buffer_put_varint(buffer, wire_tag(number, WIRE_VARINT));
    buffer_put_varint(buffer, value);
}

/* Starts a length-delimited field, whose `size` bytes the caller appends. */
static inline void wire_put_header(struct buffer *buffer, uint32_t number, size_t size)
{
    buffer_put_varint(buffer, wire_tag(number, WIRE_BYTES));
    buffer_put_varint(buffer, size);
}

static inline void wire_put_bytes(struct buffer *buffer, uint32_t number, struct bytes value)
{
    wire_put_header(buffer, number, value.size);
    buffer_append(buffer, value);
}

/* What wire_put_varint() appends. */
static inline size_t wire_varint_size(uint32_t number, uint64_t value)
{
    return varint_size(wire_tag(number, WIRE_VARINT)) + varint_size(value);
}

/* A whole length-delimited field with `size` bytes of contents. */
static inline size_t wire_bytes_size(uint32_t number, size_t size)
{
    return varint_size(wire_tag(number, WIRE_BYTES)) + varint_size(size) + size;
}

/* Reads the next field. Returns false at the end of the message and on malformed input, which
 * reader_finished() tells apart. Groups count as malformed. */
static inline bool wire_next_field(struct reader *reader, struct wire_field *field)
{
    if (!reader_has_more(reader)) {
        return false;
    }
    uint64_t tag = reader_bounded(reader, UINT32_MAX);
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .type = (enum wire_type)(tag & 7)};
    switch (field->type) {
    case WIRE_VARINT:
        field->varint = reader_varint(reader);
        break;
    case WIRE_FIXED64:
        field->bytes = reader_take(reader, sizeof(uint64_t));
        break;
    case WIRE_BYTES:
        field->bytes = reader_bytes(reader);
        break;
    case WIRE_FIXED32:
        field->bytes = reader_take(reader, sizeof(uint32_t));
        break;
    default:
        reader_fail(reader);
    }
    if (field->number == 0) {
        reader_fail(reader);
    }
    return !reader->failed;
}

#endif
