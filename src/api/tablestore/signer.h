/* signer.h: the digests and signatures of Tablestore's requests and responses. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_SIGNER_H
#define ROWBOAT_API_TABLESTORE_SIGNER_H

#include "net/http.h"

#define SIGNATURE_V2_HEADER "x-ots-signature"
#define SIGNATURE_V4_HEADER "x-ots-signaturev4"

/* Keeps OpenSSL's contexts, which cost more to make than to use. */
struct signer;

/* A digest in Base64. */
struct digest {
    char text[48];
};

enum signature_version {
    SIGNATURE_V2,
    SIGNATURE_V4,
};

/* What a signature covers: of the headers, those that start with "x-ots-", in any order. */
struct signed_message {
    const char *action;
    const struct http_header *headers; /* Names are in lower case, and values trimmed. */
    size_t header_count;
};

struct signer *signer_create(void);
void signer_destroy(struct signer *signer);

struct digest signer_md5(struct signer *signer, struct bytes body);

/* The key that takes the secret's place in V4, for the request and for its response. */
struct digest signer_derive_key(struct signer *signer, const char *secret, const char *date,
                                const char *region);

struct digest signer_sign_request(struct signer *signer, enum signature_version version,
                                  const char *key, const struct signed_message *request);
struct digest signer_sign_response(struct signer *signer, const char *key,
                                   const struct signed_message *response);

/* Takes a time that does not reveal where the two differ. */
bool digest_matches(const struct digest *digest, const char *text);

#endif
