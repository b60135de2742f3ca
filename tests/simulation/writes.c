#include "tests/simulation/writes.h"

#include "node/routing.h"
#include "tests/model/random_mutations.h"

static struct write *find_write(struct world *world, struct bytes encoded)
{
    struct write *write;
    SLIST_FOREACH (write, &world->workload->writes, link) {
        if (bytes_equal(write->encoded, encoded)) {
            return write;
        }
    }
    return NULL;
}

static bool is_on_route(const struct route *route, uint32_t cluster_id)
{
    size_t index = 0;
    while (index < route->count && route->cluster_ids[index] != cluster_id) {
        index++;
    }
    return index < route->count;
}

const struct write *write_executed(struct world *world, const struct execution *execution)
{
    struct write *write = find_write(world, execution->command);
    VERIFY(world, write != NULL, "a cluster applied a write that nobody sent");
    size_t number = write->number;
    world_trace(world, "cluster %u executes write %zu", execution->moment.cluster_id, number);
    VERIFY(world, write->executed_at.index == 0, "write %zu was applied twice", number);
    VERIFY(world, !write->refused, "write %zu was refused, and then applied", number);
    VERIFY(world, is_on_route(&write->route, execution->moment.cluster_id),
           "write %zu left its route", number);
    write->executed_at = execution->moment;
    write->succeeded = execution->failure == NULL;
    write->result = arena_copy(&world->arena, execution->result);
    return write;
}

static void written(struct call *call, const struct status *failure, struct bytes result)
{
    struct write *write = CONTAINER_OF(call, struct write, call);
    struct world *world = call->world;
    world_trace(world, "write %zu: %s", write->number, failure == NULL ? "done" : failure->message);
    if (failure == NULL) {
        VERIFY(world, write->succeeded && bytes_equal(result, write->result),
               "write %zu was acknowledged, but not applied with that result", write->number);
        oracle_promise(&world->oracle, write->executed_at);
        world_count(world, FEAT_WRITE_ACKNOWLEDGED);
    } else if (is_refusal(failure)) {
        VERIFY(world, !write->succeeded, "write %zu was applied, and then refused: %s",
               write->number, failure->message);
        write->refused = true;
        world_count(world, FEAT_WRITE_REFUSED);
    } else {
        world_count(world, FEAT_WRITE_IN_DOUBT);
    }
}

static struct route choose_route(struct host *host, const struct table *table,
                                 enum command_kind kind)
{
    if (table->owner_cluster_id != 0 &&
        topology_find_cluster(node_topology(host->node), table->owner_cluster_id) != NULL) {
        return route_to(table->owner_cluster_id);
    }
    return kind == COMMAND_MUTATE_ROWS ? draw_route(host) : draw_single_route(host);
}

static void send_write(struct host *host, const struct table *table, struct command command)
{
    struct world *world = host->world;
    command.table_id = table->id;
    struct buffer encoded = {0};
    command_encode(&command, &encoded);
    struct write *write = ARENA_NEW(&world->arena, struct write);
    write->command = command;
    write->encoded = arena_copy(&world->arena, buffer_bytes(&encoded));
    buffer_free(&encoded);
    if (find_write(world, write->encoded) != NULL) {
        return;
    }
    const struct write *previous = SLIST_FIRST(&world->workload->writes);
    write->number = previous == NULL ? 1 : previous->number + 1;
    write->route = choose_route(host, table, command.kind);
    SLIST_INSERT_HEAD(&world->workload->writes, write, link);
    world_trace(world, "write %zu goes through %s to cluster %u%s", write->number, host->name,
                write->route.cluster_ids[0], write->route.count > 1 ? " or another" : "");
    node_write(host->node, &write->route, &command, call_begin(&write->call, host, written));
    workload_maybe_cancel(&write->call);
}

static struct mutation_list draw_list(struct world *world)
{
    return random_mutations(world->random, world->settings.max_value_size, &world->arena);
}

/* With different keys. */
static struct row_write *draw_rows(struct world *world, size_t count)
{
    struct row_write *rows = ARENA_ARRAY(&world->arena, struct row_write, count);
    size_t first = draw(world, world->settings.key_count);
    for (size_t index = 0; index < count; index++) {
        rows[index].key = workload_key((first + index) % world->settings.key_count);
        rows[index].list = draw_list(world);
    }
    return rows;
}

void write_rows(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    size_t count = one_in(world, 4) ? MAX_ROWS_PER_WRITE : 1;
    struct row_write *rows = draw_rows(world, count);
    if (rows[0].list.mutations[0].value.size > 0 && one_in(world, 3)) {
        rows[0].idempotency_token = random_integer(world->random, &world->arena);
    }
    send_write(host, table,
               (struct command){.kind = COMMAND_MUTATE_ROWS, .rows = rows, .row_count = count});
}

/* A second row makes the command differ from the first. */
void write_again(struct host *host, const struct table *table)
{
    const struct write *earlier = SLIST_FIRST(&host->world->workload->writes);
    while (earlier != NULL && earlier->command.rows[0].idempotency_token.size == 0) {
        earlier = SLIST_NEXT(earlier, link);
    }
    if (earlier != NULL) {
        struct row_write *rows = draw_rows(host->world, 2);
        if (bytes_equal(rows[1].key, earlier->command.rows[0].key)) {
            rows[1].key = rows[0].key;
        }
        rows[0] = earlier->command.rows[0];
        send_write(host, table,
                   (struct command){.kind = COMMAND_MUTATE_ROWS, .rows = rows, .row_count = 2});
    }
}

void write_conditionally(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    struct filter *has_column = ARENA_NEW(&world->arena, struct filter);
    has_column->kind = FILTER_COLUMN_RANGE;
    has_column->text = random_family_name(world->random);
    has_column->start = (struct bound){BOUND_CLOSED, random_qualifier(world->random)};
    has_column->end = has_column->start;
    struct command command = {
        .kind = COMMAND_CHECK_AND_MUTATE,
        .rows = draw_rows(world, 1),
        .row_count = 1,
        .predicate = has_column,
    };
    command.false_list = draw_list(world);
    send_write(host, table, command);
}

void write_increment(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    struct mutation *rule = ARENA_NEW(&world->arena, struct mutation);
    rule->kind = one_in(world, 6) ? MUTATION_APPEND : MUTATION_INCREMENT;
    rule->family = random_plain_family_name(world->random);
    rule->qualifier = random_qualifier(world->random);
    rule->value = random_integer(world->random, &world->arena);
    struct row_write *row = draw_rows(world, 1);
    row->list = (struct mutation_list){rule, 1};
    send_write(host, table,
               (struct command){.kind = COMMAND_READ_MODIFY_WRITE, .rows = row, .row_count = 1});
}
