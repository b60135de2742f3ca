/* gc_rule.c: evaluating and encoding garbage collection rules.
 *
 * A rule is its kind as a varint, then its limit, or its child count and children, if it has them.
 * The record that holds a rule carries the version. */
#include "model/gc_rule.h"

#include "base/assert.h"

#define ALWAYS INT64_MIN
#define NEVER INT64_MAX

static bool has_limit(enum gc_rule_kind kind)
{
    return kind == GC_RULE_MAX_VERSIONS || kind == GC_RULE_MAX_AGE;
}

static bool has_children(enum gc_rule_kind kind)
{
    return kind == GC_RULE_UNION || kind == GC_RULE_INTERSECTION;
}

/* The first moment at which a cell is older than `age`. */
static int64_t older_from(int64_t timestamp, int64_t age)
{
    return timestamp >= NEVER - age ? NEVER : timestamp + age + 1;
}

static int64_t combine_children(const struct gc_rule *rule, uint64_t newer_count, int64_t timestamp)
{
    int64_t earliest = NEVER;
    int64_t latest = rule->child_count == 0 ? NEVER : ALWAYS;
    for (size_t index = 0; index < rule->child_count; index++) {
        int64_t from = gc_rule_condemned_from(&rule->children[index], newer_count, timestamp);
        earliest = MIN(earliest, from);
        latest = MAX(latest, from);
    }
    return rule->kind == GC_RULE_UNION ? earliest : latest;
}

int64_t gc_rule_condemned_from(const struct gc_rule *rule, uint64_t newer_count, int64_t timestamp)
{
    switch (rule->kind) {
    case GC_RULE_KEEP_ALL:
        return NEVER;
    case GC_RULE_MAX_VERSIONS:
        return newer_count >= (uint64_t)rule->limit ? ALWAYS : NEVER;
    case GC_RULE_MAX_AGE:
        return older_from(timestamp, rule->limit);
    case GC_RULE_UNION:
    case GC_RULE_INTERSECTION:
        return combine_children(rule, newer_count, timestamp);
    }
    UNREACHABLE();
}

void gc_rule_encode(const struct gc_rule *rule, struct buffer *output)
{
    buffer_put_varint(output, rule->kind);
    if (has_limit(rule->kind)) {
        buffer_put_varint(output, (uint64_t)rule->limit);
    }
    if (has_children(rule->kind)) {
        buffer_put_varint(output, rule->child_count);
        for (size_t index = 0; index < rule->child_count; index++) {
            gc_rule_encode(&rule->children[index], output);
        }
    }
}

static struct gc_rule decode_rule(struct reader *reader, struct arena *arena, unsigned depth)
{
    if (depth > GC_RULE_MAX_DEPTH) {
        reader_fail(reader);
    }
    struct gc_rule rule = {.kind = (enum gc_rule_kind)reader_bounded(reader, GC_RULE_LAST)};
    if (has_limit(rule.kind)) {
        rule.limit = (int64_t)reader_bounded(reader, INT64_MAX);
    }
    if (has_children(rule.kind)) {
        rule.child_count = reader_count(reader);
        struct gc_rule *children = ARENA_ARRAY(arena, struct gc_rule, rule.child_count);
        for (size_t index = 0; index < rule.child_count && !reader->failed; index++) {
            children[index] = decode_rule(reader, arena, depth + 1);
        }
        rule.children = children;
    }
    return rule;
}

struct gc_rule gc_rule_decode(struct reader *reader, struct arena *arena)
{
    return decode_rule(reader, arena, 1);
}
