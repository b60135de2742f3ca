#include "model/reach.h"

#include "base/memory.h"

void reach_add(struct reach *reach, struct reach_span span)
{
    reach->heap = memory_grow(reach->heap, &reach->capacity, reach->count + 1, sizeof span);
    size_t hole = reach->count++;
    while (hole > 0 && reach->heap[(hole - 1) / 2].stamp < span.stamp) {
        reach->heap[hole] = reach->heap[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    reach->heap[hole] = span;
}

static void remove_strongest(struct reach *reach)
{
    struct reach_span last = reach->heap[--reach->count];
    size_t hole = 0;
    for (size_t child = 1; child < reach->count; child = 2 * hole + 1) {
        if (child + 1 < reach->count && reach->heap[child + 1].stamp > reach->heap[child].stamp) {
            child++;
        }
        if (reach->heap[child].stamp <= last.stamp) {
            break;
        }
        reach->heap[hole] = reach->heap[child];
        hole = child;
    }
    reach->heap[hole] = last;
}

const struct reach_span *reach_strongest(struct reach *reach, int64_t timestamp)
{
    while (reach->count > 0 && reach->heap[0].oldest_timestamp > timestamp) {
        remove_strongest(reach);
    }
    return reach->count > 0 ? &reach->heap[0] : NULL;
}

void reach_free(struct reach *reach)
{
    free(reach->heap);
    *reach = (struct reach){0};
}
