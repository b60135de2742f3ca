/* gc_rule.h: which versions of a column garbage collection condemns. */
#ifndef ROWBOAT_MODEL_GC_RULE_H
#define ROWBOAT_MODEL_GC_RULE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/reader.h"

enum {
    GC_RULE_MAX_DEPTH = 128
};

/* The numbers are stored and sent. */
enum gc_rule_kind {
    GC_RULE_KEEP_ALL = 0,
    GC_RULE_MAX_VERSIONS = 1, /* limit */
    GC_RULE_MAX_AGE = 2,      /* limit, in microseconds */
    GC_RULE_UNION = 3,        /* children; with none it condemns nothing */
    GC_RULE_INTERSECTION = 4, /* children; with none it condemns nothing */
    GC_RULE_LAST = GC_RULE_INTERSECTION,
};

struct gc_rule {
    enum gc_rule_kind kind;
    int64_t limit;
    const struct gc_rule *children;
    size_t child_count;
};

/* The wall time from which a cell with `newer_count` versions before it is condemned: INT64_MIN if
 * always, INT64_MAX if never. An older version of the column is never condemned later. */
int64_t gc_rule_condemned_from(const struct gc_rule *rule, uint64_t newer_count, int64_t timestamp);

void gc_rule_encode(const struct gc_rule *rule, struct buffer *output);

/* The children live in `arena`. Fails the reader if the encoding is bad. */
struct gc_rule gc_rule_decode(struct reader *reader, struct arena *arena);

#endif
