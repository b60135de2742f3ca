#include "api/tablestore/table_calls.h"

#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/views.h"
#include "api/tablestore/description.h"

/* Instances and authorized views belong to the Bigtable API, whose functions take this. */
static struct task task_of(struct exchange *exchange, const struct catalog *catalog,
                           struct catalog_change *change)
{
    return (struct task){
        .catalog = catalog,
        .topology = node_topology(exchange->node),
        .now = node_time(exchange->node),
        .arena = exchange->arena,
        .change = change,
    };
}

static void on_edited(struct exchange *exchange, const struct status *failure, struct bytes result)
{
    (void)result;
    if (failure != NULL) {
        struct status recoded = error_of_catalog_edit(failure);
        exchange_fail(exchange, &recoded);
    } else if (exchange->state != NULL) {
        exchange_reply(exchange, exchange->state);
    } else {
        exchange_finish(exchange, NULL, BYTES_EMPTY);
    }
}

/* A planner with a response that is not empty leaves it in the exchange's state. */
static void edit_catalog(struct exchange *exchange, catalog_planner *planner)
{
    exchange->refreshed = true;
    node_edit_catalog(exchange->node, planner, exchange, exchange_await(exchange, on_edited));
}

static bool plan_creation(void *context, const struct catalog *catalog,
                          struct catalog_change *change, struct status *status)
{
    struct exchange *exchange = context;
    struct task task = task_of(exchange, catalog, change);
    const Ots__DescribeTableResponse *description =
        description_create(exchange->message, task.now, task.arena, status);
    if (description == NULL) {
        return false;
    }
    struct table table = {
        .name = name_of_child(NAME_TABLE, exchange->instance,
                              bytes_of_field(description->table_meta->table_name), task.arena),
        .id = catalog_change_new_id(change),
        .create_time = task.now,
        .owner_cluster_id = node_cluster_id(exchange->node),
    };
    if (catalog_find_table(catalog, table.name) != NULL) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "Requested table already exists.");
    }
    typed_table_put(change, table, catalog_change_new_id(change), description, task.arena);
    return instances_ensure(&task, exchange->instance, status);
}

void table_calls_create(struct exchange *exchange)
{
    edit_catalog(exchange, plan_creation);
}

static bool plan_update(void *context, const struct catalog *catalog, struct catalog_change *change,
                        struct status *status)
{
    struct exchange *exchange = context;
    const Ots__UpdateTableRequest *request = exchange->message;
    struct arena *arena = exchange->arena;
    struct typed_table schema;
    if (!typed_table_find(catalog, exchange->instance, request->table_name, arena, &schema,
                          status) ||
        !description_update(schema.description, request, node_time(exchange->node), status)) {
        return false;
    }
    typed_table_put(change, *schema.table, schema.table->families[0].id, schema.description, arena);

    Ots__UpdateTableResponse *response =
        message_create(&ots__update_table_response__descriptor, arena);
    response->reserved_throughput_details = schema.description->reserved_throughput_details;
    response->table_options = schema.description->table_options;
    response->stream_details = schema.description->stream_details;
    exchange->state = response;
    return true;
}

void table_calls_update(struct exchange *exchange)
{
    edit_catalog(exchange, plan_update);
}

static bool plan_deletion(void *context, const struct catalog *catalog,
                          struct catalog_change *change, struct status *status)
{
    struct exchange *exchange = context;
    const Ots__TableRequest *request = exchange->message;
    struct task task = task_of(exchange, catalog, change);
    struct typed_table schema;
    if (!typed_table_find(catalog, exchange->instance, request->table_name, task.arena, &schema,
                          status) ||
        !views_delete_all(&task, schema.table->name, status)) {
        return false;
    }
    catalog_change_delete_table(change, schema.table->name);
    return true;
}

void table_calls_delete(struct exchange *exchange)
{
    edit_catalog(exchange, plan_deletion);
}

void table_calls_describe(struct exchange *exchange)
{
    const Ots__TableRequest *request = exchange->message;
    struct typed_table schema;
    struct status failure;
    if (!exchange->refreshed) {
        exchange_await_refresh(exchange);
    } else if (!typed_table_find(node_catalog(exchange->node), exchange->instance,
                                 request->table_name, exchange->arena, &schema, &failure)) {
        exchange_fail(exchange, &failure);
    } else {
        exchange_reply(exchange, &schema.description->base);
    }
}

void table_calls_list(struct exchange *exchange)
{
    if (!exchange->refreshed) {
        exchange_await_refresh(exchange);
        return;
    }
    const struct catalog *catalog = node_catalog(exchange->node);
    struct bytes prefix =
        name_of_child(NAME_TABLE, exchange->instance, BYTES_EMPTY, exchange->arena);
    Ots__ListTableResponse response = OTS__LIST_TABLE_RESPONSE__INIT;
    size_t capacity = 0;
    for (const struct table *table = catalog_next_table(catalog, prefix, BYTES_EMPTY);
         table != NULL; table = catalog_next_table(catalog, prefix, table->name)) {
        if (table->typed_schema.size > 0) {
            response.table_names =
                memory_grow(response.table_names, &capacity, response.n_table_names + 1,
                            sizeof *response.table_names);
            response.table_names[response.n_table_names++] =
                field_of_bytes(bytes_skip(table->name, prefix.size));
        }
    }
    exchange_reply(exchange, &response.base);
    free(response.table_names);
}
