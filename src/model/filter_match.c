/* filter_match.c: the tests of a cell's column and value, and where each says to look next. */
#include "base/assert.h"
#include "model/filter_program.h"

#define PASS ((struct verdict){true, HINT_NEXT_CELL})
#define REJECT(hint) ((struct verdict){false, hint})

static bool is_before_start(struct bytes subject, struct bound start)
{
    if (start.kind == BOUND_NONE) {
        return false;
    }
    int order = bytes_compare(subject, start.value);
    return start.kind == BOUND_OPEN ? order <= 0 : order < 0;
}

static bool is_after_end(struct bytes subject, struct bound end)
{
    if (end.kind == BOUND_NONE) {
        return false;
    }
    int order = bytes_compare(subject, end.value);
    return end.kind == BOUND_OPEN ? order >= 0 : order > 0;
}

/* The hints are for a name that sorts before, among and after those that might match. */
static struct verdict judge_name(const struct pattern *pattern, struct bytes name,
                                 enum hint_kind before, enum hint_kind among, enum hint_kind after)
{
    if (pattern_matches(pattern, name)) {
        return PASS;
    }
    if (bytes_compare(name, pattern->prefix) < 0) {
        return REJECT(before);
    }
    bool more_can_match = pattern->tail != TAIL_NOTHING && bytes_starts_with(name, pattern->prefix);
    return REJECT(more_can_match ? among : after);
}

static struct verdict judge_column_range(const struct filter *range, const struct cell *cell)
{
    int family_order = bytes_compare(cell->family, range->text);
    if (family_order < 0) {
        return REJECT(HINT_SEEK_FAMILY);
    }
    if (family_order > 0 || is_after_end(cell->qualifier, range->end)) {
        return REJECT(HINT_END_ROW);
    }
    if (is_before_start(cell->qualifier, range->start)) {
        bool at_open_start = bytes_equal(cell->qualifier, range->start.value);
        return REJECT(at_open_start ? HINT_NEXT_COLUMN : HINT_SEEK_QUALIFIER);
    }
    return PASS;
}

static struct verdict judge_column_set(struct step *step, const struct cell *cell)
{
    const struct column_range *range =
        column_set_seek(step->columns, cell->family, cell->qualifier);
    if (range == NULL) {
        return REJECT(HINT_END_ROW);
    }
    step->target = (struct column_name){range->family, range->start};
    if (!bytes_equal(cell->family, range->family)) {
        return REJECT(HINT_SEEK_FAMILY);
    }
    return bytes_compare(cell->qualifier, range->start) < 0 ? REJECT(HINT_SEEK_QUALIFIER) : PASS;
}

struct verdict step_judge_column(struct step *step, const struct cell *cell)
{
    switch (step->kind) {
    case FILTER_FAMILY_REGEX:
        return judge_name(&step->pattern, cell->family, HINT_SEEK_FAMILY, HINT_NEXT_FAMILY,
                          HINT_END_ROW);
    case FILTER_QUALIFIER_REGEX:
        return judge_name(&step->pattern, cell->qualifier, HINT_SEEK_QUALIFIER, HINT_NEXT_COLUMN,
                          HINT_NEXT_FAMILY);
    case FILTER_COLUMN_RANGE:
        return judge_column_range(step->filter, cell);
    case FILTER_COLUMN_SET:
        return judge_column_set(step, cell);
    default:
        UNREACHABLE();
    }
}

bool step_accepts_value_size(const struct step *step, size_t size)
{
    if (step->kind == FILTER_VALUE_BITMASK) {
        return size == step->filter->text.size;
    }
    if (step->kind == FILTER_VALUE_REGEX && step->pattern.tail == TAIL_NOTHING) {
        return size == step->pattern.prefix.size;
    }
    return true;
}

static bool has_all_bits(struct bytes value, struct bytes mask)
{
    if (value.size != mask.size) {
        return false;
    }
    for (size_t index = 0; index < mask.size; index++) {
        if ((value.data[index] & mask.data[index]) != mask.data[index]) {
            return false;
        }
    }
    return true;
}

bool step_accepts_value(const struct step *step, struct bytes value)
{
    const struct filter *filter = step->filter;
    switch (step->kind) {
    case FILTER_VALUE_REGEX:
        return pattern_matches(&step->pattern, value);
    case FILTER_VALUE_RANGE:
        return !is_before_start(value, filter->start) && !is_after_end(value, filter->end);
    case FILTER_VALUE_BITMASK:
        return has_all_bits(value, filter->text);
    default:
        UNREACHABLE();
    }
}
