/* hll_fuzz.c: a libFuzzer target. The input is up to three HLL states, each after its size as a
 * varint. Those that are accepted must merge to one valid state, however they are grouped. */
#include "base/assert.h"
#include "base/reader.h"
#include "model/aggregate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct bytes merge(struct accumulator *accumulator, const struct bytes *states, size_t count)
{
    accumulator_start(accumulator, AGGREGATOR_HLL_OF_BYTES);
    for (size_t index = 0; index < count; index++) {
        accumulator_add(accumulator, states[index]);
    }
    struct bytes merged = accumulator_finish(accumulator);
    ASSERT(aggregate_state_is_valid(AGGREGATOR_HLL_OF_BYTES, merged));
    return merged;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader reader = reader_of(bytes_of(data, size));
    struct bytes states[3];
    size_t count = 0;
    while (count < COUNT_OF(states) && reader_has_more(&reader)) {
        states[count] = reader_bytes(&reader);
        count += aggregate_state_is_valid(AGGREGATOR_HLL_OF_BYTES, states[count]);
    }
    if (count == 0) {
        return 0;
    }
    struct accumulator whole = {0};
    struct accumulator part = {0};
    struct accumulator regrouped = {0};
    struct bytes groups[] = {merge(&part, &states[1], count - 1), states[0]};
    ASSERT(bytes_equal(merge(&whole, states, count), merge(&regrouped, groups, COUNT_OF(groups))));
    accumulator_free(&regrouped);
    accumulator_free(&part);
    accumulator_free(&whole);
    return 0;
}
