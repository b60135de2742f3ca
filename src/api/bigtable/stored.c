/* stored.c: admin messages as the catalog holds them. */
#include "api/bigtable/stored.h"

#include "base/assert.h"
#include "instance_admin.pb-c.h"
#include "table_admin.pb-c.h"

enum {
    STORED_VERSION = 1
};

struct bytes stored_pack(const ProtobufCMessage *message, struct arena *arena)
{
    uint8_t *stored = arena_allocate(arena, 1 + protobuf_c_message_get_packed_size(message));
    stored[0] = STORED_VERSION;
    return bytes_of(stored, 1 + protobuf_c_message_pack(message, stored + 1));
}

void *stored_unpack(const ProtobufCMessageDescriptor *type, struct bytes stored,
                    struct arena *arena, struct status *status)
{
    if (stored.size == 0) {
        return message_create(type, arena);
    }
    if (stored.data[0] != STORED_VERSION) {
        status_set(status, STATUS_INTERNAL, "A stored %s is in an unknown format",
                   type->short_name);
        return NULL;
    }
    return message_unpack(type, bytes_skip(stored, 1), arena, status);
}

static const ProtobufCMessageDescriptor *type_of_resource(enum name_kind kind)
{
    switch (kind) {
    case NAME_INSTANCE:
        return &admin__instance__descriptor;
    case NAME_APP_PROFILE:
        return &admin__app_profile__descriptor;
    case NAME_VIEW:
        return &admin__authorized_view__descriptor;
    default:
        UNREACHABLE();
    }
}

void *stored_find(const struct catalog *catalog, enum name_kind kind, struct bytes name,
                  struct arena *arena, struct status *status)
{
    const struct resource *resource = catalog_find_resource(catalog, stored_key(kind, name, arena));
    if (resource == NULL) {
        name_not_found(kind, name, status);
        return NULL;
    }
    return stored_unpack(type_of_resource(kind), resource->contents, arena, status);
}

bool stored_exists(const struct catalog *catalog, enum name_kind kind, struct bytes name,
                   struct arena *arena)
{
    return catalog_find_resource(catalog, stored_key(kind, name, arena)) != NULL;
}

struct bytes stored_key(enum name_kind kind, struct bytes name, struct arena *arena)
{
    if (kind != NAME_INSTANCE) {
        return name;
    }
    return bytes_of_string(
        arena_format(arena, "instance:%.*s", (int)name.size, (const char *)name.data));
}

bool stored_initial_splits(const struct table *table, struct arena *arena,
                           const struct bytes **splits_out, size_t *count_out,
                           struct status *status)
{
    const Admin__CreateTableRequest *attributes =
        stored_unpack(&admin__create_table_request__descriptor, table->attributes, arena, status);
    if (attributes == NULL) {
        return false;
    }
    struct bytes *splits = ARENA_ARRAY(arena, struct bytes, attributes->n_initial_splits);
    for (size_t index = 0; index < attributes->n_initial_splits; index++) {
        splits[index] = bytes_of_field(attributes->initial_splits[index]->key);
    }
    *splits_out = splits;
    *count_out = attributes->n_initial_splits;
    return true;
}
