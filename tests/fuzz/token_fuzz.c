/* token_fuzz.c: a libFuzzer target. Any text must be refused as a token, or name a marker. A token
 * made from the input must be accepted, and refused once the input has altered one digit. */
#include <ctype.h>

#include "base/assert.h"
#include "consistency/token.h"

#define NOW (20300 * DAY)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool parses(struct bytes text, struct log_place *marker)
{
    struct status failure;
    bool parsed = token_parse(&(struct token_subject){0}, text, NOW, marker, &failure);
    ASSERT(parsed ? marker->origin_id <= MAX_CLUSTER_ID : failure.code == STATUS_INVALID_ARGUMENT);
    return parsed;
}

static void check_own_token(struct reader *input)
{
    struct log_place issued = log_place_decode(input);
    struct buffer text = {0};
    token_format(&(struct token_subject){0}, issued, NOW, &text);
    struct log_place marker;
    ASSERT(parses(buffer_bytes(&text), &marker));
    ASSERT(marker.origin_id == issued.origin_id && marker.position == issued.position);

    uint8_t *digit = &text.data[reader_byte(input) % text.size];
    uint8_t original = *digit;
    *digit = reader_byte(input);
    ASSERT(parses(buffer_bytes(&text), &marker) == (toupper(*digit) == original));
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct log_place marker;
    parses(bytes_of(data, size), &marker);
    struct reader input = reader_of(bytes_of(data, size));
    check_own_token(&input);
    return 0;
}
