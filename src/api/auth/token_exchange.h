/* token_exchange.h: OAuth's JWT grant (RFC 7523), for clients that will not sign their own calls
 * but ask the `token_uri` of their key file. No I/O. */
#ifndef ROWBOAT_API_AUTH_TOKEN_EXCHANGE_H
#define ROWBOAT_API_AUTH_TOKEN_EXCHANGE_H

#include "api/auth/credentials.h"
#include "base/arena.h"

/* Takes a POST's form. Either way, *answer_out is the JSON to send, in `arena`. */
bool token_exchange(struct credentials *credentials, struct bytes form, int64_t now,
                    struct arena *arena, const char **answer_out);

#endif
