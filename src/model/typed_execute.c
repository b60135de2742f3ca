#include "model/typed_execute.h"

/* One row's write. The row is read only if something asks about it. */
struct attempt {
    struct executor *executor;
    const struct table *table;
    const struct row_terms *terms;
    struct mutation_list list;
    struct bytes key;
    struct cell_source *cells;
    struct row_outcome outcome;
};

static struct cell_source *read_from_start(struct attempt *attempt)
{
    const struct executor *executor = attempt->executor;
    if (attempt->cells == NULL) {
        attempt->cells = executor->host->read_row(executor->context, attempt->table, attempt->key);
    } else {
        attempt->cells->rewind(attempt->cells);
    }
    return attempt->cells;
}

static bool row_exists(struct attempt *attempt)
{
    struct cell_source *cells = read_from_start(attempt);
    return cells->next(cells) != NULL;
}

/* Reads the next cell, and returns false unless it is a version of the column. */
static bool next_version(struct cell_source *cells, struct bytes column, struct typed_cell *version)
{
    const struct cell *cell = cells->next(cells);
    if (cell == NULL || !bytes_equal(cell->qualifier, column)) {
        return false;
    }
    *version = typed_cell_load(cells, cell);
    return true;
}

static bool newest_version(struct attempt *attempt, struct bytes column, struct typed_cell *version)
{
    struct cell_source *cells = read_from_start(attempt);
    cells->seek(cells, TYPED_FAMILY, column);
    return next_version(cells, column, version);
}

static bool judge(const struct typed_condition *comparison, void *context)
{
    struct attempt *attempt = context;
    struct typed_cell version;
    if (!newest_version(attempt, comparison->column, &version)) {
        return typed_comparison_accepts(comparison, NULL);
    }
    while (!typed_comparison_accepts(comparison, &version.value)) {
        if (comparison->latest_only ||
            !next_version(attempt->cells, comparison->column, &version)) {
            return false;
        }
    }
    return true;
}

static bool check_terms(struct attempt *attempt, struct status *status)
{
    const struct row_terms *terms = attempt->terms;
    bool as_expected = terms->expectation == EXPECT_NOTHING ||
                       row_exists(attempt) == (terms->expectation == EXPECT_ROW);
    return (as_expected && typed_condition_holds(&terms->condition, judge, attempt)) ||
           FAIL(status, STATUS_ABORTED, "Condition check failed.");
}

/* The new version is never older than the last, which would hide it. */
static bool count_up(struct attempt *attempt, const struct mutation *increment,
                     struct typed_cell *counter, struct status *status)
{
    struct typed_cell last = {.value = typed_integer(0)};
    newest_version(attempt, increment->qualifier, &last);
    if (last.value.type != VALUE_INTEGER) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Column '%s' cannot be incremented: its value is not an INTEGER.",
                    bytes_quote(increment->qualifier).text);
    }
    int64_t step = typed_value_decode(increment->value).integer;
    int64_t sum = 0;
    if (__builtin_add_overflow(last.value.integer, step, &sum)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Column '%s' cannot be incremented: the result would overflow 64 bits.",
                    bytes_quote(increment->qualifier).text);
    }
    *counter = (struct typed_cell){
        .name = increment->qualifier,
        .value = typed_integer(sum),
        .timestamp = MAX(attempt->executor->change.server_timestamp, last.timestamp),
    };
    return true;
}

static bool add_mutations(struct attempt *attempt, struct status *status)
{
    struct executor *executor = attempt->executor;
    struct typed_cell *counters =
        arena_allocate(&executor->arena, attempt->list.count * sizeof *counters);
    attempt->outcome.counters.cells = counters;
    for (size_t index = 0; index < attempt->list.count; index++) {
        struct mutation mutation = attempt->list.mutations[index];
        if (mutation.kind == MUTATION_INCREMENT) {
            struct typed_cell *counter = &counters[attempt->outcome.counters.count++];
            if (!count_up(attempt, &mutation, counter, status)) {
                return false;
            }
            mutation.kind = MUTATION_SET_CELL;
            mutation.timestamp = counter->timestamp;
            mutation.value = typed_value_encode(counter->value, &executor->arena);
        }
        if (!row_change_add(&executor->change, &mutation, status)) {
            return false;
        }
    }
    return true;
}

/* Stamps are replicated state and only rise, across leaders and across a move between clusters. */
static void generate_key(struct attempt *attempt)
{
    struct executor *executor = attempt->executor;
    uint64_t generated = stamp_tick(executor->host->next_stamp(executor->context));
    uint8_t *key = arena_allocate(&executor->arena, attempt->key.size);
    bytes_copy_to(key, attempt->key);
    uint64_t number = 0;
    uint8_t *place = key + attempt->terms->generated_end - sizeof number;
    memcpy(&number, place, sizeof number);
    number = htobe64(be64toh(number) + generated);
    memcpy(place, &number, sizeof number);
    attempt->key.data = key;
    attempt->outcome.generated = (int64_t)generated;
}

/* Leaves the row's change in the executor, unwritten. */
static bool prepare(struct attempt *attempt, struct status *status)
{
    struct executor *executor = attempt->executor;
    if (attempt->terms->generated_end != 0) {
        generate_key(attempt);
    }
    row_change_begin(&executor->change, attempt->table, executor->now);
    if (!check_terms(attempt, status)) {
        return false;
    }
    return (attempt->terms->skips_missing_row && !row_exists(attempt)) ||
           add_mutations(attempt, status);
}

static struct attempt attempt_of(struct executor *executor, const struct table *table,
                                 const struct command *command, size_t index)
{
    return (struct attempt){
        .executor = executor,
        .table = table,
        .terms = &command->terms[index],
        .list = command->rows[index].list,
        .key = command->rows[index].key,
    };
}

static bool all_would_succeed(struct executor *executor, const struct table *table,
                              const struct command *command, struct status *failure)
{
    for (size_t index = 0; index < command->row_count; index++) {
        struct attempt attempt = attempt_of(executor, table, command, index);
        if (!prepare(&attempt, failure)) {
            return false;
        }
    }
    return true;
}

void typed_execute(struct executor *executor, const struct table *table,
                   const struct command *command, struct buffer *result)
{
    struct status failure;
    bool is_refused = command->is_atomic && !all_would_succeed(executor, table, command, &failure);
    for (size_t index = 0; index < command->row_count; index++) {
        struct attempt attempt = attempt_of(executor, table, command, index);
        if (is_refused || !prepare(&attempt, &failure)) {
            row_outcome_put_failure(result, &failure);
        } else {
            executor_write_change(executor, attempt.key);
            row_outcome_put(result, &attempt.outcome);
        }
    }
}
