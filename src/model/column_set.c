/* column_set.c: decoding and binary search. */
#include "model/column_set.h"

#include "base/reader.h"

void column_set_append(struct buffer *encoded, struct column_range range)
{
    buffer_put_bytes(encoded, range.family);
    buffer_put_bytes(encoded, range.start);
    buffer_put_bytes(encoded, range.end);
}

static struct column_range read_range(struct reader *reader)
{
    struct column_range range;
    range.family = reader_bytes(reader);
    range.start = reader_bytes(reader);
    range.end = reader_bytes(reader);
    return range;
}

static bool precedes(struct column_range range, struct bytes family, struct bytes qualifier)
{
    int order = bytes_compare(range.family, family);
    return order < 0 ||
           (order == 0 && range.end.size > 0 && bytes_compare(range.end, qualifier) <= 0);
}

bool column_set_is_valid(struct bytes encoded)
{
    struct reader reader = reader_of(encoded);
    struct column_range previous = {0};
    while (reader_has_more(&reader)) {
        struct column_range range = read_range(&reader);
        if (!precedes(previous, range.family, range.start) ||
            precedes(range, range.family, range.start)) {
            return false;
        }
        previous = range;
    }
    return reader_finished(&reader);
}

struct column_set column_set_decode(struct bytes encoded, struct arena *arena)
{
    size_t count = 0;
    for (struct reader reader = reader_of(encoded); reader_has_more(&reader); count++) {
        read_range(&reader);
    }
    struct column_range *ranges = ARENA_ARRAY(arena, struct column_range, count);
    struct reader reader = reader_of(encoded);
    for (size_t index = 0; index < count; index++) {
        ranges[index] = read_range(&reader);
    }
    return (struct column_set){ranges, count};
}

const struct column_range *column_set_seek(struct column_set set, struct bytes family,
                                           struct bytes qualifier)
{
    size_t low = 0;
    size_t high = set.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (precedes(set.ranges[middle], family, qualifier)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < set.count ? &set.ranges[low] : NULL;
}
