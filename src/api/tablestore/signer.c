/* signer.c: with H the signed headers as "name:value\n", sorted by name:
 *
 *     V2 request   HMAC-SHA1    "/Action\nPOST\n\n" H
 *     V4 request   HMAC-SHA256  "/Action\nPOST\n\n" H "ots"
 *     response     HMAC-SHA1    H "/Action" */
#include "api/tablestore/signer.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "base/assert.h"
#include "base/buffer.h"

struct signer {
    EVP_MD *md5;
    EVP_MD_CTX *md5_context;
    EVP_MAC_CTX *hmac_sha1;
    EVP_MAC_CTX *hmac_sha256;
    struct buffer text;
    struct http_header *sorted;
    size_t sorted_capacity;
};

struct raw_digest {
    uint8_t data[EVP_MAX_MD_SIZE];
    size_t size;
};

static EVP_MAC_CTX *create_hmac(char *digest_name)
{
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    ASSERT(hmac != NULL);
    EVP_MAC_CTX *context = EVP_MAC_CTX_new(hmac);
    EVP_MAC_free(hmac);
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest_name, 0),
        OSSL_PARAM_construct_end(),
    };
    ASSERT(context != NULL && EVP_MAC_CTX_set_params(context, parameters));
    return context;
}

struct signer *signer_create(void)
{
    struct signer *signer = NEW(struct signer);
    signer->md5 = EVP_MD_fetch(NULL, "MD5", NULL);
    signer->md5_context = EVP_MD_CTX_new();
    ASSERT(signer->md5 != NULL && signer->md5_context != NULL);
    signer->hmac_sha1 = create_hmac("SHA1");
    signer->hmac_sha256 = create_hmac("SHA256");
    return signer;
}

void signer_destroy(struct signer *signer)
{
    free(signer->sorted);
    buffer_free(&signer->text);
    EVP_MAC_CTX_free(signer->hmac_sha256);
    EVP_MAC_CTX_free(signer->hmac_sha1);
    EVP_MD_CTX_free(signer->md5_context);
    EVP_MD_free(signer->md5);
    free(signer);
}

static struct digest encode(struct raw_digest raw)
{
    struct digest digest;
    EVP_EncodeBlock((uint8_t *)digest.text, raw.data, (int)raw.size);
    return digest;
}

static struct raw_digest authenticate(EVP_MAC_CTX *hmac, struct bytes key, struct bytes text)
{
    struct raw_digest raw;
    ASSERT(EVP_MAC_init(hmac, key.data, key.size, NULL) &&
           EVP_MAC_update(hmac, text.data, text.size) &&
           EVP_MAC_final(hmac, raw.data, &raw.size, sizeof raw.data));
    return raw;
}

struct digest signer_md5(struct signer *signer, struct bytes body)
{
    struct raw_digest raw = {.size = (size_t)EVP_MD_get_size(signer->md5)};
    ASSERT(EVP_DigestInit_ex2(signer->md5_context, signer->md5, NULL) &&
           EVP_DigestUpdate(signer->md5_context, body.data, body.size) &&
           EVP_DigestFinal_ex(signer->md5_context, raw.data, NULL));
    return encode(raw);
}

static void put_text(struct signer *signer, const char *text)
{
    buffer_append(&signer->text, bytes_of_string(text));
}

struct digest signer_derive_key(struct signer *signer, const char *secret, const char *date,
                                const char *region)
{
    buffer_clear(&signer->text);
    put_text(signer, "aliyun_v4");
    put_text(signer, secret);
    struct raw_digest key =
        authenticate(signer->hmac_sha256, buffer_bytes(&signer->text), bytes_of_string(date));
    const char *steps[] = {region, "ots", "aliyun_v4_request"};
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        key = authenticate(signer->hmac_sha256, bytes_of(key.data, key.size),
                           bytes_of_string(steps[index]));
    }
    return encode(key);
}

static bool is_signed(const char *name)
{
    return bytes_starts_with(bytes_of_string(name), bytes_of_string("x-ots-")) &&
           strcmp(name, SIGNATURE_V2_HEADER) != 0 && strcmp(name, SIGNATURE_V4_HEADER) != 0;
}

static int compare_headers(const void *left, const void *right)
{
    return strcmp(((const struct http_header *)left)->name,
                  ((const struct http_header *)right)->name);
}

static void put_headers(struct signer *signer, const struct signed_message *message)
{
    signer->sorted = memory_grow(signer->sorted, &signer->sorted_capacity, message->header_count,
                                 sizeof *signer->sorted);
    size_t count = 0;
    for (size_t index = 0; index < message->header_count; index++) {
        if (is_signed(message->headers[index].name)) {
            signer->sorted[count++] = message->headers[index];
        }
    }
    qsort(signer->sorted, count, sizeof *signer->sorted, compare_headers);
    for (size_t index = 0; index < count; index++) {
        put_text(signer, signer->sorted[index].name);
        put_text(signer, ":");
        put_text(signer, signer->sorted[index].value);
        put_text(signer, "\n");
    }
}

static struct digest sign_text(struct signer *signer, EVP_MAC_CTX *hmac, const char *key)
{
    return encode(authenticate(hmac, bytes_of_string(key), buffer_bytes(&signer->text)));
}

struct digest signer_sign_request(struct signer *signer, enum signature_version version,
                                  const char *key, const struct signed_message *request)
{
    buffer_clear(&signer->text);
    put_text(signer, "/");
    put_text(signer, request->action);
    put_text(signer, "\nPOST\n\n");
    put_headers(signer, request);
    if (version == SIGNATURE_V2) {
        return sign_text(signer, signer->hmac_sha1, key);
    }
    put_text(signer, "ots");
    return sign_text(signer, signer->hmac_sha256, key);
}

struct digest signer_sign_response(struct signer *signer, const char *key,
                                   const struct signed_message *response)
{
    buffer_clear(&signer->text);
    put_headers(signer, response);
    put_text(signer, "/");
    put_text(signer, response->action);
    return sign_text(signer, signer->hmac_sha1, key);
}

bool digest_matches(const struct digest *digest, const char *text)
{
    size_t size = strlen(digest->text);
    return strlen(text) == size && CRYPTO_memcmp(digest->text, text, size) == 0;
}
