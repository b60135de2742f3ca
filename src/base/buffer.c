#include "base/buffer.h"

#include "base/memory.h"

#define SMALLEST_CAPACITY ((size_t)64)
#define LARGEST_IDLE_CAPACITY (2 * MIB)

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > LARGEST_IDLE_CAPACITY) {
        buffer_free(buffer);
    }
    buffer->size = 0;
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = MAX(buffer->size + extra, SMALLEST_CAPACITY);
    buffer->data = memory_grow(buffer->data, &buffer->capacity, needed, 1);
}

void buffer_advance_past_prefix(struct buffer *prefix)
{
    while (prefix->size > 0 && prefix->data[prefix->size - 1] == UINT8_MAX) {
        prefix->size--;
    }
    if (prefix->size > 0) {
        prefix->data[prefix->size - 1]++;
    }
}
