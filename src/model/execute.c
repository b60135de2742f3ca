#include "model/execute.h"

#include "model/read_modify_write.h"
#include "model/typed_execute.h"

void executor_free(struct executor *executor)
{
    arena_free(&executor->arena);
    row_change_free(&executor->change);
    buffer_free(&executor->fragment);
}

void executor_write_change(struct executor *executor, struct bytes key)
{
    const struct executor_host *host = executor->host;
    struct buffer *fragment = &executor->fragment;
    row_change_finish(&executor->change, host->next_stamp(executor->context), fragment);
    if (fragment->size > 0) {
        host->write_row(executor->context, executor->change.table->id, key, buffer_bytes(fragment));
    }
    buffer_clear(fragment);
}

static bool mutate_row(struct executor *executor, const struct table *table,
                       const struct row_write *row, struct status *status)
{
    row_change_begin(&executor->change, table, executor->now);
    for (size_t index = 0; index < row->list.count; index++) {
        if (!row_change_add(&executor->change, &row->list.mutations[index], status)) {
            return false;
        }
    }
    if (row->idempotency_token.size == 0 ||
        executor->host->claim_token(executor->context, table->id, row->key,
                                    row->idempotency_token)) {
        executor_write_change(executor, row->key);
    }
    return true;
}

static void mutate_rows(struct executor *executor, const struct table *table,
                        const struct command *command, struct buffer *result)
{
    struct status failure;
    for (size_t index = 0; index < command->row_count; index++) {
        if (!mutate_row(executor, table, &command->rows[index], &failure)) {
            command_put_row_failure(result, index, &failure);
        }
    }
}

static bool note_match(void *context, const struct cell *cell)
{
    (void)cell;
    *(bool *)context = true;
    return false;
}

static bool check_row(struct executor *executor, const struct table *table,
                      const struct command *command, bool *matched, struct status *status)
{
    struct filter_program *program = NULL;
    if (!filter_compile(command->predicate, &program, status)) {
        return false;
    }
    struct bytes key = command->rows[0].key;
    struct cell_source *cells = executor->host->read_row(executor->context, table, key);
    struct filter_output output = {.emit = note_match, .context = matched, .ignores_values = true};
    struct random random = {0};
    if (filter_samples_rows(program)) {
        random.state = executor->host->next_stamp(executor->context);
    }
    bool checked = filter_run(program, key, cells, &random, &output, status);
    filter_program_free(program);
    return checked;
}

static bool check_and_mutate(struct executor *executor, const struct table *table,
                             const struct command *command, struct buffer *result,
                             struct status *status)
{
    bool matched = false;
    if (!check_row(executor, table, command, &matched, status)) {
        return false;
    }
    struct row_write chosen = command->rows[0];
    if (!matched) {
        chosen.list = command->false_list;
    }
    buffer_put_byte(result, matched);
    return mutate_row(executor, table, &chosen, status);
}

static bool run(struct executor *executor, const struct command *command, struct buffer *result,
                struct status *status)
{
    const struct table *table = catalog_find_table_by_id(executor->catalog, command->table_id);
    if (table == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "Table not found: it has just been deleted");
    }
    if (command->kind != COMMAND_TYPED_WRITE && !table_check_untyped(table, status)) {
        return false;
    }
    if (table->owner_cluster_id != 0 && table->owner_cluster_id != executor->cluster_id) {
        return FAIL(status, STATUS_UNAVAILABLE, "The table has just moved to another cluster");
    }
    switch (command->kind) {
    case COMMAND_MUTATE_ROWS:
        mutate_rows(executor, table, command, result);
        return true;
    case COMMAND_CHECK_AND_MUTATE:
        return check_and_mutate(executor, table, command, result, status);
    case COMMAND_READ_MODIFY_WRITE:
        return read_modify_write(executor, table, &command->rows[0], result, status);
    case COMMAND_TYPED_WRITE:
        typed_execute(executor, table, command, result);
        return true;
    default:
        return FAIL(status, STATUS_INTERNAL, "Unknown kind of command");
    }
}

bool execute_command(struct executor *executor, struct bytes encoded, struct buffer *result,
                     struct status *status)
{
    struct command command = {0};
    bool executed = command_decode(encoded, &executor->arena, &command)
                        ? run(executor, &command, result, status)
                        : FAIL(status, STATUS_INTERNAL, "Malformed command");
    arena_reset(&executor->arena);
    return executed;
}
