#include "node/raft/entry_cache.h"

#include "base/assert.h"
#include "base/memory.h"

#define SMALLEST_CAPACITY ((size_t)64)

static struct entry *slot_of(const struct entry_cache *cache, uint64_t index)
{
    return &cache->ring[index & (cache->capacity - 1)];
}

static void release(struct entry_cache *cache, uint64_t index)
{
    struct entry *entry = slot_of(cache, index);
    cache->size -= sizeof *entry + entry->payload.size;
    free((void *)entry->payload.data);
}

void entry_cache_free(struct entry_cache *cache)
{
    entry_cache_restart(cache, 0);
    free(cache->ring);
    *cache = (struct entry_cache){0};
}

void entry_cache_restart(struct entry_cache *cache, uint64_t first_index)
{
    entry_cache_truncate(cache, cache->first_index);
    cache->first_index = first_index;
    cache->end_index = first_index;
}

void entry_cache_truncate(struct entry_cache *cache, uint64_t index)
{
    ASSERT(index <= cache->end_index);
    while (cache->end_index > MAX(index, cache->first_index)) {
        release(cache, --cache->end_index);
    }
    cache->first_index = MIN(cache->first_index, index);
    cache->end_index = index;
}

static void grow(struct entry_cache *cache)
{
    struct entry_cache old = *cache;
    cache->capacity = MAX(2 * old.capacity, SMALLEST_CAPACITY);
    cache->ring = memory_allocate_zeroed(cache->capacity, sizeof *cache->ring);
    for (uint64_t index = old.first_index; index < old.end_index; index++) {
        *slot_of(cache, index) = *slot_of(&old, index);
    }
    free(old.ring);
}

void entry_cache_append(struct entry_cache *cache, const struct entry *entry)
{
    if (cache->end_index - cache->first_index == cache->capacity) {
        grow(cache);
    }
    uint8_t *payload = memory_allocate(entry->payload.size);
    bytes_copy_to(payload, entry->payload);
    struct entry *copy = slot_of(cache, cache->end_index++);
    *copy = *entry;
    copy->payload.data = payload;
    cache->size += sizeof *entry + entry->payload.size;
}

void entry_cache_drop_first(struct entry_cache *cache)
{
    ASSERT(cache->first_index < cache->end_index);
    release(cache, cache->first_index++);
}

struct entry entry_cache_get(const struct entry_cache *cache, uint64_t index)
{
    ASSERT(index >= cache->first_index && index < cache->end_index);
    return *slot_of(cache, index);
}
