#include "model/read_modify_write.h"

#define MAX_RESULT_SIZE (256 * MIB)

struct pass {
    struct executor *executor;
    struct cell_source *source;
    const struct cell *cell; /* The last one read: the newest of its column. */
    bool ended;
    struct buffer value;
    size_t result_size;
};

static int compare_columns(const struct mutation *left, const struct mutation *right)
{
    int order = bytes_compare(left->family, right->family);
    return order != 0 ? order : bytes_compare(left->qualifier, right->qualifier);
}

/* By column, and within one in the order given. */
static int compare_rules(const void *left_pointer, const void *right_pointer)
{
    const struct mutation *left = *(const struct mutation *const *)left_pointer;
    const struct mutation *right = *(const struct mutation *const *)right_pointer;
    int order = compare_columns(left, right);
    return order != 0 ? order : COMPARE(left, right);
}

static const struct mutation **sort_rules(struct arena *arena, struct mutation_list list)
{
    const struct mutation **rules = ARENA_ARRAY(arena, const struct mutation *, list.count);
    for (size_t index = 0; index < list.count; index++) {
        rules[index] = &list.mutations[index];
    }
    qsort(rules, list.count, sizeof(const struct mutation *), compare_rules);
    return rules;
}

static int compare_cell(const struct cell *cell, const struct mutation *rule)
{
    struct mutation column = {.family = cell->family, .qualifier = cell->qualifier};
    return compare_columns(&column, rule);
}

/* NULL if the rule's column has no cell. */
static const struct cell *find_newest(struct pass *pass, const struct mutation *rule)
{
    if (!pass->ended && (pass->cell == NULL || compare_cell(pass->cell, rule) < 0)) {
        pass->source->seek(pass->source, rule->family, rule->qualifier);
        pass->cell = pass->source->next(pass->source);
        pass->ended = pass->cell == NULL;
    }
    return pass->cell != NULL && compare_cell(pass->cell, rule) == 0 ? pass->cell : NULL;
}

static bool increment(struct buffer *value, const struct mutation *rule, struct status *status)
{
    if (value->size != 0 && value->size != sizeof(uint64_t)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "Cannot increment column \"%s\": its value has %zu bytes, and a 64-bit "
                    "integer has 8",
                    bytes_quote(rule->qualifier).text, value->size);
    }
    struct reader current = reader_of(buffer_bytes(value));
    struct reader amount = reader_of(rule->value);
    uint64_t sum = reader_uint64(&current) + reader_uint64(&amount); /* Wraps, as in Bigtable. */
    value->size = 0;
    buffer_put_uint64(value, sum);
    return true;
}

static bool append(struct buffer *value, const struct mutation *rule, struct status *status)
{
    if (value->size + rule->value.size > MAX_VALUE_SIZE) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "Cannot append to column \"%s\": its value would exceed 100 MiB",
                    bytes_quote(rule->qualifier).text);
    }
    buffer_append(value, rule->value);
    return true;
}

static bool write_column(struct pass *pass, const struct mutation *rule, int64_t timestamp,
                         struct buffer *result, struct status *status)
{
    pass->result_size += pass->value.size;
    if (pass->result_size > MAX_RESULT_SIZE) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "The modified cells would exceed 256 MiB");
    }
    struct mutation set = {
        .kind = MUTATION_SET_CELL,
        .family = rule->family,
        .qualifier = rule->qualifier,
        .timestamp = timestamp,
        .value = arena_copy(&pass->executor->arena, buffer_bytes(&pass->value)),
    };
    struct cell cell = {
        .family = set.family,
        .qualifier = set.qualifier,
        .timestamp = timestamp,
        .value = set.value,
    };
    command_put_result_cell(result, &cell);
    return row_change_add(&pass->executor->change, &set, status);
}

static bool modify_column(struct pass *pass, const struct mutation *const *rules, size_t count,
                          struct buffer *result, struct status *status)
{
    const struct row_change *change = &pass->executor->change;
    const struct family *family = NULL;
    if (!row_change_find_plain_family(change->table, rules[0]->family, &family, status)) {
        return false;
    }
    int64_t timestamp = change->server_timestamp;
    pass->value.size = 0;
    const struct cell *newest = find_newest(pass, rules[0]);
    if (newest != NULL) {
        timestamp = MAX(timestamp, newest->timestamp);
        buffer_append(&pass->value, pass->source->load_value(pass->source));
    }
    for (size_t index = 0; index < count; index++) {
        const struct mutation *rule = rules[index];
        bool applied = rule->kind == MUTATION_APPEND ? append(&pass->value, rule, status)
                                                     : increment(&pass->value, rule, status);
        if (!applied) {
            return false;
        }
    }
    return write_column(pass, rules[0], timestamp, result, status);
}

bool read_modify_write(struct executor *executor, const struct table *table,
                       const struct row_write *row, struct buffer *result, struct status *status)
{
    const struct mutation **rules = sort_rules(&executor->arena, row->list);
    struct pass pass = {
        .executor = executor,
        .source = executor->host->read_row(executor->context, table, row->key),
    };
    row_change_begin(&executor->change, table, executor->now);

    bool modified = true;
    for (size_t start = 0, end = 0; modified && start < row->list.count; start = end) {
        while (end < row->list.count && compare_columns(rules[start], rules[end]) == 0) {
            end++;
        }
        modified = modify_column(&pass, rules + start, end - start, result, status);
    }
    buffer_free(&pass.value);
    if (modified) {
        executor_write_change(executor, row->key);
    }
    return modified;
}
