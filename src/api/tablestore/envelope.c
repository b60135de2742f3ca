#include "api/tablestore/envelope.h"

#include <inttypes.h>
#include <time.h>
#include <zlib.h>

#include "api/tablestore/errors.h"
#include "api/tablestore/text.h"

#define DATE_FORMAT "%Y-%m-%dT%H:%M:%S"
#define MAX_CLOCK_SKEW (15 * MINUTE)

#define DATE_HEADER "x-ots-date"
#define MD5_HEADER "x-ots-contentmd5"
#define DIGITS "0123456789"

static bool require(const struct http_message *message, const char *name, const char **value,
                    struct status *status)
{
    *value = http_message_header(message, name);
    return *value != NULL || FAIL_INVALID(status, "Missing header: %s.", name);
}

static bool find_principal(struct envelope *envelope, const struct http_message *message,
                           struct status *status)
{
    if (!require(message, "x-ots-accesskeyid", &envelope->key_id, status)) {
        return false;
    }
    envelope->principal = credentials_find_access_key(envelope->credentials, envelope->key_id);
    return envelope->principal != NULL ||
           FAIL(status, STATUS_UNAUTHENTICATED, "The AccessKeyID does not exist.");
}

static bool find_signing_key(struct signer *signer, const struct http_message *message,
                             const char *secret, enum signature_version version, struct digest *key,
                             struct status *status)
{
    if (version == SIGNATURE_V2) {
        snprintf(key->text, sizeof key->text, "%s", secret);
        return true;
    }
    const char *date = NULL;
    const char *region = NULL;
    if (!require(message, "x-ots-signdate", &date, status) ||
        !require(message, "x-ots-signregion", &region, status)) {
        return false;
    }
    *key = signer_derive_key(signer, secret, date, region);
    return true;
}

static bool check_signature(struct envelope *envelope, struct signer *signer,
                            const struct http_message *message, struct status *status)
{
    const char *signature = http_message_header(message, SIGNATURE_V4_HEADER);
    enum signature_version version = signature != NULL ? SIGNATURE_V4 : SIGNATURE_V2;
    struct digest key;
    if ((signature == NULL && !require(message, SIGNATURE_V2_HEADER, &signature, status)) ||
        !find_principal(envelope, message, status) ||
        !find_signing_key(signer, message, envelope->principal->verifier, version, &key, status)) {
        return false;
    }
    struct signed_message request = {envelope->action, message->headers, message->header_count};
    struct digest expected = signer_sign_request(signer, version, key.text, &request);
    if (!digest_matches(&expected, signature)) {
        return FAIL(status, STATUS_UNAUTHENTICATED, "Signature mismatch.");
    }
    envelope->key = key;
    return true;
}

/* The fraction is ignored: the Go SDK does not send a real one. */
static bool check_date(const char *date, int64_t now, struct status *status)
{
    struct tm fields = {0};
    const char *rest = strptime(date, DATE_FORMAT, &fields);
    if (rest != NULL && *rest == '.') {
        rest += 1 + strspn(rest + 1, DIGITS);
    }
    if (rest == NULL || strcmp(rest, "Z") != 0) {
        return FAIL_INVALID(status, "Invalid date format: %s.",
                            text_show(bytes_of_string(date)).text);
    }
    return llabs(timegm(&fields) * SECOND - now) <= MAX_CLOCK_SKEW ||
           FAIL(status, STATUS_UNAUTHENTICATED, "Mismatch between system time and x-ots-date: %s.",
                text_show(bytes_of_string(date)).text);
}

bool envelope_authenticate(struct envelope *envelope, struct signer *signer,
                           const struct http_message *message, int64_t now, struct status *status)
{
    const char *date = NULL;
    return require(message, DATE_HEADER, &date, status) &&
           require(message, "x-ots-instancename", &envelope->instance, status) &&
           check_signature(envelope, signer, message, status) && check_date(date, now, status) &&
           principal_check_expiry(envelope->principal, now, status);
}

static bool inflate_body(const struct http_message *message, struct arena *arena,
                         struct bytes *body, struct status *status)
{
    const char *size_text = NULL;
    if (!require(message, "x-ots-request-compress-size", &size_text, status)) {
        return false;
    }
    uLongf size = strtoul(size_text, NULL, 10);
    if (size > HTTP_MAX_BODY_SIZE) {
        return FAIL_INVALID(status, "The size of POST data is too large.");
    }
    uint8_t *plain = arena_allocate(arena, size);
    if (uncompress(plain, &size, message->body.data, message->body.size) != Z_OK) {
        return FAIL_INVALID(status, "The request body is not deflated data of the stated size.");
    }
    *body = bytes_of(plain, size);
    return true;
}

bool envelope_open_body(struct signer *signer, const struct http_message *message,
                        struct arena *arena, struct bytes *body, struct status *status)
{
    const char *md5 = NULL;
    if (!require(message, MD5_HEADER, &md5, status)) {
        return false;
    }
    if (strcmp(md5, signer_md5(signer, message->body).text) != 0) {
        return FAIL(status, STATUS_UNAUTHENTICATED,
                    "Mismatch between MD5 value of request body and x-ots-contentmd5 in header.");
    }
    const char *compression = http_message_header(message, "x-ots-request-compress-type");
    if (compression == NULL) {
        *body = message->body;
        return true;
    }
    return strcmp(compression, "deflate") == 0
               ? inflate_body(message, arena, body, status)
               : error_unsupported("Compression types other than deflate", status);
}

static void add_header(struct seal *seal, const char *name, const char *value)
{
    seal->headers[seal->header_count++] = (struct http_header){name, value};
}

void envelope_seal(const struct envelope *envelope, struct signer *signer, struct bytes body,
                   int64_t now, uint64_t request_id, struct seal *seal)
{
    time_t seconds = now / SECOND;
    struct tm fields;
    size_t size = strftime(seal->date, sizeof seal->date, DATE_FORMAT, gmtime_r(&seconds, &fields));
    snprintf(seal->date + size, sizeof seal->date - size, ".%06dZ", (int)(now % SECOND));
    snprintf(seal->request_id, sizeof seal->request_id, "%016" PRIx64, request_id);
    seal->md5 = signer_md5(signer, body);

    seal->header_count = 0;
    add_header(seal, MD5_HEADER, seal->md5.text);
    add_header(seal, "x-ots-contenttype", "protocol buffer");
    add_header(seal, DATE_HEADER, seal->date);
    add_header(seal, "x-ots-requestid", seal->request_id);
    if (envelope->key.text[0] != '\0') {
        struct signed_message response = {envelope->action, seal->headers, seal->header_count};
        snprintf(seal->authorization, sizeof seal->authorization, "OTS %s:%s", envelope->key_id,
                 signer_sign_response(signer, envelope->key.text, &response).text);
        add_header(seal, "authorization", seal->authorization);
    }
}
