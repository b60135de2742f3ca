#include "tests/simulation/verdicts.h"

#include "model/fragment.h"
#include "tests/simulation/writes.h"

#define IDEMPOTENCY_WINDOW (15 * MINUTE)

struct trial {
    struct world *world;
    const struct execution *execution;
    const struct write *write;
    const struct table *table;
    size_t explained_row_count;
};

#define EXPECT(trial, condition, complaint) \
    VERIFY((trial)->world, condition, "write %zu " complaint, (trial)->write->number)

static const struct plain_row *read_row(struct trial *trial, struct bytes key)
{
    return oracle_read(&trial->world->oracle, trial->execution->moment, trial->table, key);
}

static bool has_families(const struct table *table, struct mutation_list list)
{
    for (size_t index = 0; index < list.count; index++) {
        const struct mutation *mutation = &list.mutations[index];
        if (mutation->kind != MUTATION_DELETE_ROW &&
            table_find_family(table, mutation->family) == NULL) {
            return false;
        }
    }
    return true;
}

static bool has_effect(struct mutation_list list)
{
    for (size_t index = 0; index < list.count; index++) {
        const struct mutation *mutation = &list.mutations[index];
        if (mutation->kind != MUTATION_MERGE_NOTHING &&
            (mutation->end_timestamp == 0 || mutation->timestamp < mutation->end_timestamp)) {
            return true;
        }
    }
    return false;
}

/* 0 if the product left the row alone. */
static uint64_t stamp_of_row(const struct execution *execution, struct bytes key)
{
    for (size_t index = 0; index < execution->row_count; index++) {
        if (bytes_equal(execution->rows[index].key, key)) {
            return execution->rows[index].stamp;
        }
    }
    return 0;
}

/* For how long the cluster has known the row's idempotency token, or -1. */
static int64_t token_age(const struct trial *trial, const struct row_write *row)
{
    const struct oracle *oracle = &trial->world->oracle;
    struct moment moment = trial->execution->moment;
    int64_t age = -1;
    for (size_t index = 0; row->idempotency_token.size > 0 && index < oracle->change_count;
         index++) {
        const struct known_change *change = oracle->changes[index];
        if (change->table_id == trial->table->id && bytes_equal(change->key, row->key) &&
            bytes_equal(change->idempotency_token, row->idempotency_token) &&
            change_has_arrived(change, moment)) {
            int64_t own_age = moment.time - change->arrivals[moment.cluster_id].time;
            age = age < 0 ? own_age : MIN(age, own_age);
        }
    }
    return age;
}

static void expect_change(struct trial *trial, const struct row_write *row)
{
    const struct execution *execution = trial->execution;
    uint64_t stamp = stamp_of_row(execution, row->key);
    int64_t age = token_age(trial, row);
    if (stamp == 0) {
        EXPECT(trial, age >= 0 || !has_effect(row->list), "succeeded, but left a row unchanged");
        trial->world->summary->feats[FEAT_WRITE_DEDUPLICATED] += age >= 0;
        return;
    }
    EXPECT(trial, age < 0 || age >= IDEMPOTENCY_WINDOW, "ignored its idempotency token");
    struct known_change change = {
        .table_id = trial->table->id,
        .key = row->key,
        .idempotency_token = row->idempotency_token,
        .effect = {stamp, plain_list_resolve(row->list, trial->table, execution->moment.time,
                                             &trial->world->arena)},
        .place = execution->place,
    };
    oracle_add(trial->world, execution->moment, &change);
    trial->explained_row_count++;
}

/* These return whether the command should succeed. */
static bool try_mutate_rows(struct trial *trial)
{
    const struct command *command = &trial->write->command;
    struct reader failures = reader_of(trial->execution->result);
    for (size_t index = 0; index < command->row_count; index++) {
        size_t failed = 0;
        struct status failure;
        if (has_families(trial->table, command->rows[index].list)) {
            expect_change(trial, &command->rows[index]);
        } else {
            EXPECT(trial, command_next_row_failure(&failures, &failed, &failure) && failed == index,
                   "does not report a missing family");
        }
    }
    EXPECT(trial, reader_finished(&failures), "reports a failure for a sound row");
    return true;
}

static bool try_check_and_mutate(struct trial *trial)
{
    const struct command *command = &trial->write->command;
    const struct filter *predicate = command->predicate;
    struct row_write chosen = command->rows[0];
    uint8_t matches = plain_row_find(read_row(trial, chosen.key), predicate->text,
                                     predicate->start.value) != NULL;
    chosen.list = matches ? chosen.list : command->false_list;
    if (!has_families(trial->table, chosen.list)) {
        return false;
    }
    EXPECT(trial, bytes_equal(trial->execution->result, bytes_of(&matches, sizeof matches)),
           "took the wrong branch");
    expect_change(trial, &chosen);
    return true;
}

/* Returns false if the value is no integer and should be. */
static bool modify(const struct mutation *rule, struct buffer *value)
{
    if (rule->kind == MUTATION_APPEND) {
        buffer_append(value, rule->value);
        return true;
    }
    if (value->size != 0 && value->size != sizeof(uint64_t)) {
        return false;
    }
    struct reader before = reader_of(buffer_bytes(value));
    struct reader amount = reader_of(rule->value);
    uint64_t after = reader_uint64(&before) + reader_uint64(&amount);
    value->size = 0;
    buffer_put_uint64(value, after);
    return true;
}

