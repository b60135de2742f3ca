/* record_fuzz.c: a libFuzzer target. A change record must be refused, or survive being encoded and
 * decoded again. The input is also read as a pull and as a delivery, which carry records. */
#include "base/assert.h"
#include "replication/exchange.h"
#include "replication/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns false if the input is refused, or has no effects. */
static bool recode(struct bytes input, struct buffer *output)
{
    struct record record;
    if (!record_decode(input, &record) || !record_is_valid(&record) || record.effects.size == 0) {
        return false;
    }
    struct reader effects = reader_of(record.effects);
    for (struct effect effect; record_next_effect(&effects, &effect);) {
        record_put_effect(output, &effect);
    }
    record_put_summary(output, &record);
    return true;
}

static void check_record(struct bytes input)
{
    struct buffer once = {0};
    struct buffer twice = {0};
    if (recode(input, &once)) {
        ASSERT(once.size <= input.size && recode(buffer_bytes(&once), &twice));
        ASSERT(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
    }
    buffer_free(&twice);
    buffer_free(&once);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = bytes_of(data, size);
    check_record(input);

    struct reader reader = reader_of(input);
    struct pull pull;
    pull_decode(&reader, &pull);
    ASSERT(pull.acknowledgement.count <= MAX_ORIGINS);

    reader = reader_of(input);
    for (struct parcel parcel; parcel_next(&reader, &parcel);) {
        check_record(parcel.record);
    }
    return 0;
}
