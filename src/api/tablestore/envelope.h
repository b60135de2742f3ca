/* envelope.h: the headers around a Tablestore request and its response. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_ENVELOPE_H
#define ROWBOAT_API_TABLESTORE_ENVELOPE_H

#include "api/auth/credentials.h"
#include "api/tablestore/signer.h"

enum {
    ENVELOPE_MAX_HEADERS = 5
};

/* A zeroed one, with an action and credentials, is that of a request yet to be authenticated. */
struct envelope {
    const char *action;
    const struct credentials *credentials;
    const char *instance;
    const struct principal *principal; /* Lasts for this turn of the loop. */
    const char *key_id;
    struct digest key; /* Signs the response. Empty until the request's signature has matched. */
};

/* Checks the signature and the date. Fails with UNAUTHENTICATED, or INVALID_ARGUMENT if a header is
 * missing or malformed. The envelope borrows from the message. */
bool envelope_authenticate(struct envelope *envelope, struct signer *signer,
                           const struct http_message *message, int64_t now, struct status *status);

/* Checks the body of an authenticated request, and inflates it into `arena` if it is compressed. */
bool envelope_open_body(struct signer *signer, const struct http_message *message,
                        struct arena *arena, struct bytes *body, struct status *status);

/* A response's headers, which point into the rest of the struct. */
struct seal {
    struct http_header headers[ENVELOPE_MAX_HEADERS];
    size_t header_count;
    char request_id[17];
    char date[32];
    struct digest md5;
    char authorization[96];
};

void envelope_seal(const struct envelope *envelope, struct signer *signer, struct bytes body,
                   int64_t now, uint64_t request_id, struct seal *seal);

#endif
