/* message.h: protobuf-c messages, unpacked safely and in an arena. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_MESSAGE_H
#define ROWBOAT_API_BIGTABLE_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"

/* As in Google's parsers. A filter of the greatest legal depth needs about 45. */
#define MESSAGE_MAX_DEPTH 100

/* For a message's structure, beside its strings. 200,000 mutations need about three quarters. */
#define MESSAGE_MAX_STRUCTURE_SIZE (256 * MIB)

/* Returns a message that lives in `arena` and borrows nothing. Returns NULL, with INVALID_ARGUMENT,
 * if the input is malformed or past the limits above. */
void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                     struct arena *arena, struct status *status);

/* The same, but the message borrows its strings from `encoded`. */
void *message_unpack_borrowing(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                               struct arena *arena, struct status *status);

/* A message with no fields set. */
NEVER_NULL void *message_create(const ProtobufCMessageDescriptor *type, struct arena *arena);

/* Fails with INVALID_ARGUMENT unless the field is UTF-8. Check text before storing it: clients
 * cannot parse a response that holds a bad string. */
bool message_check_text(ProtobufCBinaryData text, const char *field_name, struct status *status);

/* Appends the message's encoding. */
void message_pack(const ProtobufCMessage *message, struct buffer *output);

static inline struct bytes bytes_of_field(ProtobufCBinaryData field)
{
    return bytes_of(field.data, field.len);
}

/* For a message that is only packed. */
static inline ProtobufCBinaryData field_of_bytes(struct bytes value)
{
    return (ProtobufCBinaryData){.len = value.size, .data = (uint8_t *)value.data};
}

static inline ProtobufCBinaryData field_of_string(const char *text)
{
    return field_of_bytes(bytes_of_string(text));
}

#endif
