/* aggregate_test.c: numeric aggregates, and known answers for HLL sketches and their hash. */
#include "model/aggregate.h"
#include "model/fingerprint.h"
#include "tests/support/test.h"

static struct bytes fold(struct accumulator *accumulator, enum aggregator aggregator,
                         const int64_t inputs[3])
{
    struct buffer state = {0};
    accumulator_start(accumulator, aggregator);
    for (size_t index = 0; index < 3; index++) {
        uint64_t input = htobe64((uint64_t)inputs[index]);
        buffer_clear(&state);
        cr_assert(aggregate_state_of_input(aggregator, bytes_of(&input, sizeof input), &state));
        cr_assert(aggregate_state_is_valid(aggregator, buffer_bytes(&state)));
        accumulator_add(accumulator, buffer_bytes(&state));
    }
    buffer_free(&state);
    return accumulator_finish(accumulator);
}

static void check_fold(enum aggregator aggregator, const int64_t inputs[3], int64_t expected)
{
    struct accumulator accumulator = {0};
    uint64_t encoded = htobe64((uint64_t)expected);
    CHECK_BYTES(fold(&accumulator, aggregator, inputs), bytes_of(&encoded, sizeof encoded));
    accumulator_free(&accumulator);
}

TEST(aggregate, sums_wrap)
{
    check_fold(AGGREGATOR_SUM, (int64_t[]){5, -7, 1}, -1);
    check_fold(AGGREGATOR_SUM, (int64_t[]){INT64_MAX, 1, 1}, INT64_MIN + 1);
}

TEST(aggregate, minimum_and_maximum_are_signed)
{
    check_fold(AGGREGATOR_MINIMUM, (int64_t[]){5, -7, 1}, -7);
    check_fold(AGGREGATOR_MINIMUM, (int64_t[]){5, 7, 6}, 5);
    check_fold(AGGREGATOR_MAXIMUM, (int64_t[]){-7, 5, 1}, 5);
    check_fold(AGGREGATOR_MAXIMUM, (int64_t[]){-7, -5, -6}, -5);
}

TEST(aggregate, numbers_take_exactly_eight_bytes)
{
    struct buffer state = {0};
    for (enum aggregator kind = AGGREGATOR_NONE; kind <= AGGREGATOR_HLL_OF_INTEGERS; kind++) {
        cr_assert_not(aggregate_state_of_input(kind, LITERAL("1234567"), &state));
        cr_assert_not(aggregate_state_is_valid(kind, LITERAL("123456789")));
    }
    cr_assert_eq(state.size, 0);
    cr_assert(aggregate_state_of_input(AGGREGATOR_HLL_OF_BYTES, BYTES_EMPTY, &state));
    cr_assert(aggregate_state_is_valid(AGGREGATOR_HLL_OF_BYTES, buffer_bytes(&state)));
    cr_assert_not(aggregate_state_is_valid(AGGREGATOR_HLL_OF_INTEGERS, buffer_bytes(&state)));
    buffer_free(&state);
}

TEST(aggregate, a_sketch_has_the_bytes_that_zetasketch_gives)
{
    struct bytes expected = LITERAL("\x08\x70\x10\x03\x18\x02\x20\x08\x82\x07\x12\x10\x03\x18\x0f"
                                    "\x20\x14\x32\x0a\xac\xfc\x20\xea\xa6\x0d\xeb\xfe\xa1\x01");
    struct accumulator accumulator = {0};
    CHECK_BYTES(fold(&accumulator, AGGREGATOR_HLL_OF_INTEGERS, (int64_t[]){1, 2, 3}), expected);
    CHECK_BYTES(fold(&accumulator, AGGREGATOR_HLL_OF_INTEGERS, (int64_t[]){3, 1, 2}), expected);
    accumulator_free(&accumulator);
}

TEST(aggregate, fingerprints_match_known_answers)
{
    const struct {
        size_t size;
        uint64_t hash;
    } answers[] = {
        {0, 0x23ad7c904aa665e3},  {3, 0x1b1c6ddd78e7bde5},   {9, 0x07687bc028427c0e},
        {32, 0xfbffdbec7b7c6e6e}, {33, 0xd3060d8179e3e6a0},  {64, 0xf31a3a8f65e3a99e},
        {65, 0x50d6b8702ec7701a}, {200, 0x7ca88dc20a159a22},
    };
    uint8_t input[200];
    for (size_t index = 0; index < sizeof input; index++) {
        input[index] = (uint8_t)index;
    }
    for (size_t index = 0; index < COUNT_OF(answers); index++) {
        cr_assert_eq(fingerprint2011(bytes_of(input, answers[index].size)), answers[index].hash);
    }
    cr_assert_eq(fingerprint2011(LITERAL("\0\0\0\0\0\0\0\0")), 0x853a22bd6e14a48f);
    cr_assert_eq(fingerprint2011(LITERAL("\1\0\0\0\0\0\0\0")), 0xb91968b83211c978);
    cr_assert_eq(fingerprint2011(LITERAL("\xff\xff\xff\xff\xff\xff\xff\xff")), 0xda13d4a9f7078f79);
}
