/* certs_signing.h: makes keys and X.509 certificates, and keeps them in PEM files. */
#ifndef ROWBOAT_CLI_CERTS_SIGNING_H
#define ROWBOAT_CLI_CERTS_SIGNING_H

#include <openssl/types.h>

#include "base/arena.h"
#include "base/status.h"

struct certified_key {
    EVP_PKEY *key;
    X509 *certificate;
};

struct certified_key certified_key_for_authority(void);

/* Each host is a name or an address, by which clients may dial the node. */
struct certified_key certified_key_for_node(const struct certified_key *authority, const char *name,
                                            const char *const *hosts, size_t host_count, int days);

/* The hosts of the certificate in a file, with commas between. NULL if it has none or is
 * unreadable. */
const char *certificate_file_hosts(const char *path, struct arena *arena);

/* Fills a zeroed pair, which must be freed even after a failure. Of several certificates in the
 * file, it takes the one that belongs to the key. */
bool certified_key_load(struct certified_key *pair, const char *certificate_path,
                        const char *key_path, struct status *status);
bool certified_key_save(const struct certified_key *pair, const char *certificate_path,
                        const char *key_path, struct status *status);
void certified_key_free(struct certified_key *pair);

#endif
