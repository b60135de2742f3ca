/* principal.h: who is calling, and what they may do. No I/O. */
#ifndef ROWBOAT_API_AUTH_PRINCIPAL_H
#define ROWBOAT_API_AUTH_PRINCIPAL_H

#include "base/bytes.h"
#include "base/status.h"

/* How people write the resource that holds all others. In code it is the empty name. */
#define WHOLE_DEPLOYMENT "deployment"

/* From ROLE_MONITOR on, each includes those before it. */
enum role {
    ROLE_UNSTATED, /* Nobody has it, so that a call whose needs were left out is refused. */
    ROLE_PUBLIC,   /* Needs no credentials. */
    ROLE_ANY,      /* Every principal has it. */
    ROLE_MONITOR,
    ROLE_READER,
    ROLE_WRITER,
    ROLE_ADMIN,
};

/* Covers the resource and every name beneath it. */
struct grant {
    enum role role;
    struct bytes resource;
};

enum key_kind {
    KEY_TOKEN,
    KEY_SERVICE_ACCOUNT,
    KEY_ACCESS_KEY,
    KEY_KIND_COUNT,
};

struct principal {
    const char *name;
    const struct grant *grants;
    size_t grant_count;
    int64_t expiry; /* Wall time; INT64_MAX for never. */
    enum key_kind key_kind;
    const char *key_id;   /* For a token, its SHA-256 in hexadecimal. */
    const char *verifier; /* A service account's public key, or an access key's secret. */
};

const char *role_name(enum role role);
const char *key_kind_name(enum key_kind kind);
bool key_kind_parse(const char *text, enum key_kind *kind_out, struct status *status);

/* Takes a role that can be granted, and WHOLE_DEPLOYMENT or the full name of a project, an
 * instance, a table or an authorized view. Borrows `resource`. */
bool grant_parse(const char *role, const char *resource, struct grant *grant,
                 struct status *status);

/* The reverse, for the resource. */
struct bytes grant_resource_name(const struct grant *grant);

/* Fails with PERMISSION_DENIED. */
bool principal_check(const struct principal *principal, enum role role, struct bytes resource,
                     struct status *status);

/* Fails with UNAUTHENTICATED. */
bool principal_check_expiry(const struct principal *principal, int64_t now, struct status *status);

#endif
