#include "tests/simulation/reads.h"

struct read {
    struct call call;
    uint32_t cluster_id;
    uint32_t table_id;
    uint64_t promised_index;
};

static struct moment moment_of_read(const struct host *host)
{
    return (struct moment){host->cluster_id, host_applied_index(host), node_time(host->node)};
}

/* `cells` is NULL for a row that a scan passed over. */
static void verify_row(struct host *host, const struct table *table, struct bytes key,
                       struct cell_source *cells)
{
    struct moment moment = moment_of_read(host);
    const struct plain_row *row = oracle_read(&host->world->oracle, moment, table, key);
    struct status difference = {.message = "a scan missed it"};
    VERIFY(host->world,
           cells == NULL ? row->count == 0 : plain_row_matches(row, 0, cells, &difference),
           "wrong row %s of table %u on %s at entry %" PRIu64 ": %s", bytes_quote(key).text,
           table->id, host->name, moment.index, difference.message);
}

void read_as_is(struct host *host, const struct table *table)
{
    struct store *store = node_store(host->node);
    size_t count = host->world->settings.key_count;
    bool reversed = one_in(host->world, 2);
    store_begin_scan(store, table, (struct key_range){0}, reversed, node_time(host->node));
    struct bytes found;
    struct cell_source *cells = store_next_row(store, &found);
    for (size_t index = 0; index < count; index++) {
        struct bytes key = workload_key(reversed ? count - 1 - index : index);
        bool present = cells != NULL && bytes_equal(found, key);
        verify_row(host, table, key, present ? cells : NULL);
        cells = present ? store_next_row(store, &found) : cells;
    }
    VERIFY(host->world, cells == NULL, "a scan on %s found a stray row", host->name);
}

/* Returns the entry at which it read. */
static uint64_t read_row(struct host *host, uint32_t table_id)
{
    const struct table *table = catalog_find_table_by_id(node_catalog(host->node), table_id);
    if (table != NULL) {
        struct bytes key = workload_key(draw(host->world, host->world->settings.key_count));
        verify_row(host, table, key,
                   store_read_row(node_store(host->node), table, key, node_time(host->node)));
    }
    return host_applied_index(host);
}

static bool answer_query(void *context, struct bytes question, struct buffer *answer,
                         struct status *status)
{
    (void)status;
    struct reader reader = reader_of(question);
    buffer_put_uint64(answer, read_row(context, reader_uint32(&reader)));
    return true;
}

void reads_serve(struct host *host)
{
    node_serve_queries(host->node, QUERY_BIGTABLE_READ, answer_query, host);
}

static void verify_freshness(struct world *world, const struct read *read, uint64_t index)
{
    VERIFY(world, index >= read->promised_index,
           "stale read: cluster %u answered from entry %" PRIu64 ", having shown entry %" PRIu64,
           read->cluster_id, index, read->promised_index);
    oracle_promise(&world->oracle, (struct moment){read->cluster_id, index, 0});
    world_count(world, FEAT_READ);
}

static void answered(struct call *call, const struct status *failure, struct bytes answer)
{
    struct reader reader = reader_of(answer);
    if (failure == NULL) {
        verify_freshness(call->world, CONTAINER_OF(call, struct read, call),
                         reader_uint64(&reader));
    }
}

static void caught_up(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    const struct read *read = CONTAINER_OF(call, struct read, call);
    if (failure == NULL) {
        verify_freshness(call->world, read, read_row(call->host, read->table_id));
    }
}

void read_current(struct host *host, const struct table *table)
{
    struct world *world = host->world;
    struct route route = draw_route(host);
    struct read *read = ARENA_NEW(&world->arena, struct read);
    read->cluster_id = node_choose_cluster(host->node, &route);
    read->table_id = table->id;
    read->promised_index = world->oracle.promised.indexes[read->cluster_id];
    if (read->cluster_id != host->cluster_id) {
        uint32_t question = htobe32(table->id);
        node_query(host->node, read->cluster_id, QUERY_BIGTABLE_READ,
                   bytes_of(&question, sizeof question), call_begin(&read->call, host, answered));
    } else if (!node_is_current(host->node)) {
        node_catch_up(host->node, &route, call_begin(&read->call, host, caught_up));
    } else {
        verify_freshness(world, read, read_row(host, table->id));
        return;
    }
    workload_maybe_cancel(&read->call);
}
