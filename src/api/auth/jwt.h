/* jwt.h: the tokens that clients sign for themselves with a service account's key. No I/O. */
#ifndef ROWBOAT_API_AUTH_JWT_H
#define ROWBOAT_API_AUTH_JWT_H

#include <openssl/types.h>

#include "base/arena.h"
#include "base/status.h"

/* Nothing in it can be believed until jwt_verify() has passed. */
struct jwt {
    const char *key_id;
    int64_t issue_time;
    int64_t expiry;
    struct bytes signed_part;
    struct bytes signature;
};

/* False unless the token is a JWT that claims RS256 and has a key id and both times. The result
 * borrows from the token and from `arena`. */
bool jwt_parse(struct bytes token, struct arena *arena, struct jwt *jwt);

bool jwt_verify(const struct jwt *jwt, EVP_PKEY *public_key);

/* Fails with UNAUTHENTICATED unless the token is current, and lasts no more than about an hour. */
bool jwt_check_times(const struct jwt *jwt, int64_t now, struct status *status);

#endif
