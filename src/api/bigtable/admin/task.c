/* task.c: what the admin methods share. */
#include "api/bigtable/admin/task.h"

#include "operations.pb-c.h"

void task_respond(struct task *task, const ProtobufCMessage *response)
{
    task->response.size = 0;
    task->response_type = response->descriptor;
    message_pack(response, &task->response);
}

static Pb__Any any_of(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                      struct arena *arena)
{
    Pb__Any any = PB__ANY__INIT;
    any.type_url = field_of_string(arena_format(arena, "type.googleapis.com/%s", type->name));
    any.value = field_of_bytes(arena_copy(arena, encoded));
    return any;
}

void task_wrap_in_operation(struct task *task, const ProtobufCMessageDescriptor *metadata_type,
                            struct bytes resource)
{
    Pb__Any metadata = any_of(metadata_type, BYTES_EMPTY, task->arena);
    Pb__Any result = any_of(task->response_type, buffer_bytes(&task->response), task->arena);
    Admin__Operation operation = ADMIN__OPERATION__INIT;
    operation.name =
        field_of_string(arena_format(task->arena, "operations/%.*s/%s", (int)resource.size,
                                     (const char *)resource.data, metadata_type->short_name));
    operation.metadata = &metadata;
    operation.done = true;
    operation.result_case = ADMIN__OPERATION__RESULT_RESPONSE;
    operation.response = &result;
    task_respond(task, &operation.base);
}

struct bytes task_store(struct task *task, enum name_kind kind, struct bytes name,
                        const ProtobufCMessage *resource)
{
    struct bytes stored = stored_pack(resource, task->arena);
    catalog_change_put_resource(task->change, stored_key(kind, name, task->arena), stored);
    return stored;
}

bool task_refuse_missing(const char *field_name, struct status *status)
{
    return FAIL(status, STATUS_INVALID_ARGUMENT, "%s is required", field_name);
}

bool task_refuse_protected(struct bytes name, struct status *status)
{
    return FAIL(status, STATUS_FAILED_PRECONDITION,
                "Nothing was deleted, because deletion protection is on for %s",
                bytes_quote(name).text);
}
