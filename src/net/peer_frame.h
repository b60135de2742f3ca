/* peer_frame.h: the bytes between two nodes. No I/O.
 *
 * Each end opens with a hello. After that only the end that dialled sends, in frames. Integers are
 * big-endian, and checksums are XXH3.
 *
 *   hello   "rowboat" 7, version 1, deployment 8, sender 4, receiver 4, channel 1
 *   frame   size 4, checksum of the message 8, checksum of those 12 bytes 4, message */
#ifndef ROWBOAT_NET_PEER_FRAME_H
#define ROWBOAT_NET_PEER_FRAME_H

#include "base/buffer.h"
#include "base/status.h"
#include "net/network.h"

struct peer_hello {
    uint64_t deployment_id;
    uint32_t sender_id;
    uint32_t receiver_id;
    enum channel channel;
};

enum peer_event {
    PEER_NEEDS_INPUT,
    PEER_HELLO,
    PEER_MESSAGE,
    PEER_FAULT, /* Nothing more can be read. */
};

/* A zeroed decoder expects a hello. Its memory grows with the bytes that arrive, never with the
 * size that they declare. */
struct peer_decoder {
    struct peer_hello hello; /* Set from PEER_HELLO on. */
    bool greeted;

    bool has_header;
    size_t message_size;
    uint64_t message_checksum;
    struct buffer partial; /* Of a part that arrives in pieces. */
    bool partial_is_spent;
};

void peer_put_hello(struct buffer *output, const struct peer_hello *hello);
void peer_put_frame(struct buffer *output, const struct bytes *parts, size_t part_count);

/* Consumes `input` up to the next event. A message is valid until the next call, if `input` is. */
enum peer_event peer_decoder_next(struct peer_decoder *decoder, struct bytes *input,
                                  struct bytes *message_out, struct status *status);
void peer_decoder_free(struct peer_decoder *decoder);

#endif
