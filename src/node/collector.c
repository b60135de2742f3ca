#include "node/collector.h"

#include "node/proposer.h"
#include "node/routing.h"

/* A slice ends at whichever limit comes first, and the loop is left alone for a while after it. */
#define SLICE_DURATION (1 * MILLISECOND)
#define SLICE_KEYS_SIZE (64 * KIB)
#define SLICE_PAUSE (25 * MILLISECOND)
#define SHORTEST_REST (5 * SECOND)

/* In an idle cluster only age condemns more cells. */
#define IDLE_REST (10 * MINUTE)

enum {
    SLICE_ROWS = 4096
};

struct collector {
    struct node *node;
    struct timer timer;
    struct request proposal;

    bool sweeping;
    int64_t began_at; /* The sweep that is under way, or was last. */
    uint64_t began_at_index;
    struct buffer table_name; /* Of the last table that it finished. */
    uint32_t table_id;        /* Of the one after that, to which `next_key` belongs. */
    struct buffer next_key;
};

static bool collects(const struct table *table)
{
    for (size_t index = 0; index < table->family_count; index++) {
        if (table->families[index].gc_rule.kind != GC_RULE_KEEP_ALL) {
            return true;
        }
    }
    return false;
}

/* NULL at the end of the sweep. */
static const struct table *current_table(struct collector *collector)
{
    const struct catalog *catalog = collector->node->machine.catalog;
    const struct table *table =
        catalog_next_table(catalog, BYTES_EMPTY, buffer_bytes(&collector->table_name));
    while (table != NULL && !collects(table)) {
        table = catalog_next_table(catalog, BYTES_EMPTY, table->name);
    }
    if (table != NULL && table->id != collector->table_id) {
        collector->table_id = table->id;
        collector->next_key.size = 0;
    }
    return table;
}

/* Appends the keys of rows with condemned cells. */
static void scan_slice(struct collector *collector, const struct table *table, struct buffer *keys)
{
    struct node *node = collector->node;
    int64_t deadline = node_now(node) + SLICE_DURATION;
    struct key_range range = {buffer_bytes(&collector->next_key), BYTES_EMPTY};
    store_begin_scan(node->store, table, range, false, node_time(node));
    struct buffer tombstones = {0};
    for (size_t count = 1;; count++) {
        struct bytes key;
        if (store_next_row(node->store, &key) == NULL) {
            buffer_assign(&collector->table_name, table->name);
            collector->table_id = 0;
            break;
        }
        tombstones.size = 0;
        row_view_condemn(store_current_view(node->store), &tombstones);
        if (tombstones.size > 0) {
            buffer_put_bytes(keys, key);
        }
        if (count == SLICE_ROWS || keys->size >= SLICE_KEYS_SIZE || node_now(node) >= deadline) {
            buffer_assign(&collector->next_key, key);
            buffer_put_byte(&collector->next_key, 0);
            break;
        }
    }
    buffer_free(&tombstones);
}

static void collected(struct request *proposal, const struct status *failure, struct bytes result)
{
    (void)failure; /* The next sweep finds those rows again. */
    (void)result;
    timer_start(&CONTAINER_OF(proposal, struct collector, proposal)->timer, SLICE_PAUSE);
}

static void sweep_slice(struct collector *collector, const struct table *table)
{
    struct operation operation = {.kind = OPERATION_COLLECT, .adds_data = false};
    buffer_put_varint(&operation.argument, table->id);
    size_t empty_size = operation.argument.size;
    scan_slice(collector, table, &operation.argument);
    if (operation.argument.size == empty_size) {
        buffer_free(&operation.argument);
        timer_start(&collector->timer, SLICE_PAUSE);
        return;
    }
    struct route route = route_to(collector->node->cluster_id);
    proposer_propose(collector->node, &route, operation, &collector->proposal);
}

static void begin_sweep_if_due(struct collector *collector)
{
    struct node *node = collector->node;
    uint64_t index = consensus_state(node->consensus)->applied_index;
    if (index != collector->began_at_index || node_now(node) - collector->began_at >= IDLE_REST) {
        collector->sweeping = true;
        collector->began_at = node_now(node);
        collector->began_at_index = index;
        collector->table_name.size = 0;
        collector->table_id = 0;
    }
}

static void work(void *context)
{
    struct collector *collector = context;
    bool leads = node_leads(collector->node);
    if (leads && !collector->sweeping) {
        begin_sweep_if_due(collector);
    }
    const struct table *table = leads && collector->sweeping ? current_table(collector) : NULL;
    if (table != NULL) {
        sweep_slice(collector, table);
    } else {
        collector->sweeping = false;
        timer_start(&collector->timer, SHORTEST_REST);
    }
}

struct collector *collector_create(struct node *node)
{
    struct collector *collector = NEW(struct collector);
    collector->node = node;
    collector->proposal.done = collected;
    timer_init(&collector->timer, node->runtime, work, collector);
    timer_start(&collector->timer, SHORTEST_REST);
    return collector;
}

void collector_destroy(struct collector *collector)
{
    timer_stop(&collector->timer);
    request_cancel(&collector->proposal);
    buffer_free(&collector->table_name);
    buffer_free(&collector->next_key);
    free(collector);
}
