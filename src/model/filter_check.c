/* filter_check.c: refuses bad filters. Messages use the names of Bigtable's RowFilter fields. */
#include "model/filter_check.h"

#include <inttypes.h>

#include "model/column_set.h"

enum {
    LABEL_MAX_SIZE = 15,
    CONDITION_CHILD_COUNT = 3,
};

#define REFUSE(status, ...) FAIL(status, STATUS_INVALID_ARGUMENT, __VA_ARGS__)

/* Counts of what the walk has met so far. */
struct tally {
    size_t filters;
    size_t labels;
    size_t sinks;
};

static bool label_is_valid(struct bytes label)
{
    if (label.size == 0 || label.size > LABEL_MAX_SIZE) {
        return false;
    }
    for (size_t index = 0; index < label.size; index++) {
        uint8_t byte = label.data[index];
        if (!(byte >= 'a' && byte <= 'z') && !(byte >= '0' && byte <= '9') && byte != '-') {
            return false;
        }
    }
    return true;
}

static bool check_at_least(const char *name, int64_t value, int64_t least, struct status *status)
{
    return value >= least ||
           REFUSE(status, "%s must be at least %" PRId64 ", not %" PRId64, name, least, value);
}

static bool check_arguments(const struct filter *filter, struct status *status)
{
    struct bytes text = filter->text;
    int64_t child_count = (int64_t)filter->child_count;
    switch (filter->kind) {
    case FILTER_CHAIN:
        return check_at_least("the number of filters in a chain", child_count, 2, status);
    case FILTER_INTERLEAVE:
        return check_at_least("the number of filters in an interleave", child_count, 2, status);
    case FILTER_CONDITION:
        return child_count == CONDITION_CHILD_COUNT ||
               REFUSE(status, "a condition needs a predicate and two branches");
    case FILTER_ROW_KEY_REGEX:
        return text.size > 0 || REFUSE(status, "row_key_regex_filter must not be empty");
    case FILTER_ROW_SAMPLE:
        return (filter->probability > 0 && filter->probability < 1) ||
               REFUSE(status, "row_sample_filter must be above 0 and below 1, not %g",
                      filter->probability);
    case FILTER_FAMILY_REGEX:
        return text.size == 0 || memchr(text.data, ':', text.size) == NULL ||
               REFUSE(status, "family_name_regex_filter must not contain ':'");
    case FILTER_VALUE_BITMASK:
        return text.size > 0 || REFUSE(status, "value_bitmask_filter needs a mask");
    case FILTER_ROW_OFFSET:
        return check_at_least("cells_per_row_offset_filter", filter->count, 0, status);
    case FILTER_ROW_LIMIT:
        return check_at_least("cells_per_row_limit_filter", filter->count, 1, status);
    case FILTER_COLUMN_LIMIT:
        return check_at_least("cells_per_column_limit_filter", filter->count, 1, status);
    case FILTER_APPLY_LABEL:
        return label_is_valid(text) ||
               REFUSE(status,
                      "apply_label_transformer must be 1 to %d characters of [a-z0-9-], not \"%s\"",
                      LABEL_MAX_SIZE, bytes_quote(text).text);
    case FILTER_COLUMN_SET:
        return column_set_is_valid(text) || REFUSE(status, "a set of columns is malformed");
    default:
        return true;
    }
}

static bool check_tree(const struct filter *filter, unsigned depth, struct tally *tally,
                       struct status *status);

static bool check_children(const struct filter *filter, unsigned depth, struct tally *tally,
                           struct status *status)
{
    size_t sinks_before = tally->sinks;
    size_t labelling_children = 0;
    for (size_t index = 0; index < filter->child_count; index++) {
        size_t labels_before = tally->labels;
        if (!check_tree(&filter->children[index], depth + 1, tally, status)) {
            return false;
        }
        labelling_children += tally->labels > labels_before;
    }
    if (filter->kind == FILTER_CHAIN && labelling_children > 1) {
        return REFUSE(status, "only one filter in a chain may contain an apply_label_transformer");
    }
    if (filter->kind == FILTER_CONDITION && tally->sinks > sinks_before) {
        return REFUSE(status, "a condition must not contain a sink");
    }
    return true;
}

static bool check_tree(const struct filter *filter, unsigned depth, struct tally *tally,
                       struct status *status)
{
    if (depth > FILTER_MAX_DEPTH) {
        return REFUSE(status, "filters may be nested at most %d deep", FILTER_MAX_DEPTH);
    }
    if (++tally->filters > FILTER_MAX_COUNT) {
        return REFUSE(status, "a filter may have at most %d parts", FILTER_MAX_COUNT);
    }
    tally->labels += filter->kind == FILTER_APPLY_LABEL;
    tally->sinks += filter->kind == FILTER_SINK;
    return check_arguments(filter, status) && check_children(filter, depth, tally, status);
}

bool filter_check(const struct filter *filter, size_t *count_out, struct status *status)
{
    struct tally tally = {0};
    bool valid = check_tree(filter, 1, &tally, status);
    *count_out = tally.filters;
    return valid;
}
