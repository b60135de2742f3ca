#include "api/auth/credentials.h"

#include <openssl/pem.h>
#include <strings.h>

#include "api/auth/credentials_file.h"
#include "api/auth/encoding.h"
#include "api/auth/jwt.h"

#define REFUSE(...) FAIL(status, STATUS_UNAUTHENTICATED, __VA_ARGS__)

enum {
    PASS_COUNT = 4096
};

static const struct principal EVERYBODY = {
    .name = "everybody",
    .grants = &(const struct grant){.role = ROLE_ADMIN},
    .grant_count = 1,
    .expiry = INT64_MAX,
    .key_kind = KEY_ACCESS_KEY,
    .key_id = "rowboat",
    .verifier = "rowboat",
};

/* A token that has been accepted. Clients send the same one for an hour, and checking a signature
 * costs more than a whole read. */
struct pass {
    struct token_hash hash;
    const struct principal *principal;
    int64_t expiry;
};

/* One reading of the file. */
struct edition {
    struct credentials_file file;
    EVP_PKEY **public_keys; /* For each principal; NULL unless it is a service account. */
    struct pass passes[PASS_COUNT];
};

struct credentials {
    const char *path;
    struct edition *edition;
};

static void free_edition(struct edition *edition)
{
    if (edition == NULL) {
        return;
    }
    for (size_t index = 0; edition->public_keys != NULL && index < edition->file.count; index++) {
        EVP_PKEY_free(edition->public_keys[index]);
    }
    credentials_file_free(&edition->file);
    free(edition);
}

static bool read_public_keys(struct edition *edition, const char *path, struct status *status)
{
    struct credentials_file *file = &edition->file;
    edition->public_keys = ARENA_ARRAY(&file->arena, EVP_PKEY *, file->count);
    for (size_t index = 0; index < file->count; index++) {
        const struct principal *principal = &file->principals[index];
        if (principal->key_kind != KEY_SERVICE_ACCOUNT) {
            continue;
        }
        BIO *text = BIO_new_mem_buf(principal->verifier, -1);
        edition->public_keys[index] = PEM_read_bio_PUBKEY(text, NULL, NULL, "");
        BIO_free(text);
        if (edition->public_keys[index] == NULL) {
            return FAIL(status, STATUS_INVALID_ARGUMENT, "%s: the key of %s is malformed", path,
                        principal->name);
        }
    }
    return true;
}

bool credentials_reload(struct credentials *credentials, struct status *status)
{
    struct edition *edition = NEW(struct edition);
    if (!credentials_file_load(&edition->file, credentials->path, status) ||
        !read_public_keys(edition, credentials->path, status)) {
        free_edition(edition);
        return false;
    }
    free_edition(credentials->edition);
    credentials->edition = edition;
    return true;
}

bool credentials_open(const char *path, struct credentials **credentials_out, struct status *status)
{
    struct credentials *credentials = NEW(struct credentials);
    credentials->path = path;
    if (!credentials_reload(credentials, status)) {
        free(credentials);
        return false;
    }
    *credentials_out = credentials;
    return true;
}

void credentials_close(struct credentials *credentials)
{
    free_edition(credentials->edition);
    free(credentials);
}

/* Key ids are no secret, and the time taken to compare a token's hash says nothing of the token. */
static const struct principal *find(const struct edition *edition, enum key_kind kind,
                                    const char *key_id)
{
    for (size_t index = 0; index < edition->file.count; index++) {
        const struct principal *principal = &edition->file.principals[index];
        if (principal->key_kind == kind && strcmp(principal->key_id, key_id) == 0) {
            return principal;
        }
    }
    return NULL;
}

const struct principal *credentials_find_access_key(const struct credentials *credentials,
                                                    const char *key_id)
{
    if (credentials == NULL) {
        return strcmp(key_id, EVERYBODY.key_id) == 0 ? &EVERYBODY : NULL;
    }
    return find(credentials->edition, KEY_ACCESS_KEY, key_id);
}

