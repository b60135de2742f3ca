/* security.h: a node's certificates and credentials, which follow their files while it runs. */
#ifndef ROWBOAT_CLI_SECURITY_H
#define ROWBOAT_CLI_SECURITY_H

#include "api/auth/credentials.h"
#include "base/config.h"
#include "base/runtime.h"
#include "net/tls.h"

struct security {
    /* Both are NULL if the configuration has no [security] section. */
    struct tls *tls;
    struct credentials *credentials;

    /* Private to security.c. */
    struct arena arena;
    struct tls_files tls_files;
    const char *credentials_path;
    uint64_t tls_edition;
    uint64_t credentials_edition;
    int64_t next_expiry_warning;
    struct timer review;
};

/* Fills a zeroed struct, which must be closed even after a failure, and after all that uses it. */
bool security_open(struct security *security, const struct config *config, const char *node_name,
                   struct runtime *runtime, struct status *status);
void security_close(struct security *security);

#endif
