/* filter_reference.c: each filter maps a whole list of cells to another. Every pattern goes to RE2,
 * and nothing is skipped. */
#include "tests/model/filter_reference.h"

#include "base/assert.h"
#include "model/regex.h"

/* Bigtable leaves the order of duplicates open. Rowboat orders them by the branches they took. */
struct item {
    struct cell cell;
    size_t position;
    const char *branches;
};

struct list {
    struct item *items;
    size_t count;
    size_t capacity;
};

struct evaluation {
    struct arena arena;
    struct bytes row_key;
    struct list sunk;
};

static struct list evaluate(struct evaluation *evaluation, const struct filter *filter,
                            struct list input);

static void append(struct evaluation *evaluation, struct list *list, struct item item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        struct item *items = ARENA_ARRAY(&evaluation->arena, struct item, list->capacity);
        bytes_copy_to(items, bytes_of(list->items, list->count * sizeof item));
        list->items = items;
    }
    list->items[list->count++] = item;
}

static int compare_items(const void *left_item, const void *right_item)
{
    const struct item *left = left_item;
    const struct item *right = right_item;
    int order = COMPARE(left->position, right->position);
    return order != 0 ? order : strcmp(left->branches, right->branches);
}

static void merge(struct evaluation *evaluation, struct list *list, struct list more)
{
    for (size_t index = 0; index < more.count; index++) {
        append(evaluation, list, more.items[index]);
    }
    if (list->count > 0) {
        qsort(list->items, list->count, sizeof *list->items, compare_items);
    }
}

static bool matches(struct bytes pattern, struct bytes subject)
{
    struct regex *regex = regex_create(pattern.data, pattern.size, MIB);
    ASSERT(regex_error(regex) == NULL);
    bool result = regex_matches(regex, subject.data, subject.size);
    regex_destroy(regex);
    return result;
}

static bool is_in_range(const struct filter *range, struct bytes subject)
{
    int from_start = bytes_compare(subject, range->start.value);
    int from_end = bytes_compare(subject, range->end.value);
    return (range->start.kind != BOUND_CLOSED || from_start >= 0) &&
           (range->start.kind != BOUND_OPEN || from_start > 0) &&
           (range->end.kind != BOUND_CLOSED || from_end <= 0) &&
           (range->end.kind != BOUND_OPEN || from_end < 0);
}

static bool matches_mask(struct bytes mask, struct bytes value)
{
    bool result = mask.size == value.size;
    for (size_t index = 0; result && index < mask.size; index++) {
        result = (mask.data[index] & ~value.data[index]) == 0;
    }
    return result;
}

static int64_t count_before_in_column(struct list input, size_t position)
{
    int64_t count = 0;
    for (size_t index = 0; index < position; index++) {
        count += input.items[index].cell.column_number == input.items[position].cell.column_number;
    }
    return count;
}

static bool is_in_set(struct bytes encoded, const struct cell *cell)
{
    for (struct reader reader = reader_of(encoded); reader_has_more(&reader);) {
        struct bytes family = reader_bytes(&reader);
        struct bytes start = reader_bytes(&reader);
        struct bytes end = reader_bytes(&reader);
        if (bytes_equal(family, cell->family) && bytes_compare(cell->qualifier, start) >= 0 &&
            (end.size == 0 || bytes_compare(cell->qualifier, end) < 0)) {
            return true;
        }
    }
    return false;
}

static bool keeps(const struct filter *filter, struct bytes row_key, struct list input,
                  size_t index)
{
    const struct cell *cell = &input.items[index].cell;
    switch (filter->kind) {
    case FILTER_BLOCK_ALL:
        return false;
    case FILTER_ROW_KEY_REGEX:
        return matches(filter->text, row_key);
    case FILTER_ROW_SAMPLE:
        return filter->probability > 0.5;
    case FILTER_FAMILY_REGEX:
        return matches(filter->text, cell->family);
    case FILTER_QUALIFIER_REGEX:
        return matches(filter->text, cell->qualifier);
    case FILTER_COLUMN_RANGE:
        return bytes_equal(filter->text, cell->family) && is_in_range(filter, cell->qualifier);
    case FILTER_COLUMN_SET:
        return is_in_set(filter->text, cell);
    case FILTER_TIMESTAMP_RANGE:
        return cell->timestamp >= filter->start_timestamp &&
               (filter->end_timestamp == 0 || cell->timestamp < filter->end_timestamp);
    case FILTER_VALUE_REGEX:
        return matches(filter->text, cell->value);
    case FILTER_VALUE_RANGE:
        return is_in_range(filter, cell->value);
    case FILTER_VALUE_BITMASK:
        return matches_mask(filter->text, cell->value);
    case FILTER_ROW_OFFSET:
        return (int64_t)index >= filter->count;
    case FILTER_ROW_LIMIT:
        return (int64_t)index < filter->count;
    case FILTER_COLUMN_LIMIT:
        return count_before_in_column(input, index) < filter->count;
    default:
        return true;
    }
}

static struct list evaluate_leaf(struct evaluation *evaluation, const struct filter *filter,
                                 struct list input)
{
    struct list output = {0};
    for (size_t index = 0; index < input.count; index++) {
        struct item item = input.items[index];
        if (filter->kind == FILTER_STRIP_VALUE) {
            item.cell.value = BYTES_EMPTY;
        }
        if (filter->kind == FILTER_APPLY_LABEL) {
            item.cell.label = filter->text;
        }
        if (keeps(filter, evaluation->row_key, input, index)) {
            append(evaluation, &output, item);
        }
    }
    return output;
}

static struct list evaluate_interleave(struct evaluation *evaluation, const struct filter *filter,
                                       struct list input)
{
    struct list output = {0};
    for (size_t child = 0; child < filter->child_count; child++) {
        struct list copy = {0};
        for (size_t index = 0; index < input.count; index++) {
            struct item item = input.items[index];
            item.branches = arena_format(&evaluation->arena, "%s%05zu", item.branches, child);
            append(evaluation, &copy, item);
        }
        merge(evaluation, &output, evaluate(evaluation, &filter->children[child], copy));
    }
    return output;
}

static struct list evaluate(struct evaluation *evaluation, const struct filter *filter,
                            struct list input)
{
    switch (filter->kind) {
    case FILTER_CHAIN:
        for (size_t child = 0; child < filter->child_count; child++) {
            input = evaluate(evaluation, &filter->children[child], input);
        }
        return input;
    case FILTER_INTERLEAVE:
        return evaluate_interleave(evaluation, filter, input);
    case FILTER_CONDITION: {
        bool holds = evaluate(evaluation, &filter->children[0], input).count > 0;
        return evaluate(evaluation, &filter->children[holds ? 1 : 2], input);
    }
    case FILTER_SINK:
        merge(evaluation, &evaluation->sunk, input);
        return (struct list){0};
    default:
        return evaluate_leaf(evaluation, filter, input);
    }
}

void reference_run(const struct filter *filter, const struct test_row *row, struct buffer *output)
{
    struct evaluation evaluation = {.row_key = row->key};
    struct list input = {0};
    for (size_t index = 0; index < row->cell_count; index++) {
        append(&evaluation, &input, (struct item){row->cells[index], index, ""});
    }
    struct list result = evaluate(&evaluation, filter, input);
    merge(&evaluation, &result, evaluation.sunk);
    for (size_t index = 0; index < result.count; index++) {
        describe_cell(output, &result.items[index].cell);
    }
    arena_free(&evaluation.arena);
}