/* NULL unless the token bears a service account's signature. */
static const struct principal *find_signer(const struct edition *edition, struct bytes token,
                                           struct arena *arena, struct jwt *jwt)
{
    const struct principal *principal =
        jwt_parse(token, arena, jwt) ? find(edition, KEY_SERVICE_ACCOUNT, jwt->key_id) : NULL;
    bool verified = principal != NULL &&
                    jwt_verify(jwt, edition->public_keys[principal - edition->file.principals]);
    return verified ? principal : NULL;
}

static bool check_jwt(const struct edition *edition, struct bytes token, int64_t now,
                      struct pass *pass, struct status *status)
{
    struct arena arena = {0};
    struct jwt jwt = {0};
    pass->principal = find_signer(edition, token, &arena, &jwt);
    pass->expiry = jwt.expiry;
    arena_free(&arena);
    return pass->principal != NULL ? jwt_check_times(&jwt, now, status)
                                   : REFUSE("The token is not one that this deployment accepts");
}

static struct pass *slot_for(struct edition *edition, const struct token_hash *hash)
{
    char digits[] = {hash->text[0], hash->text[1], hash->text[2], '\0'};
    return &edition->passes[strtoul(digits, NULL, 16) % PASS_COUNT];
}

static bool check_token(struct edition *edition, struct bytes token, int64_t now,
                        const struct principal **principal_out, struct status *status)
{
    struct pass pass = {.hash = token_hash(token), .expiry = INT64_MAX};
    struct pass *slot = slot_for(edition, &pass.hash);
    if (strcmp(slot->hash.text, pass.hash.text) != 0 || slot->expiry <= now) {
        pass.principal = find(edition, KEY_TOKEN, pass.hash.text);
        if (pass.principal == NULL && !check_jwt(edition, token, now, &pass, status)) {
            return false;
        }
        *slot = pass;
    }
    *principal_out = slot->principal;
    return principal_check_expiry(slot->principal, now, status);
}

static bool skip_scheme(struct bytes *text, const char *scheme)
{
    size_t length = strlen(scheme);
    if (text->size < length || strncasecmp((const char *)text->data, scheme, length) != 0) {
        return false;
    }
    *text = bytes_skip(*text, length);
    return true;
}

/* Basic sends USER:PASSWORD in Base64. Empty if it is malformed. */
static struct bytes password_of(struct bytes encoded, struct arena *arena)
{
    struct bytes pair;
    const uint8_t *colon =
        base64_decode(encoded, arena, &pair) ? memchr(pair.data, ':', pair.size) : NULL;
    return colon == NULL ? BYTES_EMPTY : bytes_skip(pair, (size_t)(colon + 1 - pair.data));
}

bool credentials_sign_in(struct credentials *credentials, struct bytes authorization, int64_t now,
                         const struct principal **principal_out, struct status *status)
{
    if (credentials == NULL) {
        *principal_out = &EVERYBODY;
        return true;
    }
    if (skip_scheme(&authorization, "Bearer ")) {
        return check_token(credentials->edition, authorization, now, principal_out, status);
    }
    if (!skip_scheme(&authorization, "Basic ")) {
        return REFUSE("The request has no bearer token; `rowboat principal add` issues one");
    }
    struct arena arena = {0};
    bool accepted = check_token(credentials->edition, password_of(authorization, &arena), now,
                                principal_out, status);
    arena_free(&arena);
    return accepted;
}

bool credentials_check_assertion(struct credentials *credentials, struct bytes jwt, int64_t now,
                                 int64_t *expiry_out, struct status *status)
{
    if (credentials == NULL) {
        return REFUSE("This node has no service accounts");
    }
    struct pass pass;
    if (!check_jwt(credentials->edition, jwt, now, &pass, status)) {
        return false;
    }
    *expiry_out = MIN(pass.expiry, pass.principal->expiry);
    return principal_check_expiry(pass.principal, now, status);
}
