#include "bench/operation.h"

#include "base/random.h"
#include "base/reader.h"

enum {
    DIGIT_COUNT = 10,
    KEY_PREFIX_SIZE = sizeof(struct key) - DIGIT_COUNT,
};

static void write_digits(char *text, uint32_t number)
{
    for (size_t index = DIGIT_COUNT; index > 0; index--) {
        text[index - 1] = (char)('0' + number % 10);
        number /= 10;
    }
}

static const char *key_prefix(enum operation_kind kind)
{
    switch (kind) {
    case OPERATION_WIDE_WRITE:
        return "wide";
    case OPERATION_INCREMENT:
    case OPERATION_SUM:
    case OPERATION_READ_COUNTER:
        return "hot-";
    default:
        return "row-";
    }
}

struct key operation_key(const struct operation *operation, uint32_t row)
{
    struct key key;
    memcpy(key.text, key_prefix(operation->kind), KEY_PREFIX_SIZE);
    write_digits(key.text + KEY_PREFIX_SIZE, row);
    return key;
}

/* Six random bits a byte: hard to compress, and ASCII with no newline, for the sake of patterns. */
struct value operation_value(const struct operation *operation, uint32_t row)
{
    struct random random = {operation->salt + row};
    uint64_t words[howmany(VALUE_SIZE, sizeof(uint64_t))];
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        words[index] = (random_next(&random) & 0x3f3f3f3f3f3f3f3f) + 0x3030303030303030;
    }
    struct value value;
    memcpy(value.text, words, VALUE_SIZE);
    write_digits(value.text, row);
    return value;
}

void answer_count(struct answer *answer, bool good)
{
    answer->good_count += good;
    answer->wrong |= !good;
}

static bool holds_total(struct bytes value, uint64_t total)
{
    struct reader reader = reader_of(value);
    return reader_uint64(&reader) == total && reader_finished(&reader);
}

void answer_count_row(struct answer *answer, const struct operation *operation, struct bytes key,
                      struct bytes value)
{
    uint32_t step = operation->kind == OPERATION_FILTERED_SCAN ? FILTERED_SCAN_STEP : 1;
    struct key expected = operation_key(operation, operation->rows[0] + answer->good_count * step);
    struct bytes digits = bytes_skip(BYTES_OF(expected), KEY_PREFIX_SIZE);
    bool value_fits = operation->kind == OPERATION_READ_COUNTER
                          ? holds_total(value, operation->counter_total)
                          : value.size == VALUE_SIZE && bytes_starts_with(value, digits);
    answer_count(answer, value_fits && bytes_equal(key, BYTES_OF(expected)));
}

static size_t expected_count(enum operation_kind kind)
{
    switch (kind) {
    case OPERATION_BATCH:
        return BATCH_ROWS;
    case OPERATION_SCAN:
        return SCAN_ROWS;
    case OPERATION_FILTERED_SCAN:
        return SCAN_ROWS / FILTERED_SCAN_STEP;
    default:
        return 1;
    }
}

bool answer_is_right(const struct answer *answer, const struct operation *operation)
{
    return !answer->wrong && answer->good_count == expected_count(operation->kind);
}
