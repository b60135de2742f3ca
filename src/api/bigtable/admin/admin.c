/* admin.c: the table of admin methods, and the running of those that are tasks. */
#include "api/bigtable/admin/admin.h"

#include "api/bigtable/admin/app_profiles.h"
#include "api/bigtable/admin/clusters.h"
#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/operations.h"
#include "api/bigtable/admin/rows.h"
#include "api/bigtable/admin/tables.h"
#include "api/bigtable/admin/views.h"
#include "instance_admin.pb-c.h"
#include "operations.pb-c.h"
#include "table_admin.pb-c.h"

/* What a request stores stays in every node's memory. */
#define MAX_REQUEST_SIZE MIB

struct admin_method {
    struct method method;
    task_function *function; /* NULL for a method with a handler of its own. */
};

struct task_call {
    struct task task;
    struct arena arena;
};

static void free_task(struct call *call)
{
    struct task_call *state = call->state;
    arena_free(&state->arena);
    buffer_free(&state->task.response);
}

static void prepare_task(struct call *call)
{
    struct task_call *state = ARENA_NEW(call->arena, struct task_call);
    state->task.request = call->message;
    state->task.arena = &state->arena;
    call->state = state;
    call->cleanup = free_task;
}

/* A catalog_planner, whose context is the call. `change` is NULL for a report. */
static bool run_task(void *context, const struct catalog *catalog, struct catalog_change *change,
                     struct status *status)
{
    struct call *call = context;
    struct task_call *state = call->state;
    struct task *task = &state->task;
    arena_reset(task->arena);
    task->response.size = 0;
    task->catalog = catalog;
    task->change = change;
    task->topology = node_topology(call->node);
    task->now = node_time(call->node);
    return CONTAINER_OF(call->method, const struct admin_method, method)->function(task, status);
}

static void send_response(struct call *call, struct bytes result)
{
    (void)result;
    const struct task_call *state = call->state;
    buffer_append(call_begin_message(call), buffer_bytes(&state->task.response));
    call_end_message(call);
    call_finish(call);
}

static void handle_report(struct call *call)
{
    if (!call->refreshed) {
        call_await_refresh(call);
        return;
    }
    prepare_task(call);
    struct status status;
    if (run_task(call, node_catalog(call->node), NULL, &status)) {
        send_response(call, BYTES_EMPTY);
    } else {
        call_fail(call, &status);
    }
}

static void handle_edit(struct call *call)
{
    call->refreshed = true; /* The node plans on a fresh catalog, so NOT_FOUND is final. */
    prepare_task(call);
    node_edit_catalog(call->node, run_task, call, call_await(call, send_response));
}

#define TABLE_ADMIN "/google.bigtable.admin.v2.BigtableTableAdmin/"
#define INSTANCE_ADMIN "/google.bigtable.admin.v2.BigtableInstanceAdmin/"

