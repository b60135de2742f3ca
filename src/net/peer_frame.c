#include "net/peer_frame.h"

#include <xxhash.h>

#include "base/reader.h"

#define MAGIC "rowboat"

enum {
    PROTOCOL_VERSION = 1,
    HELLO_SIZE = 25,
    CHECKED_HEADER_SIZE = 12,
    HEADER_SIZE = 16,
};

void peer_put_hello(struct buffer *output, const struct peer_hello *hello)
{
    buffer_append(output, bytes_of_string(MAGIC));
    buffer_put_byte(output, PROTOCOL_VERSION);
    buffer_put_uint64(output, hello->deployment_id);
    buffer_put_uint32(output, hello->sender_id);
    buffer_put_uint32(output, hello->receiver_id);
    buffer_put_byte(output, (uint8_t)hello->channel);
}

/* Without it, a damaged size would leave the reader waiting for bytes that never come. */
static uint32_t header_checksum(const uint8_t *header)
{
    return (uint32_t)XXH3_64bits(header, CHECKED_HEADER_SIZE);
}

void peer_put_frame(struct buffer *output, const struct bytes *parts, size_t part_count)
{
    size_t start = output->size;
    buffer_reserve(output, HEADER_SIZE);
    output->size += HEADER_SIZE;
    buffer_append_all(output, parts, part_count);
    struct bytes message = bytes_skip(buffer_bytes(output), start + HEADER_SIZE);

    /* Go back and fill in the header. */
    output->size = start;
    buffer_put_uint32(output, (uint32_t)message.size);
    buffer_put_uint64(output, XXH3_64bits(message.data, message.size));
    buffer_put_uint32(output, header_checksum(output->data + start));
    output->size += message.size;
}

/* Gets the next `size` bytes in one piece, copying only if they do not arrive in one. */
static bool gather(struct peer_decoder *decoder, struct bytes *input, size_t size,
                   struct bytes *part_out)
{
    struct buffer *partial = &decoder->partial;
    if (decoder->partial_is_spent) {
        buffer_clear(partial);
    }
    struct bytes piece = bytes_take_up_to(input, size - partial->size);
    if (piece.size < size) {
        buffer_append(partial, piece);
        piece = buffer_bytes(partial);
    }
    *part_out = piece;
    decoder->partial_is_spent = piece.size == size;
    return piece.size == size;
}

static bool read_hello(struct peer_decoder *decoder, struct bytes part, struct status *status)
{
    struct reader reader = reader_of(part);
    if (!bytes_equal(reader_take(&reader, strlen(MAGIC)), bytes_of_string(MAGIC))) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "it does not speak Rowboat's peer protocol");
    }
    uint8_t version = reader_byte(&reader);
    if (version != PROTOCOL_VERSION) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "it speaks version %u of the peer protocol, and this node version %d", version,
                    PROTOCOL_VERSION);
    }
    decoder->hello.deployment_id = reader_uint64(&reader);
    decoder->hello.sender_id = reader_uint32(&reader);
    decoder->hello.receiver_id = reader_uint32(&reader);
    uint8_t channel = reader_byte(&reader);
    if (channel >= CHANNEL_COUNT) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "it names an unknown channel, %u", channel);
    }
    decoder->hello.channel = (enum channel)channel;
    decoder->greeted = true;
    return true;
}

static bool read_header(struct peer_decoder *decoder, struct bytes part, struct status *status)
{
    struct reader reader = reader_of(part);
    decoder->message_size = reader_uint32(&reader);
    decoder->message_checksum = reader_uint64(&reader);
    if (reader_uint32(&reader) != header_checksum(part.data)) {
        return FAIL(status, STATUS_DATA_LOSS, "a frame's header is damaged");
    }
    size_t max_size = channel_max_message_size(decoder->hello.channel);
    if (decoder->message_size > max_size) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "a message has %zu bytes, and the limit is %zu", decoder->message_size,
                    max_size);
    }
    decoder->has_header = true;
    return true;
}

static bool read_message(struct peer_decoder *decoder, struct bytes part, struct status *status)
{
    decoder->has_header = false;
    return XXH3_64bits(part.data, part.size) == decoder->message_checksum ||
           FAIL(status, STATUS_DATA_LOSS, "a message is damaged");
}

enum peer_event peer_decoder_next(struct peer_decoder *decoder, struct bytes *input,
                                  struct bytes *message_out, struct status *status)
{
    struct bytes part;
    if (!decoder->greeted) {
        if (!gather(decoder, input, HELLO_SIZE, &part)) {
            return PEER_NEEDS_INPUT;
        }
        return read_hello(decoder, part, status) ? PEER_HELLO : PEER_FAULT;
    }
    if (!decoder->has_header) {
        if (!gather(decoder, input, HEADER_SIZE, &part)) {
            return PEER_NEEDS_INPUT;
        }
        if (!read_header(decoder, part, status)) {
            return PEER_FAULT;
        }
    }
    if (!gather(decoder, input, decoder->message_size, message_out)) {
        return PEER_NEEDS_INPUT;
    }
    return read_message(decoder, *message_out, status) ? PEER_MESSAGE : PEER_FAULT;
}

void peer_decoder_free(struct peer_decoder *decoder)
{
    buffer_free(&decoder->partial);
    *decoder = (struct peer_decoder){0};
}
