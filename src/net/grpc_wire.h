/* grpc_wire.h: what gRPC adds to HTTP/2: framed messages, and the text of its headers. No I/O.
 *
 * A message is one byte that says whether it is compressed, its size in four, and its bytes. */
#ifndef ROWBOAT_NET_GRPC_WIRE_H
#define ROWBOAT_NET_GRPC_WIRE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"

enum {
    GRPC_PREFIX_SIZE = 5
};

struct grpc_inflater;

/* Gathers one message. Zero it and set the first two fields. Its memory grows with the bytes that
 * arrive, never with the size that they declare. */
struct grpc_decoder {
    size_t max_size; /* Both before and after decompression. */
    bool allows_gzip;
    struct buffer message;

    uint8_t prefix[GRPC_PREFIX_SIZE];
    size_t prefix_size;
    size_t missing;                 /* Bytes of the message still to come. */
    struct grpc_inflater *inflater; /* While a compressed message is being inflated. */
};

/* Consumes `input` up to the end of the message. */
bool grpc_decoder_feed(struct grpc_decoder *decoder, struct bytes *input, struct status *status);
bool grpc_decoder_has_message(const struct grpc_decoder *decoder);
size_t grpc_decoder_memory(const struct grpc_decoder *decoder);

/* Whether the whole message has yet to be inflated, by calls to grpc_decoder_inflate(). */
bool grpc_decoder_is_compressed(const struct grpc_decoder *decoder);

/* Does about *allowance bytes of work at most, and subtracts what it did. */
bool grpc_decoder_inflate(struct grpc_decoder *decoder, size_t *allowance, struct status *status);

/* Prepares for the next message. The owner frees `message` after the last reset. */
void grpc_decoder_reset(struct grpc_decoder *decoder);

/* Fills in the prefix of an uncompressed message. */
void grpc_write_prefix(uint8_t *prefix, size_t message_size);

/* Parses grpc-timeout, such as "250m", rounding up to a microsecond. */
bool grpc_parse_timeout(struct bytes text, int64_t *micros_out);

/* The values of grpc-message and of a binary header. `arena` owns them. */
const char *grpc_percent_encode(const char *text, struct arena *arena);
const char *grpc_base64_encode(struct bytes value, struct arena *arena);

#endif
