/* spans.h: where entries lie on disk. One span covers many groups, so the index stays small. */
#ifndef ROWBOAT_NODE_RAFT_SPANS_H
#define ROWBOAT_NODE_RAFT_SPANS_H

#include "node/raft/segment.h"

/* Replaying the extent's groups yields the entries from `first_index` to before `end_index`. */
struct span {
    uint64_t first_index;
    uint64_t end_index;
    struct extent extent;
};

/* Set `target_size` and zero the rest. */
struct spans {
    size_t target_size; /* A span takes no more groups once it is this large. */
    struct span *items;
    size_t count;
    size_t capacity;
};

void spans_free(struct spans *spans);

/* Notes a group, which replaces the entries from its first index on even if it has none. */
void spans_add(struct spans *spans, const struct span *group);

/* Forgets the spans that end at or before `first_index`. */
void spans_trim(struct spans *spans, uint64_t first_index);

/* The entry must be on disk. */
const struct span *spans_find(const struct spans *spans, uint64_t index);

/* The highest first index that keeps `size` bytes of entries through `last_index`, or 0 if there
 * are not so many. */
uint64_t spans_reach_back(const struct spans *spans, uint64_t last_index, uint64_t size);

#endif
