#include "api/auth/need.h"

#include "api/bigtable/message.h"
#include "api/bigtable/names.h"
#include "base/assert.h"

struct inquiry {
    const struct need *need;
    const struct principal *principal;
    struct bytes parent;
    struct arena *arena;
    bool found_name;
};

/* A name that cannot be understood gives the deployment, which asks the most of the caller. */
static struct bytes find_subject(const struct inquiry *inquiry, struct bytes text)
{
    struct name name;
    struct status ignored;
    switch (inquiry->need->subject) {
    case SUBJECT_NAMED:
        return text;
    case SUBJECT_TABLE_OF_VIEW:
        return name_parse(NAME_VIEW, text, &name, &ignored) ? name.table : BYTES_EMPTY;
    case SUBJECT_OF_OPERATION:
        return name_resource_of_operation(text);
    case SUBJECT_TABLE_ID:
        return name_of_child(NAME_TABLE, inquiry->parent, text, inquiry->arena);
    }
    UNREACHABLE();
}

static bool check_name(struct inquiry *inquiry, struct bytes text, struct status *status)
{
    if (text.size == 0) {
        return true;
    }
    inquiry->found_name = true;
    return principal_check(inquiry->principal, inquiry->need->role, find_subject(inquiry, text),
                           status);
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
                                                  struct bytes name)
{
    for (size_t index = 0; index < type->n_fields; index++) {
        if (bytes_equal(bytes_of_string(type->fields[index].name), name)) {
            return &type->fields[index];
        }
    }
    UNREACHABLE();
}

static const void *member_of(const ProtobufCMessage *message, unsigned offset)
{
    return (const char *)message + offset;
}

static bool check_path(struct inquiry *inquiry, const ProtobufCMessage *message, const char *path,
                       struct status *status)
{
    if (message == NULL) {
        return true;
    }
    size_t length = strcspn(path, ".");
    const ProtobufCFieldDescriptor *field = find_field(message->descriptor, bytes_of(path, length));
    const void *value = member_of(message, field->offset);
    ASSERT((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) == 0);
    if (path[length] == '\0') {
        ASSERT(field->type == PROTOBUF_C_TYPE_BYTES && field->label != PROTOBUF_C_LABEL_REPEATED);
        return check_name(inquiry, bytes_of_field(*(const ProtobufCBinaryData *)value), status);
    }
    ASSERT(field->type == PROTOBUF_C_TYPE_MESSAGE);
    ProtobufCMessage *const *parts = value;
    size_t count = 1;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        parts = *(ProtobufCMessage * *const *)value;
        count = *(const size_t *)member_of(message, field->quantifier_offset);
    }
    for (size_t index = 0; index < count; index++) {
        if (!check_path(inquiry, parts[index], &path[length + 1], status)) {
            return false;
        }
    }
    return true;
}

bool need_check(const struct need *need, const struct principal *principal,
                const ProtobufCMessage *request, struct bytes parent, struct arena *arena,
                struct status *status)
{
    struct inquiry inquiry = {need, principal, parent, arena, false};
    for (size_t index = 0; index < COUNT_OF(need->fields) && need->fields[index] != NULL; index++) {
        if (!check_path(&inquiry, request, need->fields[index], status)) {
            return false;
        }
    }
    return inquiry.found_name || principal_check(principal, need->role, parent, status);
}
