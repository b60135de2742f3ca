/* schema.c: between the catalog's table and Bigtable's Table message. */
#include "api/bigtable/admin/schema.h"

#include "api/bigtable/admin/family.h"
#include "api/bigtable/admin/row_key_schema.h"

enum {
    MAX_FAMILIES = 1000 /* Ten times what Bigtable recommends. */
};

static void ensure_settings(struct schema *schema, struct arena *arena)
{
    if (schema->attributes->table == NULL) {
        schema->attributes->table = message_create(&admin__table__descriptor, arena);
    }
}

void schema_create(struct task *task, struct bytes name, struct schema *schema)
{
    *schema = (struct schema){
        .table = {.name = name,
                  .id = catalog_change_new_id(task->change),
                  .create_time = task->now},
        .attributes = message_create(&admin__create_table_request__descriptor, task->arena),
    };
    ensure_settings(schema, task->arena);
}

static void copy_families(struct schema *schema, size_t extra, struct arena *arena)
{
    struct table *table = &schema->table;
    schema->families = ARENA_ARRAY(arena, struct family, table->family_count + extra);
    bytes_copy_to(schema->families,
                  bytes_of(table->families, table->family_count * sizeof *table->families));
    table->families = schema->families;
}

bool schema_load(const struct task *task, struct bytes name, struct schema *schema,
                 struct status *status)
{
    struct name parsed;
    if (!name_parse(NAME_TABLE, name, &parsed, status)) {
        return false;
    }
    const struct table *table = catalog_find_table(task->catalog, name);
    if (table == NULL) {
        name_not_found(NAME_TABLE, name, status);
        return false;
    }
    schema->table = *table;
    copy_families(schema, 0, task->arena);
    schema->attributes = stored_unpack(&admin__create_table_request__descriptor, table->attributes,
                                       task->arena, status);
    if (schema->attributes == NULL) {
        return false;
    }
    ensure_settings(schema, task->arena);
    return true;
}

bool schema_reserve_families(const struct task *task, struct schema *schema, size_t count,
                             struct status *status)
{
    if (count > MAX_FAMILIES) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "A request may name at most %d column families", MAX_FAMILIES);
    }
    copy_families(schema, count, task->arena);
    return true;
}

bool schema_add_family(struct task *task, struct schema *schema, struct bytes name,
                       const Admin__ColumnFamily *message, struct status *status)
{
    struct family family;
    if (!family_create(task, name, message, &family, status)) {
        return false;
    }
    if (table_find_family(&schema->table, name) != NULL) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "Column family already exists: %s",
                    bytes_quote(name).text);
    }
    family.id = catalog_change_new_id(task->change);
    size_t place = schema->table.family_count++;
    for (; place > 0 && bytes_compare(schema->families[place - 1].name, name) > 0; place--) {
        schema->families[place] = schema->families[place - 1];
    }
    schema->families[place] = family;
    return true;
}

struct family *schema_find_family(struct schema *schema, struct bytes name, struct status *status)
{
    const struct family *found = table_find_family(&schema->table, name);
    if (found == NULL) {
        status_set(status, STATUS_NOT_FOUND, "Column family not found: %s", bytes_quote(name).text);
        return NULL;
    }
    return &schema->families[found - schema->families];
}

bool schema_drop_family(struct schema *schema, struct bytes name, struct status *status)
{
    struct family *family = schema_find_family(schema, name, status);
    if (family == NULL || !schema_check_unprotected(schema, status)) {
        return false;
    }
    const struct family *last = &schema->families[--schema->table.family_count];
    memmove(family, family + 1, (size_t)(last - family) * sizeof *family);
    return true;
}

bool schema_check_unprotected(const struct schema *schema, struct status *status)
{
    if (schema->attributes->table->deletion_protection) {
        return task_refuse_protected(schema->table.name, status);
    }
    return table_check_untyped(&schema->table, status);
}

bool schema_store(struct task *task, struct schema *schema, struct status *status)
{
    if (schema->table.family_count > MAX_FAMILIES) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "A table may have at most %d column families",
                    MAX_FAMILIES);
    }
    if (!table_check_untyped(&schema->table, status) ||
        !row_key_schema_check(schema->attributes->table->row_key_schema, &schema->table, status)) {
        return false;
    }
    schema->table.attributes = stored_pack(&schema->attributes->base, task->arena);
    catalog_change_put_table(task->change, &schema->table);
    return true;
}

static bool describe_families(const struct table *table, struct arena *arena, Admin__Table *message,
                              struct status *status)
{
    message->column_families =
        ARENA_ARRAY(arena, Admin__Table__ColumnFamiliesEntry *, table->family_count);
    for (size_t index = 0; index < table->family_count; index++) {
        const struct family *family = &table->families[index];
        Admin__Table__ColumnFamiliesEntry *entry =
            message_create(&admin__table__column_families_entry__descriptor, arena);
        entry->key = field_of_bytes(family->name);
        entry->value =
            stored_unpack(&admin__column_family__descriptor, family->attributes, arena, status);
        if (entry->value == NULL) {
            return false;
        }
        message->column_families[message->n_column_families++] = entry;
    }
    return true;
}

/* A table is in every cluster from its creation. */
static void describe_clusters(const struct topology *topology, struct arena *arena,
                              Admin__Table *message)
{
    Admin__Table__ClusterState *ready =
        message_create(&admin__table__cluster_state__descriptor, arena);
    ready->replication_state = ADMIN__TABLE__CLUSTER_STATE__REPLICATION_STATE__READY;
    message->cluster_states =
        ARENA_ARRAY(arena, Admin__Table__ClusterStatesEntry *, topology->cluster_count);
    for (size_t index = 0; index < topology->cluster_count; index++) {
        Admin__Table__ClusterStatesEntry *entry =
            message_create(&admin__table__cluster_states_entry__descriptor, arena);
        entry->key = field_of_string(topology->clusters[index].name);
        entry->value = ready;
        message->cluster_states[message->n_cluster_states++] = entry;
    }
}

Admin__Table *schema_describe(const struct task *task, const struct schema *schema,
                              Admin__Table__View view, struct status *status)
{
    Admin__Table *message = message_create(&admin__table__descriptor, task->arena);
    if (view == ADMIN__TABLE__VIEW__SCHEMA_VIEW || view == ADMIN__TABLE__VIEW__FULL) {
        *message = *schema->attributes->table;
        message->granularity = schema->table.granularity_micros == MILLISECOND
                                   ? ADMIN__TABLE__TIMESTAMP_GRANULARITY__MILLIS
                                   : ADMIN__TABLE__TIMESTAMP_GRANULARITY__MICROS;
        if (!describe_families(&schema->table, task->arena, message, status)) {
            return NULL;
        }
    }
    if (view == ADMIN__TABLE__VIEW__REPLICATION_VIEW || view == ADMIN__TABLE__VIEW__FULL) {
        describe_clusters(task->topology, task->arena, message);
    }
    message->name = field_of_bytes(schema->table.name);
    return message;
}
