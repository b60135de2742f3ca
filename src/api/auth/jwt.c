/* jwt.c: the issuer and the audience are not read. Rowboat made the key for one principal, and
 * nothing else accepts it, so the signature already says who is calling whom. */
#include "api/auth/jwt.h"

#include <jansson.h>
#include <openssl/evp.h>

#include "api/auth/encoding.h"

#define MAX_LIFETIME (60 * MINUTE)
#define MAX_CLOCK_SKEW (5 * MINUTE)

static bool split_at_dot(struct bytes *rest, struct bytes *part)
{
    const uint8_t *dot = rest->size == 0 ? NULL : memchr(rest->data, '.', rest->size);
    if (dot == NULL) {
        return false;
    }
    *part = bytes_of(rest->data, (size_t)(dot - rest->data));
    *rest = bytes_skip(*rest, part->size + 1);
    return true;
}

/* NULL if it is not JSON in Base64. */
static json_t *decode_json(struct bytes part, struct arena *arena)
{
    struct bytes text;
    return base64_decode(part, arena, &text)
               ? json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL)
               : NULL;
}

static bool parse_header(struct bytes part, struct arena *arena, struct jwt *jwt)
{
    json_t *header = decode_json(part, arena);
    const char *algorithm = NULL;
    const char *key_id = NULL;
    bool parsed = json_unpack(header, "{s:s, s:s}", "alg", &algorithm, "kid", &key_id) == 0 &&
                  strcmp(algorithm, "RS256") == 0;
    if (parsed) {
        jwt->key_id = arena_format(arena, "%s", key_id);
    }
    json_decref(header);
    return parsed;
}

static bool to_micros(double seconds, int64_t *micros_out)
{
    if (seconds < 0 || seconds > (double)(INT64_MAX / 2 / SECOND)) {
        return false;
    }
    *micros_out = (int64_t)seconds * SECOND;
    return true;
}

static bool parse_claims(struct bytes part, struct arena *arena, struct jwt *jwt)
{
    json_t *claims = decode_json(part, arena);
    double issue_time = 0;
    double expiry = 0;
    bool parsed = json_unpack(claims, "{s:F, s:F}", "iat", &issue_time, "exp", &expiry) == 0;
    json_decref(claims);
    return parsed && to_micros(issue_time, &jwt->issue_time) && to_micros(expiry, &jwt->expiry);
}

bool jwt_parse(struct bytes token, struct arena *arena, struct jwt *jwt)
{
    struct bytes rest = token;
    struct bytes header;
    struct bytes claims;
    if (!split_at_dot(&rest, &header) || !split_at_dot(&rest, &claims)) {
        return false;
    }
    jwt->signed_part = bytes_of(token.data, header.size + 1 + claims.size);
    return parse_header(header, arena, jwt) && parse_claims(claims, arena, jwt) &&
           base64_decode(rest, arena, &jwt->signature);
}

bool jwt_verify(const struct jwt *jwt, EVP_PKEY *public_key)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool verified = EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, public_key) == 1 &&
                    EVP_DigestVerify(context, jwt->signature.data, jwt->signature.size,
                                     jwt->signed_part.data, jwt->signed_part.size) == 1;
    EVP_MD_CTX_free(context);
    return verified;
}

bool jwt_check_times(const struct jwt *jwt, int64_t now, struct status *status)
{
    if (jwt->expiry <= now) {
        return FAIL(status, STATUS_UNAUTHENTICATED, "The signed token has expired");
    }
    if (jwt->issue_time > now + MAX_CLOCK_SKEW) {
        return FAIL(status, STATUS_UNAUTHENTICATED,
                    "The signed token is dated in the future; check the client's clock");
    }
    return jwt->expiry - jwt->issue_time <= MAX_LIFETIME + MAX_CLOCK_SKEW ||
           FAIL(status, STATUS_UNAUTHENTICATED, "A signed token may last for an hour at most");
}
