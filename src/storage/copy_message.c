#include "storage/copy_message.h"

#include <xxhash.h>

#include "base/reader.h"
#include "storage/database.h"

enum {
    MESSAGE_VERSION = 1
};

static uint64_t checksum(struct bytes header, struct bytes data)
{
    return XXH3_64bits_withSeed(header.data, header.size, database_checksum(data));
}

void copy_message_send(const struct copy_link *link, uint32_t node_id,
                       const struct copy_message *message)
{
    struct buffer header = {0};
    buffer_put_byte(&header, MESSAGE_VERSION);
    buffer_put_varint(&header, DATABASE_FORMAT_VERSION);
    buffer_put_byte(&header, (uint8_t)message->kind);
    buffer_put_uint64(&header, message->image);
    buffer_put_varint(&header, message->index);
    buffer_put_varint(&header, message->size);
    buffer_put_varint(&header, message->offset);
    buffer_put_uint64(&header, checksum(buffer_bytes(&header), message->data));
    struct bytes parts[] = {buffer_bytes(&header), message->data};
    link->handlers->send(link->context, node_id, parts, COUNT_OF(parts));
    buffer_free(&header);
}

bool copy_message_decode(struct bytes encoded, struct copy_message *message)
{
    struct reader reader = reader_of(encoded);
    if (reader_byte(&reader) != MESSAGE_VERSION) {
        return false;
    }
    message->from_later_release = !database_version_is_known(reader_varint(&reader));
    message->kind = (enum copy_message_kind)reader_byte(&reader);
    message->image = reader_uint64(&reader);
    message->index = reader_varint(&reader);
    message->size = reader_varint(&reader);
    message->offset = reader_varint(&reader);
    struct bytes header = bytes_of(encoded.data, encoded.size - reader.rest.size);
    uint64_t expected = reader_uint64(&reader);
    message->data = reader.rest;
    return !reader.failed && checksum(header, message->data) == expected;
}
