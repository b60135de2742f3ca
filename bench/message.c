#include "bench/message.h"

/* Leaves one byte for the size, which is enough for most messages. */
size_t message_open(struct buffer *buffer, uint32_t number)
{
    wire_put_header(buffer, number, 0);
    return buffer->size;
}

void message_close(struct buffer *buffer, size_t start)
{
    size_t size = buffer->size - start;
    size_t extra = varint_size(size) - 1;
    if (extra > 0) {
        buffer_reserve(buffer, extra);
        memmove(buffer->data + start + extra, buffer->data + start, size);
    }
    buffer->size = start - 1;
    buffer_put_varint(buffer, size);
    buffer->size += size;
}

bool message_next(struct reader *reader, uint32_t number, struct wire_field *field)
{
    while (wire_next_field(reader, field)) {
        if (field->number == number) {
            return true;
        }
    }
    return false;
}

struct wire_field message_find(struct bytes message, uint32_t number)
{
    struct reader reader = reader_of(message);
    struct wire_field field;
    return message_next(&reader, number, &field) ? field : (struct wire_field){0};
}