static bool work_out_cell(struct trial *trial, const struct row_write *row, struct mutation *set)
{
    const struct mutation *rule = &row->list.mutations[0];
    const struct plain_cell *newest =
        plain_row_find(read_row(trial, row->key), rule->family, rule->qualifier);
    struct buffer value = {0};
    buffer_append(&value, newest != NULL ? newest->value : BYTES_EMPTY);
    bool modified = modify(rule, &value);
    int64_t now = trial->execution->moment.time / MILLISECOND * MILLISECOND;
    *set = (struct mutation){
        .kind = MUTATION_SET_CELL,
        .family = rule->family,
        .qualifier = rule->qualifier,
        .timestamp = newest != NULL ? MAX(now, newest->timestamp) : now,
        .value = arena_copy(&trial->world->arena, buffer_bytes(&value)),
    };
    buffer_free(&value);
    return modified;
}

static bool try_read_modify_write(struct trial *trial)
{
    const struct row_write *row = &trial->write->command.rows[0];
    struct mutation set;
    if (!has_families(trial->table, row->list) || !work_out_cell(trial, row, &set)) {
        return false;
    }
    struct reader result = reader_of(trial->execution->result);
    struct cell cell;
    EXPECT(trial,
           command_next_result_cell(&result, &cell) && bytes_equal(cell.value, set.value) &&
               cell.timestamp == set.timestamp,
           "incremented or appended to the wrong value");
    expect_change(trial, &(struct row_write){.key = row->key, .list = {&set, 1}});
    return true;
}

/* However ownership moves, a table that has an owner has one sequence of writes. */
static void expect_earlier_writes(struct trial *trial)
{
    const struct oracle *oracle = &trial->world->oracle;
    if (oracle->clusters[trial->execution->moment.cluster_id].forsaken) {
        return;
    }
    for (size_t index = 0; index < oracle->change_count; index++) {
        const struct known_change *change = oracle->changes[index];
        uint64_t stamp = change->effect.stamp;
        if (change->table_id == trial->table->id && !change->covers_prefix &&
            stamp != stamp_just_after(stamp) && !change_may_be_lost(oracle, change)) {
            EXPECT(trial, change_has_arrived(change, trial->execution->moment),
                   "went to an owner that lacks an earlier owner's write");
        }
    }
}

static bool try_command(struct trial *trial)
{
    if (trial->table == NULL) {
        return false;
    }
    if (trial->table->owner_cluster_id != 0) {
        if (trial->table->owner_cluster_id != trial->execution->moment.cluster_id) {
            return false;
        }
        expect_earlier_writes(trial);
    }
    switch (trial->write->command.kind) {
    case COMMAND_MUTATE_ROWS:
        return try_mutate_rows(trial);
    case COMMAND_CHECK_AND_MUTATE:
        return try_check_and_mutate(trial);
    default:
        return try_read_modify_write(trial);
    }
}

void verdict_on_execution(struct world *world, const struct execution *execution)
{
    const struct write *write = write_executed(world, execution);
    struct trial trial = {
        .world = world,
        .execution = execution,
        .write = write,
        .table = catalog_find_table_by_id(execution->catalog, write->command.table_id),
    };
    EXPECT(&trial, try_command(&trial) == (execution->failure == NULL),
           "failed where it should succeed, or the reverse");
    EXPECT(&trial, trial.explained_row_count == execution->row_count,
           "changed a row that it should not");
}

static struct known_change change_of_tombstone(struct arena *arena, const struct effect *effect,
                                               const struct item *tombstone)
{
    struct mutation *removal = ARENA_NEW(arena, struct mutation);
    *removal = (struct mutation){
        .kind = MUTATION_DELETE_CELLS,
        .family = arena_copy(arena, tombstone->column.family_key),
        .qualifier = arena_copy(arena, tombstone->column.qualifier),
        .timestamp = tombstone->oldest_timestamp,
        .end_timestamp = tombstone->timestamp + 1,
    };
    return (struct known_change){
        .table_id = effect->id,
        .key = arena_copy(arena, effect->key),
        .effect = {tombstone->stamp, {removal, 1}},
    };
}

void verdict_on_collection(struct world *world, struct moment moment, struct log_place place,
                           const struct table *table, const struct effect *effect)
{
    size_t visible = oracle_read(&world->oracle, moment, table, effect->key)->count;
    struct fragment_reader reader;
    fragment_reader_init(&reader, effect->contents);
    for (const struct item *item; (item = fragment_next(&reader)) != NULL;) {
        VERIFY(world, item->kind == ITEM_CELLS_TOMBSTONE, "collection did more than remove cells");
        struct known_change change = change_of_tombstone(&world->arena, effect, item);
        change.place = place;
        oracle_add(world, moment, &change);
    }
    VERIFY(world, oracle_read(&world->oracle, moment, table, effect->key)->count == visible,
           "collection removed a cell that readers could see");
    world_count(world, FEAT_ROW_COLLECTED);
}
