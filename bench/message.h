/* message.h: writing and searching nested protobuf messages, without generated code. */
#ifndef ROWBOAT_BENCH_MESSAGE_H
#define ROWBOAT_BENCH_MESSAGE_H

#include "base/protobuf_wire.h"

/* Starts a nested message. Append its fields, then pass the result to message_close(). */
size_t message_open(struct buffer *buffer, uint32_t number);
void message_close(struct buffer *buffer, size_t start);

/* Moves to the next field with that number. Returns false if there is none. */
bool message_next(struct reader *reader, uint32_t number, struct wire_field *field);

/* The first field with that number. If there is none, its varint is 0 and its bytes are empty. */
struct wire_field message_find(struct bytes message, uint32_t number);

#endif
