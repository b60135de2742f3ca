#include "api/tablestore/envelope.h"
#include "api/tablestore/errors.h"
#include "tests/support/test.h"

#define V2_SIGNATURE "f3UwfpU7x5xa5qN/FfyQs7dTwwY="
#define V4_KEY "tcu82IRv6sQwa5uzf12WDFp72swPU7M/FUeasKemxHU="
#define V4_SIGNATURE "4/ouMPK9OSBAJLfAiiNMY0bXGeBC9M3/yZL4B0FBpK4="
#define SIGNED_AT (INT64_C(1735787045) * SECOND)

/* Authenticates a ListTable that has these headers too. Returns the response's header count. */
static size_t authenticate(const struct http_header *extra, size_t extra_count, int64_t now,
                           struct envelope *envelope, struct status *status)
{
    struct http_header headers[9] = {
        {"x-ots-instancename", "rowboat"},
        {"x-ots-date", "2025-01-02T03:04:05.000Z"},
        {"host", "not signed"},
        {"x-ots-contentmd5", "1B2M2Y8AsgTpgAmY7PhCfg=="},
        {"x-ots-apiversion", "2015-12-31"},
        {"x-ots-accesskeyid", "rowboat"},
    };
    memcpy(&headers[6], extra, extra_count * sizeof *extra);
    struct http_message message = {.headers = headers, .header_count = 6 + extra_count};
    *envelope = (struct envelope){.action = "ListTable"};
    *status = (struct status){0};

    struct signer *signer = signer_create();
    envelope_authenticate(envelope, signer, &message, now, status);
    struct seal seal;
    envelope_seal(envelope, signer, BYTES_EMPTY, now, 1, &seal);
    signer_destroy(signer);
    return seal.header_count;
}

TEST(tablestore_signer, accepts_a_known_v2_signature_for_15_minutes)
{
    struct http_header signature = {SIGNATURE_V2_HEADER, V2_SIGNATURE};
    struct envelope envelope;
    struct status status;
    authenticate(&signature, 1, SIGNED_AT + 15 * MINUTE, &envelope, &status);
    cr_assert_eq(status.code, STATUS_OK, "%s", status.message);
    authenticate(&signature, 1, SIGNED_AT + 15 * MINUTE + 1, &envelope, &status);
    cr_assert_eq(status.code, STATUS_UNAUTHENTICATED);
}

TEST(tablestore_signer, accepts_a_known_v4_signature)
{
    struct http_header headers[] = {
        {SIGNATURE_V4_HEADER, V4_SIGNATURE},
        {"x-ots-signdate", "20250102"},
        {"x-ots-signregion", "cn-hangzhou"},
    };
    struct envelope envelope;
    struct status status;
    size_t count = authenticate(headers, COUNT_OF(headers), SIGNED_AT, &envelope, &status);
    cr_assert_eq(status.code, STATUS_OK, "%s", status.message);
    cr_assert_str_eq(envelope.key.text, V4_KEY);
    cr_assert_eq(count, ENVELOPE_MAX_HEADERS);
}

TEST(tablestore_signer, signs_nothing_for_a_stranger)
{
    const char *wrong[] = {"", "f3UwfpU7x5xa5qN", V2_SIGNATURE "=", V4_SIGNATURE};
    for (size_t index = 0; index < COUNT_OF(wrong); index++) {
        struct http_header signature = {SIGNATURE_V2_HEADER, wrong[index]};
        struct envelope envelope;
        struct status status;
        size_t count = authenticate(&signature, 1, SIGNED_AT, &envelope, &status);
        cr_assert_eq(status.code, STATUS_UNAUTHENTICATED);
        cr_assert_eq(count, ENVELOPE_MAX_HEADERS - 1);
    }
}

/* SDKs resend a write after these two codes, and after no other that Rowboat uses. */
TEST(tablestore_errors, only_what_was_not_applied_invites_a_resend)
{
    for (enum status_code code = STATUS_CANCELLED; code <= STATUS_UNAUTHENTICATED; code++) {
        const char *name = error_code_of(code).name;
        bool is_resent =
            strcmp(name, "OTSPartitionUnavailable") == 0 || strcmp(name, "OTSServerBusy") == 0;
        cr_assert_eq(is_resent, code == STATUS_UNAVAILABLE || code == STATUS_RESOURCE_EXHAUSTED);
    }
    cr_assert_str_eq(error_code_of(STATUS_UNKNOWN).name, "OTSTimeout");
}

static const char *name_for_a_table_call(enum status_code code)
{
    return error_code_of(error_of_catalog_edit(&(struct status){.code = code}).code).name;
}

TEST(tablestore_errors, a_table_call_never_fails_as_a_row_does)
{
    cr_assert_str_eq(name_for_a_table_call(STATUS_ABORTED), "OTSPartitionUnavailable");
    cr_assert_str_eq(name_for_a_table_call(STATUS_FAILED_PRECONDITION), "OTSParameterInvalid");
    cr_assert_str_eq(name_for_a_table_call(STATUS_UNKNOWN), "OTSTimeout");
}
