/* key_set.c: union, intersection and membership. An empty end stands for no end throughout. */
#include "api/bigtable/data/key_set.h"

#include "base/buffer.h"

struct bytes key_successor(struct bytes key, struct arena *arena)
{
    return bytes_of(arena_copy(arena, key).data, key.size + 1); /* Takes in the copy's NUL. */
}

struct key_range key_range_of_key(struct bytes key, struct arena *arena)
{
    return (struct key_range){.start = key, .end = key_successor(key, arena)};
}

struct key_range key_range_of_prefix(struct bytes prefix, struct arena *arena)
{
    struct buffer end = {0};
    buffer_assign(&end, prefix);
    buffer_advance_past_prefix(&end);
    return (struct key_range){.start = prefix, .end = arena_keep(arena, &end)};
}

bool key_range_is_one_key(struct key_range range)
{
    return range.end.size == range.start.size + 1 && range.end.data[range.start.size] == '\0' &&
           bytes_starts_with(range.end, range.start);
}

bool key_range_precedes(struct key_range range, struct bytes key)
{
    return range.end.size > 0 && bytes_compare(range.end, key) <= 0;
}

bool key_range_is_empty(struct key_range range)
{
    return key_range_precedes(range, range.start);
}

static bool ends_earlier(struct key_range left, struct key_range right)
{
    return left.end.size > 0 && (right.end.size == 0 || bytes_compare(left.end, right.end) < 0);
}

static bool leaves_gap(struct key_range earlier, struct key_range later)
{
    return earlier.end.size > 0 && bytes_compare(earlier.end, later.start) < 0;
}

static int compare_starts(const void *left, const void *right)
{
    return bytes_compare(((const struct key_range *)left)->start,
                         ((const struct key_range *)right)->start);
}

struct key_set key_set_of_ranges(struct key_range *ranges, size_t count)
{
    if (count > 1) {
        qsort(ranges, count, sizeof *ranges, compare_starts);
    }
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        struct key_range range = ranges[index];
        if (key_range_is_empty(range)) {
            continue;
        }
        if (kept == 0 || leaves_gap(ranges[kept - 1], range)) {
            ranges[kept++] = range;
        } else if (ends_earlier(ranges[kept - 1], range)) {
            ranges[kept - 1].end = range.end;
        }
    }
    return (struct key_set){.ranges = ranges, .count = kept};
}

static struct key_range overlap_of(struct key_range left, struct key_range right)
{
    return (struct key_range){
        .start = bytes_compare(left.start, right.start) > 0 ? left.start : right.start,
        .end = ends_earlier(left, right) ? left.end : right.end,
    };
}

struct key_set key_set_intersect(struct key_set left, struct key_set right, struct arena *arena)
{
    struct key_set both = {.ranges =
                               ARENA_ARRAY(arena, struct key_range, left.count + right.count)};
    while (left.count > 0 && right.count > 0) {
        struct key_range overlap = overlap_of(left.ranges[0], right.ranges[0]);
        if (!key_range_is_empty(overlap)) {
            both.ranges[both.count++] = overlap;
        }
        struct key_set *behind = ends_earlier(left.ranges[0], right.ranges[0]) ? &left : &right;
        behind->ranges++;
        behind->count--;
    }
    return both;
}

static int compare_key_with_range(const void *key_pointer, const void *range_pointer)
{
    const struct bytes *key = key_pointer;
    const struct key_range *range = range_pointer;
    if (bytes_compare(*key, range->start) < 0) {
        return -1;
    }
    return key_range_precedes(*range, *key) ? 1 : 0;
}

bool key_set_contains(struct key_set set, struct bytes key)
{
    return set.count > 0 &&
           bsearch(&key, set.ranges, set.count, sizeof *set.ranges, compare_key_with_range) != NULL;
}
