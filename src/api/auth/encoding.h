/* encoding.h: the forms in which tokens travel and are stored. No I/O. */
#ifndef ROWBOAT_API_AUTH_ENCODING_H
#define ROWBOAT_API_AUTH_ENCODING_H

#include "base/arena.h"

/* SHA-256 in hexadecimal. Tokens are random, so a slow hash would add nothing. */
struct token_hash {
    char text[65];
};

struct token_hash token_hash(struct bytes token);

/* Writes two digits for each byte, and a NUL. */
void hex_encode(struct bytes value, char *text);

/* The same, into `arena`. */
const char *hex_format(struct bytes value, struct arena *arena);

/* Takes either alphabet, with or without padding. `arena` owns the result. */
bool base64_decode(struct bytes text, struct arena *arena, struct bytes *value_out);

#endif
