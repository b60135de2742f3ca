/* filter_pattern.h: an RE2 pattern. Compiling one costs more than a whole point read, so literals
 * and plain prefixes are recognised and matched without RE2. */
#ifndef ROWBOAT_MODEL_FILTER_PATTERN_H
#define ROWBOAT_MODEL_FILTER_PATTERN_H

#include "base/arena.h"
#include "base/status.h"

/* What may follow the prefix. */
enum pattern_tail {
    TAIL_NOTHING,
    TAIL_ANY_BYTES,
    TAIL_ANY_LINE, /* Any bytes but a newline. */
    TAIL_COMPLEX,  /* Only RE2 can tell. */
};

struct pattern {
    struct bytes text;
    struct bytes prefix; /* Starts every match. */
    enum pattern_tail tail;
    struct regex *regex; /* For TAIL_COMPLEX, once compiled. */
};

/* The result borrows `text`, and its prefix lives in `arena`. */
struct pattern pattern_analyse(struct bytes text, struct arena *arena);

/* Readies a TAIL_COMPLEX pattern, or fails with INVALID_ARGUMENT. Either way, pattern_free() must
 * follow. */
bool pattern_compile(struct pattern *pattern, size_t memory_limit, struct status *status);
void pattern_free(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, struct bytes subject);

#endif
