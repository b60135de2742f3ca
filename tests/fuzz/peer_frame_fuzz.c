/* peer_frame_fuzz.c: a libFuzzer target. The input is the size of a piece, in one byte, and then
 * what a peer sends, which must decode the same whole as in pieces. A fuzzer cannot guess
 * checksums, so the input is also split into messages, framed and read back. */
#include <xxhash.h>

#include "base/assert.h"
#include "base/reader.h"
#include "net/peer_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A hash of the messages before the first fault. */
static uint64_t decode(struct bytes input, size_t piece_size)
{
    struct peer_decoder decoder = {0};
    struct status status;
    uint64_t hash = 0;
    enum peer_event event = PEER_NEEDS_INPUT;
    while (input.size > 0 && event != PEER_FAULT) {
        size_t offered = MIN(input.size, piece_size);
        struct bytes piece = bytes_of(input.data, offered);
        struct bytes message;
        event = peer_decoder_next(&decoder, &piece, &message, &status);
        ASSERT(event != PEER_NEEDS_INPUT || piece.size == 0);
        input = bytes_skip(input, offered - piece.size);
        if (event == PEER_MESSAGE) {
            hash = XXH3_64bits_withSeed(message.data, message.size, hash);
        }
    }
    peer_decoder_free(&decoder);
    return hash;
}

static void check_round_trip(struct bytes input, size_t piece_size)
{
    struct buffer stream = {0};
    peer_put_hello(&stream, &(struct peer_hello){.channel = CHANNEL_BULK});
    uint64_t hash = 0;
    for (struct reader reader = reader_of(input); reader_has_more(&reader);) {
        struct bytes message = reader_bytes(&reader);
        peer_put_frame(&stream, &message, 1);
        hash = XXH3_64bits_withSeed(message.data, message.size, hash);
    }
    ASSERT(decode(buffer_bytes(&stream), piece_size) == hash);
    buffer_free(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    struct bytes input = bytes_of(data + 1, size - 1);
    size_t piece_size = (size_t)data[0] + 1;
    ASSERT(decode(input, SIZE_MAX) == decode(input, piece_size));
    check_round_trip(input, piece_size);
    return 0;
}
