#include "consistency/token.h"

#include "tests/support/test.h"

#define ISSUED (20300 * DAY)

static const struct token_subject SUBJECT = {
    .deployment_id = 7, .table_id = 8, .table_create_time = 9};

static struct buffer issue(void)
{
    struct buffer text = {0};
    token_format(&SUBJECT, (struct log_place){MAX_CLUSTER_ID, INT64_MAX}, ISSUED, &text);
    return text;
}

static bool is_refused(struct token_subject subject, struct bytes text, int64_t now)
{
    struct log_place marker;
    struct status failure;
    return !token_parse(&subject, text, now, &marker, &failure) &&
           failure.code == STATUS_INVALID_ARGUMENT;
}

TEST(token, names_its_marker_for_ninety_days)
{
    struct buffer text = issue();
    struct log_place marker;
    struct status failure;
    cr_assert(token_parse(&SUBJECT, buffer_bytes(&text), ISSUED + 90 * DAY, &marker, &failure));
    cr_assert(marker.origin_id == MAX_CLUSTER_ID && marker.position == INT64_MAX);
    cr_assert(token_parse(&SUBJECT, buffer_bytes(&text), ISSUED - DAY, &marker, &failure));
    cr_assert(is_refused(SUBJECT, buffer_bytes(&text), ISSUED + 90 * DAY + 1));
    buffer_free(&text);
}

TEST(token, belongs_to_one_table_of_one_deployment)
{
    static const struct token_subject others[] = {{1, 8, 9}, {7, 1, 9}, {7, 8, 1}};
    struct buffer text = issue();
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        cr_assert(is_refused(others[index], buffer_bytes(&text), ISSUED));
    }
    buffer_free(&text);
}

TEST(token, is_refused_when_cut_altered_or_extended)
{
    struct buffer text = issue();
    for (size_t index = 0; index < text.size; index++) {
        CHECK(is_refused(SUBJECT, bytes_of(text.data, index), ISSUED), "cut at %zu", index);
        uint8_t digit = text.data[index];
        text.data[index] = digit == '0' ? '1' : '0';
        CHECK(is_refused(SUBJECT, buffer_bytes(&text), ISSUED), "altered at %zu", index);
        text.data[index] = digit;
    }
    for (size_t count = 0; count < 100; count++) {
        buffer_put_byte(&text, 0);
        CHECK(is_refused(SUBJECT, buffer_bytes(&text), ISSUED), "extended by %zu", count + 1);
    }
    buffer_free(&text);
}
