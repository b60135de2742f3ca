/* operations.c: nothing is stored for an operation. Its name leads to its resource, which any node
 * can report as it is now. */
#include "api/bigtable/admin/operations.h"

#include "api/bigtable/admin/app_profiles.h"
#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/tables.h"
#include "api/bigtable/admin/views.h"
#include "instance_admin.pb-c.h"
#include "operations.pb-c.h"
#include "table_admin.pb-c.h"

struct operation_kind {
    const ProtobufCMessageDescriptor *metadata_type;
    bool (*report)(struct task *task, struct bytes name, struct status *status);
};

static const struct operation_kind kinds[] = {
    {&admin__update_table_metadata__descriptor, tables_report},
    {&admin__create_authorized_view_metadata__descriptor, views_report},
    {&admin__update_authorized_view_metadata__descriptor, views_report},
    {&admin__create_instance_metadata__descriptor, instances_report},
    {&admin__update_instance_metadata__descriptor, instances_report},
    {&admin__update_app_profile_metadata__descriptor, app_profiles_report},
};

/* Undoes the naming of task_wrap_in_operation(). Returns NULL if the name is not from there. */
static const struct operation_kind *parse(struct bytes name, struct bytes *resource_out)
{
    *resource_out = name_resource_of_operation(name);
    if (resource_out->size == 0) {
        return NULL;
    }
    struct bytes type = bytes_skip(name, strlen("operations/") + resource_out->size + strlen("/"));
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (bytes_equal(type, bytes_of_string(kinds[index].metadata_type->short_name))) {
            return &kinds[index];
        }
    }
    return NULL;
}

bool operations_get(struct task *task, struct status *status)
{
    const Admin__GetOperationRequest *request = task->request;
    struct bytes name = bytes_of_field(request->name);
    struct bytes resource;
    const struct operation_kind *kind = parse(name, &resource);
    if (kind == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "Operation not found: %s", bytes_quote(name).text);
    }
    if (!kind->report(task, resource, status)) {
        return false;
    }
    task_wrap_in_operation(task, kind->metadata_type, resource);
    return true;
}
