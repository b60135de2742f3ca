/* aggregate.c: sums, minimums and maximums, and the way in to HLL sketches. */
#include "model/aggregate.h"

#include "base/assert.h"
#include "base/reader.h"
#include "model/hll.h"

static bool is_hll(enum aggregator aggregator)
{
    return aggregator == AGGREGATOR_HLL_OF_INTEGERS || aggregator == AGGREGATOR_HLL_OF_BYTES;
}

static enum hll_value_type value_type_of(enum aggregator aggregator)
{
    return aggregator == AGGREGATOR_HLL_OF_INTEGERS ? HLL_VALUE_INTEGER : HLL_VALUE_BYTES;
}

static uint64_t decode_number(struct bytes encoded)
{
    struct reader reader = reader_of(encoded);
    uint64_t number = reader_uint64(&reader);
    ASSERT(reader_finished(&reader));
    return number;
}

bool aggregate_state_of_input(enum aggregator aggregator, struct bytes input, struct buffer *state)
{
    if (aggregator == AGGREGATOR_HLL_OF_BYTES) {
        hll_encode_input(HLL_VALUE_BYTES, input, state);
        return true;
    }
    if (aggregator == AGGREGATOR_NONE || input.size != sizeof(int64_t)) {
        return false;
    }
    if (aggregator == AGGREGATOR_HLL_OF_INTEGERS) {
        uint64_t little_endian = htole64(decode_number(input));
        hll_encode_input(HLL_VALUE_INTEGER, bytes_of(&little_endian, sizeof little_endian), state);
    } else {
        buffer_append(state, input);
    }
    return true;
}

bool aggregate_state_is_valid(enum aggregator aggregator, struct bytes state)
{
    if (is_hll(aggregator)) {
        return hll_can_merge(value_type_of(aggregator), state);
    }
    return aggregator != AGGREGATOR_NONE && state.size == sizeof(int64_t);
}

void accumulator_start(struct accumulator *accumulator, enum aggregator aggregator)
{
    accumulator->aggregator = aggregator;
    accumulator->empty = true;
    accumulator->number = 0;
    if (is_hll(aggregator)) {
        if (accumulator->hll == NULL) {
            accumulator->hll = hll_create();
        }
        hll_start(accumulator->hll, value_type_of(aggregator));
    }
}

static int64_t combine_numbers(enum aggregator aggregator, int64_t left, int64_t right)
{
    switch (aggregator) {
    case AGGREGATOR_SUM:
        /* Wrapping, unlike saturating, gives one answer for every order. */
        return (int64_t)((uint64_t)left + (uint64_t)right);
    case AGGREGATOR_MINIMUM:
        return MIN(left, right);
    case AGGREGATOR_MAXIMUM:
        return MAX(left, right);
    default:
        UNREACHABLE();
    }
}

void accumulator_add(struct accumulator *accumulator, struct bytes state)
{
    if (is_hll(accumulator->aggregator)) {
        hll_merge(accumulator->hll, state);
    } else if (accumulator->empty) {
        accumulator->number = (int64_t)decode_number(state);
    } else {
        accumulator->number = combine_numbers(accumulator->aggregator, accumulator->number,
                                              (int64_t)decode_number(state));
    }
    accumulator->empty = false;
}

struct bytes accumulator_finish(struct accumulator *accumulator)
{
    buffer_clear(&accumulator->result);
    if (is_hll(accumulator->aggregator)) {
        hll_encode(accumulator->hll, &accumulator->result);
    } else {
        buffer_put_uint64(&accumulator->result, (uint64_t)accumulator->number);
    }
    return buffer_bytes(&accumulator->result);
}

void accumulator_free(struct accumulator *accumulator)
{
    hll_destroy(accumulator->hll);
    buffer_free(&accumulator->result);
    *accumulator = (struct accumulator){0};
}
