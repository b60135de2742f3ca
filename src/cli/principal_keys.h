/* principal_keys.h: makes the secret with which a principal signs in. */
#ifndef ROWBOAT_CLI_PRINCIPAL_KEYS_H
#define ROWBOAT_CLI_PRINCIPAL_KEYS_H

#include "api/auth/principal.h"
#include "base/arena.h"

/* Fills in the key id and the verifier of a principal that has a name and a kind, and returns the
 * text of its holder's file. `arena` owns all three. `http_address` is that of a node, for clients
 * that must trade a service account's key for a token. */
const char *principal_keys_issue(struct principal *principal, const char *http_address,
                                 struct arena *arena);

#endif
