#include "net/grpc_wire.h"

#define ZLIB_CONST
#include <openssl/evp.h>
#include <stdio.h>
#include <zlib.h>

#include "base/assert.h"
#include "base/reader.h"

#define INFLATER_MEMORY (48 * KIB) /* zlib's window and tables. */
#define INFLATE_STEP (16 * KIB)

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* The 16 asks zlib for a gzip wrapper. */
    MAX_TIMEOUT_DIGITS = 8,
};

struct grpc_inflater {
    z_stream stream;
    struct buffer compressed;
};

static bool start_message(struct grpc_decoder *decoder, struct status *status)
{
    struct reader reader = reader_of(bytes_of(decoder->prefix, GRPC_PREFIX_SIZE));
    uint8_t compressed = reader_byte(&reader);
    decoder->missing = reader_uint32(&reader);
    if (compressed > 1) {
        return FAIL(status, STATUS_INTERNAL, "the message has an unknown flag, %u", compressed);
    }
    if (compressed && !decoder->allows_gzip) {
        return FAIL(status, STATUS_INTERNAL, "the message is compressed, with no grpc-encoding");
    }
    if (decoder->missing > decoder->max_size) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "the message has %zu bytes, and the limit is %zu", decoder->missing,
                    decoder->max_size);
    }
    return true;
}

bool grpc_decoder_feed(struct grpc_decoder *decoder, struct bytes *input, struct status *status)
{
    if (decoder->prefix_size < GRPC_PREFIX_SIZE) {
        struct bytes part = bytes_take_up_to(input, GRPC_PREFIX_SIZE - decoder->prefix_size);
        bytes_copy_to(decoder->prefix + decoder->prefix_size, part);
        decoder->prefix_size += part.size;
        if (decoder->prefix_size < GRPC_PREFIX_SIZE) {
            return true;
        }
        if (!start_message(decoder, status)) {
            return false;
        }
    }
    struct bytes part = bytes_take_up_to(input, decoder->missing);
    decoder->missing -= part.size;
    buffer_append(&decoder->message, part);
    return true;
}

bool grpc_decoder_has_message(const struct grpc_decoder *decoder)
{
    return decoder->prefix_size == GRPC_PREFIX_SIZE && decoder->missing == 0;
}

bool grpc_decoder_is_compressed(const struct grpc_decoder *decoder)
{
    return decoder->prefix[0] != 0;
}

static void start_inflating(struct grpc_decoder *decoder)
{
    decoder->inflater = NEW(struct grpc_inflater);
    decoder->inflater->compressed = decoder->message;
    decoder->message = (struct buffer){0};
    int result = inflateInit2(&decoder->inflater->stream, GZIP_WINDOW_BITS);
    ASSERT(result == Z_OK);
}

static void stop_inflating(struct grpc_decoder *decoder)
{
    inflateEnd(&decoder->inflater->stream);
    buffer_free(&decoder->inflater->compressed);
    free(decoder->inflater);
    decoder->inflater = NULL;
    decoder->prefix[0] = 0;
}

/* Input is rationed too, because gzip can spend any amount of it on no output. */
static int inflate_step(struct grpc_decoder *decoder, size_t *allowance)
{
    z_stream *stream = &decoder->inflater->stream;
    struct bytes rest = bytes_skip(buffer_bytes(&decoder->inflater->compressed), stream->total_in);
    stream->next_in = rest.data;
    stream->avail_in = (uInt)MIN(rest.size, INFLATE_STEP);
    stream->next_out = buffer_reserve(&decoder->message, INFLATE_STEP);
    stream->avail_out = INFLATE_STEP;
    size_t done_before = stream->total_in + stream->total_out;
    int result = inflate(stream, Z_NO_FLUSH);
    decoder->message.size = stream->total_out;
    *allowance -= MIN(*allowance, stream->total_in + stream->total_out - done_before);
    return result;
}

bool grpc_decoder_inflate(struct grpc_decoder *decoder, size_t *allowance, struct status *status)
{
    if (decoder->inflater == NULL) {
        start_inflating(decoder);
    }
    int result = Z_OK;
    while (result == Z_OK && *allowance > 0) {
        result = inflate_step(decoder, allowance);
        if (decoder->message.size > decoder->max_size) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "the message decompresses to more than the limit of %zu bytes",
                        decoder->max_size);
        }
    }
    const struct grpc_inflater *inflater = decoder->inflater;
    if (result == Z_STREAM_END && inflater->stream.total_in == inflater->compressed.size) {
        stop_inflating(decoder);
        return true;
    }
    return result == Z_OK || FAIL(status, STATUS_INTERNAL, "the message is not valid gzip");
}

size_t grpc_decoder_memory(const struct grpc_decoder *decoder)
{
    return decoder->message.size +
           (decoder->inflater == NULL ? 0 : INFLATER_MEMORY + decoder->inflater->compressed.size);
}

void grpc_decoder_reset(struct grpc_decoder *decoder)
{
    if (decoder->inflater != NULL) {
        stop_inflating(decoder);
    }
    decoder->prefix_size = 0;
    buffer_clear(&decoder->message);
}

void grpc_write_prefix(uint8_t *prefix, size_t message_size)
{
    ASSERT(message_size <= UINT32_MAX);
    uint32_t encoded = htobe32((uint32_t)message_size);
    prefix[0] = 0;
    memcpy(prefix + 1, &encoded, sizeof encoded);
}

/* Negative for an unknown unit. */
static int64_t to_micros(int64_t count, uint8_t unit)
{
    switch (unit) {
    case 'H':
        return count * 60 * MINUTE;
    case 'M':
        return count * MINUTE;
    case 'S':
        return count * SECOND;
    case 'm':
        return count * MILLISECOND;
    case 'u':
        return count;
    case 'n':
        return howmany(count, 1000);
    default:
        return -1;
    }
}

bool grpc_parse_timeout(struct bytes text, int64_t *micros_out)
{
    if (text.size < 2 || text.size > MAX_TIMEOUT_DIGITS + 1) {
        return false;
    }
    int64_t count = 0;
    for (size_t index = 0; index < text.size - 1; index++) {
        if (text.data[index] < '0' || text.data[index] > '9') {
            return false;
        }
        count = count * 10 + (text.data[index] - '0');
    }
    *micros_out = to_micros(count, text.data[text.size - 1]);
    return *micros_out >= 0;
}

const char *grpc_percent_encode(const char *text, struct arena *arena)
{
    size_t length = strlen(text);
    char *encoded = arena_allocate(arena, 3 * length + 1);
    char *cursor = encoded;
    for (size_t index = 0; index < length; index++) {
        unsigned char byte = (unsigned char)text[index];
        /* HTTP/2 forbids a space at either end of a value. */
        bool inner_space = byte == ' ' && index > 0 && index < length - 1;
        if (inner_space || (byte > ' ' && byte <= '~' && byte != '%')) {
            *cursor++ = (char)byte;
        } else {
            cursor += sprintf(cursor, "%%%02X", byte);
        }
    }
    *cursor = '\0';
    return encoded;
}

const char *grpc_base64_encode(struct bytes value, struct arena *arena)
{
    char *encoded = arena_allocate(arena, 4 * howmany(value.size, 3) + 1);
    EVP_EncodeBlock((uint8_t *)encoded, value.data, (int)value.size);
    encoded[strcspn(encoded, "=")] = '\0'; /* gRPC asks senders to leave the padding off. */
    return encoded;
}
