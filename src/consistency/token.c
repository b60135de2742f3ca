#include "consistency/token.h"

#include <openssl/crypto.h>
#include <xxhash.h>

enum {
    TOKEN_FORMAT_VERSION = 1,
    MAX_TOKEN_SIZE = 40,
};

static uint64_t checksum(const struct token_subject *subject, struct bytes contents)
{
    struct buffer input = {0};
    buffer_put_uint64(&input, subject->deployment_id);
    buffer_put_uint32(&input, subject->table_id);
    buffer_put_uint64(&input, (uint64_t)subject->table_create_time);
    buffer_append(&input, contents);
    uint64_t sum = XXH3_64bits(input.data, input.size);
    buffer_free(&input);
    return sum;
}

void token_format(const struct token_subject *subject, struct log_place marker, int64_t now,
                  struct buffer *text)
{
    struct buffer token = {0};
    buffer_put_byte(&token, TOKEN_FORMAT_VERSION);
    log_place_encode(marker, &token);
    buffer_put_uint64(&token, (uint64_t)now);
    buffer_put_uint64(&token, checksum(subject, buffer_bytes(&token)));

    size_t room = 2 * token.size + 1;
    OPENSSL_buf2hexstr_ex((char *)buffer_reserve(text, room), room, NULL, token.data, token.size,
                          '\0');
    text->size += 2 * token.size;
    buffer_free(&token);
}

/* Returns the size, or 0 if the text is not hexadecimal or is too long. */
static size_t decode_text(struct bytes text, uint8_t token[MAX_TOKEN_SIZE])
{
    char digits[2 * MAX_TOKEN_SIZE + 1] = {0};
    if (text.size >= sizeof digits) {
        return 0;
    }
    bytes_copy_to(digits, text);
    size_t size = 0;
    bool decoded = OPENSSL_hexstr2buf_ex(token, MAX_TOKEN_SIZE, &size, digits, '\0') == 1;
    return decoded && 2 * size == text.size ? size : 0;
}

bool token_parse(const struct token_subject *subject, struct bytes text, int64_t now,
                 struct log_place *marker, struct status *status)
{
    uint8_t token[MAX_TOKEN_SIZE];
    size_t size = decode_text(text, token);
    struct reader reader = reader_of(bytes_of(token, size));
    uint8_t version = reader_byte(&reader);
    *marker = log_place_decode(&reader);
    int64_t issued = (int64_t)reader_uint64(&reader);
    uint64_t sum = reader_uint64(&reader);

    if (!reader_finished(&reader) || version != TOKEN_FORMAT_VERSION) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Malformed consistency token \"%s\"",
                    bytes_quote(text).text);
    }
    if (sum != checksum(subject, bytes_of(token, size - sizeof sum))) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The consistency token belongs to another table, or has been altered");
    }
    return issued >= now - TOKEN_LIFETIME ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "The consistency token is over 90 days old");
}