#define ROW(path, type, handle, function, ...)                                                     \
    {                                                                                              \
        METHOD(path, MAX_REQUEST_SIZE, admin__##type##__descriptor, handle, __VA_ARGS__), function \
    }
#define REPORT(path, type, function, need) ROW(path, type, handle_report, function, need)
#define EDIT(path, type, function, need) ROW(path, type, handle_edit, function, need)
#define HANDLER(path, type, handle, need) ROW(path, type, handle, NULL, need)

static const struct admin_method methods[] = {
    EDIT(TABLE_ADMIN "CreateTable", create_table_request, tables_create,
         NEED(ADMIN, NAMED, "parent")),
    REPORT(TABLE_ADMIN "GetTable", get_table_request, tables_get, NEED(READER, NAMED, "name")),
    REPORT(TABLE_ADMIN "ListTables", list_tables_request, tables_list,
           NEED(READER, NAMED, "parent")),
    EDIT(TABLE_ADMIN "UpdateTable", update_table_request, tables_update,
         NEED(ADMIN, NAMED, "table.name")),
    EDIT(TABLE_ADMIN "ModifyColumnFamilies", modify_column_families_request, tables_modify_families,
         NEED(ADMIN, NAMED, "name")),
    EDIT(TABLE_ADMIN "DeleteTable", delete_table_request, tables_delete,
         NEED(ADMIN, NAMED, "name")),

    HANDLER(TABLE_ADMIN "DropRowRange", drop_row_range_request, handle_drop_row_range,
            NEED(ADMIN, NAMED, "name")),
    HANDLER(TABLE_ADMIN "GenerateConsistencyToken", generate_consistency_token_request,
            handle_generate_consistency_token, NEED(READER, NAMED, "name")),
    HANDLER(TABLE_ADMIN "CheckConsistency", check_consistency_request, handle_check_consistency,
            NEED(READER, NAMED, "name")),

    EDIT(TABLE_ADMIN "CreateAuthorizedView", create_authorized_view_request, views_create,
         NEED(ADMIN, NAMED, "parent")),
    REPORT(TABLE_ADMIN "GetAuthorizedView", get_authorized_view_request, views_get,
           NEED(READER, NAMED, "name")),
    REPORT(TABLE_ADMIN "ListAuthorizedViews", list_authorized_views_request, views_list,
           NEED(READER, NAMED, "parent")),
    EDIT(TABLE_ADMIN "UpdateAuthorizedView", update_authorized_view_request, views_update,
         NEED(ADMIN, TABLE_OF_VIEW, "authorized_view.name")),
    EDIT(TABLE_ADMIN "DeleteAuthorizedView", delete_authorized_view_request, views_delete,
         NEED(ADMIN, TABLE_OF_VIEW, "name")),

    EDIT(INSTANCE_ADMIN "CreateInstance", create_instance_request, instances_create,
         NEED(ADMIN, NAMED, "parent")),
    REPORT(INSTANCE_ADMIN "GetInstance", get_instance_request, instances_get,
           NEED(READER, NAMED, "name")),
    REPORT(INSTANCE_ADMIN "ListInstances", list_instances_request, instances_list,
           NEED(READER, NAMED, "parent")),
    EDIT(INSTANCE_ADMIN "UpdateInstance", instance, instances_update, NEED(ADMIN, NAMED, "name")),
    EDIT(INSTANCE_ADMIN "PartialUpdateInstance", partial_update_instance_request,
         instances_update_partly, NEED(ADMIN, NAMED, "instance.name")),
    EDIT(INSTANCE_ADMIN "DeleteInstance", delete_instance_request, instances_delete,
         NEED(ADMIN, NAMED, "name")),

    REPORT(INSTANCE_ADMIN "GetCluster", get_cluster_request, clusters_get,
           NEED(READER, NAMED, "name")),
    REPORT(INSTANCE_ADMIN "ListClusters", list_clusters_request, clusters_list,
           NEED(READER, NAMED, "parent")),

    EDIT(INSTANCE_ADMIN "CreateAppProfile", create_app_profile_request, app_profiles_create,
         NEED(ADMIN, NAMED, "parent")),
    REPORT(INSTANCE_ADMIN "GetAppProfile", get_app_profile_request, app_profiles_get,
           NEED(READER, NAMED, "name")),
    REPORT(INSTANCE_ADMIN "ListAppProfiles", list_app_profiles_request, app_profiles_list,
           NEED(READER, NAMED, "parent")),
    EDIT(INSTANCE_ADMIN "UpdateAppProfile", update_app_profile_request, app_profiles_update,
         NEED(ADMIN, NAMED, "app_profile.name")),
    EDIT(INSTANCE_ADMIN "DeleteAppProfile", delete_app_profile_request, app_profiles_delete,
         NEED(ADMIN, NAMED, "name")),

    REPORT("/google.longrunning.Operations/GetOperation", get_operation_request, operations_get,
           NEED(READER, OF_OPERATION, "name")),
};

void bigtable_admin_register(struct service *service, struct grpc_server *server)
{
    for (size_t index = 0; index < COUNT_OF(methods); index++) {
        service_add_methods(service, server, &methods[index].method, 1);
    }
}
