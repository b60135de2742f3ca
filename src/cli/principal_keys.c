#include "cli/principal_keys.h"

#include <jansson.h>
#include <openssl/pem.h>
#include <openssl/rand.h>

#include "api/auth/encoding.h"
#include "base/assert.h"

enum {
    TOKEN_SIZE = 32,
    KEY_ID_SIZE = 12,
    SECRET_SIZE = 20,
    RSA_BITS = 2048,
};

static const char *random_text(size_t size, struct arena *arena)
{
    uint8_t *bytes = arena_allocate(arena, size);
    int result = RAND_priv_bytes(bytes, (int)size);
    ASSERT(result == 1);
    return hex_format(bytes_of(bytes, size), arena);
}

/* Frees `json`. */
static const char *text_of_json(json_t *json, struct arena *arena)
{
    char *dump = json_dumps(json, JSON_INDENT(2));
    const char *text = arena_format(arena, "%s\n", dump);
    free(dump);
    json_decref(json);
    return text;
}

static const char *text_of_key(const EVP_PKEY *key, bool is_private, struct arena *arena)
{
    BIO *pem = BIO_new(BIO_s_mem());
    int result = is_private ? PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)
                            : PEM_write_bio_PUBKEY(pem, key);
    ASSERT(result == 1);
    char *data = NULL;
    int size = (int)BIO_get_mem_data(pem, &data);
    const char *text = arena_format(arena, "%.*s", size, data);
    BIO_free(pem);
    return text;
}

/* The prefix lets secret scanners, and people, tell what they have found. */
static const char *issue_token(struct principal *principal, struct arena *arena)
{
    const char *token = arena_format(arena, "rowboat_%s", random_text(TOKEN_SIZE, arena));
    principal->key_id = arena_format(arena, "%s", token_hash(bytes_of_string(token)).text);
    principal->verifier = "";
    return arena_format(arena, "%s\n", token);
}

static const char *issue_service_account(struct principal *principal, const char *http_address,
                                         struct arena *arena)
{
    EVP_PKEY *key = EVP_RSA_gen(RSA_BITS);
    ASSERT(key != NULL);
    principal->key_id = random_text(KEY_ID_SIZE, arena);
    principal->verifier = text_of_key(key, false, arena);
    const char *fields[][2] = {
        {"type", "service_account"},
        {"private_key_id", principal->key_id},
        {"private_key", text_of_key(key, true, arena)},
        {"client_email", arena_format(arena, "%s@rowboat.invalid", principal->name)},
        {"client_id", principal->name},
        {"token_uri", arena_format(arena, "https://%s/token", http_address)},
    };
    EVP_PKEY_free(key);
    json_t *file = json_object();
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        json_object_set_new(file, fields[index][0], json_string(fields[index][1]));
    }
    return text_of_json(file, arena);
}

static const char *issue_access_key(struct principal *principal, struct arena *arena)
{
    principal->key_id = random_text(KEY_ID_SIZE, arena);
    principal->verifier = random_text(SECRET_SIZE, arena);
    return text_of_json(json_pack("{s:s, s:s}", "access_key_id", principal->key_id,
                                  "access_key_secret", principal->verifier),
                        arena);
}

const char *principal_keys_issue(struct principal *principal, const char *http_address,
                                 struct arena *arena)
{
    if (principal->key_kind == KEY_SERVICE_ACCOUNT) {
        return issue_service_account(principal, http_address, arena);
    }
    return principal->key_kind == KEY_TOKEN ? issue_token(principal, arena)
                                            : issue_access_key(principal, arena);
}
