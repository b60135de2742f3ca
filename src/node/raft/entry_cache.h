/* entry_cache.h: copies of the newest entries of the log. */
#ifndef ROWBOAT_NODE_RAFT_ENTRY_CACHE_H
#define ROWBOAT_NODE_RAFT_ENTRY_CACHE_H

#include "node/raft/entry.h"

/* A zeroed cache is empty. It holds the entries from `first_index` to before `end_index`. */
struct entry_cache {
    uint64_t first_index;
    uint64_t end_index;
    size_t size; /* Bytes of memory. */
    struct entry *ring;
    size_t capacity; /* A power of two. */
};

void entry_cache_free(struct entry_cache *cache);

/* Drops all entries. The next one will have `first_index`. */
void entry_cache_restart(struct entry_cache *cache, uint64_t first_index);

/* Drops the entries from `index` on, and makes that the next index. */
void entry_cache_truncate(struct entry_cache *cache, uint64_t index);

void entry_cache_append(struct entry_cache *cache, const struct entry *entry);
void entry_cache_drop_first(struct entry_cache *cache);

/* The payload lives until the entry is dropped. */
struct entry entry_cache_get(const struct entry_cache *cache, uint64_t index);

#endif
