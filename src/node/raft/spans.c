#include "node/raft/spans.h"

#include "base/assert.h"
#include "base/memory.h"

void spans_free(struct spans *spans)
{
    free(spans->items);
}

static bool can_extend(const struct spans *spans, const struct span *span, const struct span *group)
{
    return span->end_index == group->first_index && span->extent.size < spans->target_size &&
           span->extent.segment.number == group->extent.segment.number &&
           span->extent.offset + span->extent.size == group->extent.offset;
}

void spans_add(struct spans *spans, const struct span *group)
{
    while (spans->count > 0 && spans->items[spans->count - 1].first_index >= group->first_index) {
        spans->count--;
    }
    if (spans->count > 0) {
        struct span *last = &spans->items[spans->count - 1];
        last->end_index = MIN(last->end_index, group->first_index);
        if (can_extend(spans, last, group)) {
            last->end_index = group->end_index;
            last->extent.size += group->extent.size;
            return;
        }
    }
    if (group->end_index > group->first_index) {
        spans->items =
            memory_grow(spans->items, &spans->capacity, spans->count + 1, sizeof *spans->items);
        spans->items[spans->count++] = *group;
    }
}

/* The number of spans that end at or before `index`. */
static size_t count_before(const struct spans *spans, uint64_t index)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end_index <= index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void spans_trim(struct spans *spans, uint64_t first_index)
{
    size_t dropped = count_before(spans, first_index);
    if (dropped > 0) {
        spans->count -= dropped;
        memmove(spans->items, spans->items + dropped, spans->count * sizeof *spans->items);
    }
}

const struct span *spans_find(const struct spans *spans, uint64_t index)
{
    size_t place = count_before(spans, index);
    ASSERT(place < spans->count && spans->items[place].first_index <= index);
    return &spans->items[place];
}

uint64_t spans_reach_back(const struct spans *spans, uint64_t last_index, uint64_t size)
{
    uint64_t covered = 0;
    for (size_t place = count_before(spans, last_index + 1); place > 0; place--) {
        covered += spans->items[place - 1].extent.size;
        if (covered >= size) {
            return spans->items[place - 1].first_index;
        }
    }
    return 0;
}
