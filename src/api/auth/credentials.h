/* credentials.h: from what a request presents to its principal.
 *
 * NULL credentials are those of a node without a [security] section, which listens on loopback
 * alone and takes everybody for an admin. A principal lasts for this turn of the loop. Failures are
 * UNAUTHENTICATED, and never quote what was presented. */
#ifndef ROWBOAT_API_AUTH_CREDENTIALS_H
#define ROWBOAT_API_AUTH_CREDENTIALS_H

#include "api/auth/principal.h"

struct credentials;

/* Borrows `path`. Fails with INVALID_ARGUMENT. */
bool credentials_open(const char *path, struct credentials **credentials_out,
                      struct status *status);
void credentials_close(struct credentials *credentials);

/* Reads the file again. A failure changes nothing. */
bool credentials_reload(struct credentials *credentials, struct status *status);

/* Takes an Authorization header: "Bearer TOKEN", or a browser's "Basic" with the token for its
 * password. The token is one that Rowboat issued, or a JWT signed with a key that it issued. */
bool credentials_sign_in(struct credentials *credentials, struct bytes authorization, int64_t now,
                         const struct principal **principal_out, struct status *status);

/* Checks a JWT alone, and gives the time at which it stops working. */
bool credentials_check_assertion(struct credentials *credentials, struct bytes jwt, int64_t now,
                                 int64_t *expiry_out, struct status *status);

/* NULL if there is none. The caller checks the signature, and then the expiry. */
const struct principal *credentials_find_access_key(const struct credentials *credentials,
                                                    const char *key_id);

#endif
