/* buffer.h: a growing array of bytes, and the encodings that reader.h reads back. */
#ifndef ROWBOAT_BASE_BUFFER_H
#define ROWBOAT_BASE_BUFFER_H

#include <endian.h>

#include "base/bytes.h"

enum {
    VARINT_MAX_SIZE = 10
};

/* A zeroed buffer is empty. Growth moves `data`. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Frees the bytes and leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);

/* Empties a buffer that is reused, and gives back its memory if one use made it large. */
void buffer_clear(struct buffer *buffer);

void buffer_grow(struct buffer *buffer, size_t extra);

/* Returns room for `extra` bytes at the end, without counting them in `size`. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->data == NULL || buffer->capacity - buffer->size < extra) {
        buffer_grow(buffer, extra);
    }
    return buffer->data + buffer->size;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return bytes_of(buffer->data, buffer->size);
}

static inline void buffer_append(struct buffer *buffer, struct bytes source)
{
    bytes_copy_to(buffer_reserve(buffer, source.size), source);
    buffer->size += source.size;
}

static inline void buffer_append_all(struct buffer *buffer, const struct bytes *parts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        buffer_append(buffer, parts[index]);
    }
}

/* Replaces the contents. `source` must lie outside the buffer. */
static inline void buffer_assign(struct buffer *buffer, struct bytes source)
{
    buffer->size = 0;
    buffer_append(buffer, source);
}

static inline void buffer_put_byte(struct buffer *buffer, uint8_t value)
{
    *buffer_reserve(buffer, 1) = value;
    buffer->size++;
}

/* Fixed-width integers are big-endian, so that keys made of them sort by value. */
static inline void buffer_put_uint32(struct buffer *buffer, uint32_t value)
{
    uint32_t encoded = htobe32(value);
    buffer_append(buffer, bytes_of(&encoded, sizeof encoded));
}

static inline void buffer_put_uint64(struct buffer *buffer, uint64_t value)
{
    uint64_t encoded = htobe64(value);
    buffer_append(buffer, bytes_of(&encoded, sizeof encoded));
}

/* Seven bits a byte, lowest first, as in Protocol Buffers. */
static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *cursor = buffer_reserve(buffer, VARINT_MAX_SIZE);
    for (; value >= 0x80; value >>= 7) {
        *cursor++ = (uint8_t)(value | 0x80);
    }
    *cursor++ = (uint8_t)value;
    buffer->size = (size_t)(cursor - buffer->data);
}

static inline size_t varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

/* The size as a varint, then the bytes. */
static inline void buffer_put_bytes(struct buffer *buffer, struct bytes value)
{
    buffer_put_varint(buffer, value.size);
    buffer_append(buffer, value);
}

/* Turns a prefix into the first key after all that start with it. The result is empty if there is
 * no such key, which is how a range without an end is written. */
void buffer_advance_past_prefix(struct buffer *prefix);

#endif
