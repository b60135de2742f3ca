/* grpc_framing_fuzz.c: a libFuzzer target. The input is the size of a piece, in one byte, and then
 * a stream of gRPC messages. It must decode the same whole as in pieces, and within the limit. */
#include <xxhash.h>

#include "base/assert.h"
#include "net/grpc_wire.h"

#define MAX_SIZE (64 * KIB)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool inflate_all(struct grpc_decoder *decoder, size_t step)
{
    struct status status;
    while (grpc_decoder_is_compressed(decoder)) {
        size_t allowance = step;
        if (!grpc_decoder_inflate(decoder, &allowance, &status)) {
            return false;
        }
    }
    return true;
}

/* A hash of the messages before the first fault. */
static uint64_t decode(struct bytes input, size_t piece_size)
{
    struct grpc_decoder decoder = {.max_size = MAX_SIZE, .allows_gzip = true};
    struct status status;
    uint64_t hash = 0;
    while (input.size > 0) {
        size_t offered = MIN(input.size, piece_size);
        struct bytes piece = bytes_of(input.data, offered);
        if (!grpc_decoder_feed(&decoder, &piece, &status)) {
            break;
        }
        ASSERT(piece.size < offered && decoder.message.size <= MAX_SIZE);
        input = bytes_skip(input, offered - piece.size);
        if (grpc_decoder_has_message(&decoder)) {
            if (!inflate_all(&decoder, piece_size)) {
                break;
            }
            hash = XXH3_64bits_withSeed(decoder.message.data, decoder.message.size, hash);
            grpc_decoder_reset(&decoder);
        }
    }
    grpc_decoder_reset(&decoder);
    buffer_free(&decoder.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    struct bytes input = bytes_of(data + 1, size - 1);
    ASSERT(decode(input, SIZE_MAX) == decode(input, (size_t)data[0] + 1));

    int64_t micros = 0;
    ASSERT(!grpc_parse_timeout(input, &micros) || (micros >= 0 && micros < INT64_MAX / 2));
    return 0;
}
