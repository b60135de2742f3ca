/* tables.c: each edit loads a schema, changes it and stores it whole. */
#include "api/bigtable/admin/tables.h"

#include "api/bigtable/admin/family.h"
#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/listing.h"
#include "api/bigtable/admin/row_key_schema.h"
#include "api/bigtable/admin/schema.h"
#include "api/bigtable/admin/update_mask.h"
#include "api/bigtable/admin/views.h"

enum {
    MAX_TABLES = 1000
};

enum {
    FIELD_DELETION_PROTECTION = 1 << 0,
    FIELD_ROW_KEY_SCHEMA = 1 << 1,
    FIELD_TIERED_STORAGE = 1 << 2,
    FIELD_CHANGE_STREAM = 1 << 3,
    FIELD_BACKUP_POLICY = 1 << 4,
    FIELD_FAMILIES = 1 << 5,
    ALL_SETTINGS = FIELD_FAMILIES - 1,
};

static const struct mask_path table_paths[] = {
    {"deletion_protection", FIELD_DELETION_PROTECTION},
    {"row_key_schema", FIELD_ROW_KEY_SCHEMA},
    {"tiered_storage_config", FIELD_TIERED_STORAGE},
    {"change_stream_config", FIELD_CHANGE_STREAM},
    {"change_stream_config.retention_period", FIELD_CHANGE_STREAM},
    {"automated_backup_policy", FIELD_BACKUP_POLICY},
    {"automated_backup_policy.retention_period", FIELD_BACKUP_POLICY},
    {"automated_backup_policy.frequency", FIELD_BACKUP_POLICY},
    {"automated_backup_policy.locations", FIELD_BACKUP_POLICY},
    {"column_families", FIELD_FAMILIES},
    {NULL, 0},
};

static bool respond(struct task *task, const struct schema *schema, Admin__Table__View view,
                    struct status *status)
{
    const Admin__Table *message = schema_describe(task, schema, view, status);
    if (message == NULL) {
        return false;
    }
    task_respond(task, &message->base);
    return true;
}

static bool store_and_respond(struct task *task, struct schema *schema, struct status *status)
{
    return schema_store(task, schema, status) &&
           respond(task, schema, ADMIN__TABLE__VIEW__SCHEMA_VIEW, status);
}

/* Turning these off succeeds, since they are never on. */
static bool check_supported(const Admin__Table *wanted, unsigned fields, struct status *status)
{
    if (fields & FIELD_FAMILIES) {
        return FAIL(status, STATUS_UNIMPLEMENTED,
                    "UpdateTable cannot change column_families: use ModifyColumnFamilies");
    }
    if ((fields & FIELD_CHANGE_STREAM) && wanted->change_stream_config != NULL) {
        return FAIL(status, STATUS_UNIMPLEMENTED, "Rowboat has no change streams");
    }
    if ((fields & FIELD_BACKUP_POLICY) && wanted->automated_backup_policy != NULL &&
        !wanted->automated_backup_policy->disabled) {
        return FAIL(status, STATUS_UNIMPLEMENTED, "Rowboat has no automated backups");
    }
    return true;
}

static bool apply_settings(struct schema *schema, const Admin__Table *wanted, unsigned fields,
                           bool ignore_warnings, struct status *status)
{
    Admin__Table *settings = schema->attributes->table;
    if (fields & FIELD_ROW_KEY_SCHEMA) {
        if (!row_key_schema_check_update(settings->row_key_schema, wanted->row_key_schema,
                                         ignore_warnings, status)) {
            return false;
        }
        settings->row_key_schema = wanted->row_key_schema;
    }
    if (fields & FIELD_DELETION_PROTECTION) {
        settings->deletion_protection = wanted->deletion_protection;
    }
    if (fields & FIELD_TIERED_STORAGE) {
        settings->tiered_storage_config = wanted->tiered_storage_config;
    }
    return check_supported(wanted, fields, status);
}

static bool set_granularity(struct table *table, Admin__Table__TimestampGranularity granularity,
                            struct status *status)
{
    switch (granularity) {
    case ADMIN__TABLE__TIMESTAMP_GRANULARITY__TIMESTAMP_GRANULARITY_UNSPECIFIED:
    case ADMIN__TABLE__TIMESTAMP_GRANULARITY__MILLIS:
        table->granularity_micros = MILLISECOND;
        return true;
    case ADMIN__TABLE__TIMESTAMP_GRANULARITY__MICROS:
        table->granularity_micros = 1;
        return true;
    default:
        return FAIL(status, STATUS_INVALID_ARGUMENT, "granularity must be MILLIS or MICROS");
    }
}

static int compare_splits(const void *left, const void *right)
{
    return bytes_compare(bytes_of_field((*(Admin__CreateTableRequest__Split *const *)left)->key),
                         bytes_of_field((*(Admin__CreateTableRequest__Split *const *)right)->key));
}

static bool set_splits(struct schema *schema, const Admin__CreateTableRequest *request,
                       struct arena *arena, struct status *status)
{
    size_t count = request->n_initial_splits;
    Admin__CreateTableRequest__Split **splits =
        ARENA_ARRAY(arena, Admin__CreateTableRequest__Split *, count);
    bytes_copy_to(splits, bytes_of(request->initial_splits, count * sizeof *splits));
    qsort(splits, count, sizeof *splits, compare_splits);
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        if (splits[index]->key.len == 0 || splits[index]->key.len > MAX_ROW_KEY_SIZE) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "A key in initial_splits must have 1 to %zu bytes", MAX_ROW_KEY_SIZE);
        }
        if (kept == 0 || compare_splits(&splits[kept - 1], &splits[index]) != 0) {
            splits[kept++] = splits[index];
        }
    }
    schema->attributes->initial_splits = splits;
    schema->attributes->n_initial_splits = kept;
    return true;
}

static bool add_families(struct task *task, struct schema *schema, const Admin__Table *wanted,
                         struct status *status)
{
    if (!schema_reserve_families(task, schema, wanted->n_column_families, status)) {
        return false;
    }
    for (size_t index = 0; index < wanted->n_column_families; index++) {
        const Admin__Table__ColumnFamiliesEntry *entry = wanted->column_families[index];
        if (!schema_add_family(task, schema, bytes_of_field(entry->key), entry->value, status)) {
            return false;
        }
    }
    return true;
}

bool tables_create(struct task *task, struct status *status)
{
    static const Admin__Table empty = ADMIN__TABLE__INIT;
    const Admin__CreateTableRequest *request = task->request;
    const Admin__Table *wanted = request->table != NULL ? request->table : &empty;
    struct name name;
    if (!name_join(NAME_TABLE, bytes_of_field(request->parent), bytes_of_field(request->table_id),
                   task->arena, &name, status)) {
        return false;
    }
    if (catalog_find_table(task->catalog, name.whole) != NULL) {
        return name_already_exists(NAME_TABLE, name.whole, status);
    }
    struct schema schema;
    schema_create(task, name.whole, &schema);
    return listing_check_room(listing_of_children(task, NAME_TABLE, name.instance), MAX_TABLES,
                              "tables", status) &&
           instances_ensure(task, name.instance, status) &&
           set_granularity(&schema.table, wanted->granularity, status) &&
           set_splits(&schema, request, task->arena, status) &&
           add_families(task, &schema, wanted, status) &&
           apply_settings(&schema, wanted, ALL_SETTINGS, false, status) &&
           store_and_respond(task, &schema, status);
}

bool tables_report(struct task *task, struct bytes name, struct status *status)
{
    struct schema schema;
    return schema_load(task, name, &schema, status) &&
           respond(task, &schema, ADMIN__TABLE__VIEW__SCHEMA_VIEW, status);
}

bool tables_get(struct task *task, struct status *status)
{
    const Admin__GetTableRequest *request = task->request;
    if (request->view == ADMIN__TABLE__VIEW__VIEW_UNSPECIFIED) {
        return tables_report(task, bytes_of_field(request->name), status);
    }
    struct schema schema;
    return schema_load(task, bytes_of_field(request->name), &schema, status) &&
           respond(task, &schema, request->view, status);
}

bool tables_list(struct task *task, struct status *status)
{
    const Admin__ListTablesRequest *request = task->request;
    struct name parent;
    struct page page;
    if (!name_parse(NAME_INSTANCE, bytes_of_field(request->parent), &parent, status) ||
        !listing_take_page(listing_of_children(task, NAME_TABLE, parent.whole), request->page_size,
                           request->page_token, &page, status)) {
        return false;
    }
    Admin__ListTablesResponse response = ADMIN__LIST_TABLES_RESPONSE__INIT;
    response.tables = ARENA_ARRAY(task->arena, Admin__Table *, page.count);
    response.n_tables = page.count;
    response.next_page_token = page.next_token;
    for (size_t index = 0; index < page.count; index++) {
        struct schema schema;
        if (!schema_load(task, page.names[index].whole, &schema, status)) {
            return false;
        }
        response.tables[index] = schema_describe(task, &schema, request->view, status);
        if (response.tables[index] == NULL) {
            return false;
        }
    }
    task_respond(task, &response.base);
    return true;
}

bool tables_update(struct task *task, struct status *status)
{
    const Admin__UpdateTableRequest *request = task->request;
    if (request->table == NULL) {
        return task_refuse_missing("table", status);
    }
    struct bytes name = bytes_of_field(request->table->name);
    unsigned fields;
    struct schema schema;
    if (!update_mask_parse(request->update_mask, table_paths, NULL, &fields, status) ||
        !schema_load(task, name, &schema, status) ||
        !apply_settings(&schema, request->table, fields, request->ignore_warnings, status) ||
        !store_and_respond(task, &schema, status)) {
        return false;
    }
    task_wrap_in_operation(task, &admin__update_table_metadata__descriptor, name);
    return true;
}

static bool modify_family(struct task *task, struct schema *schema,
                          const Admin__ModifyColumnFamiliesRequest__Modification *modification,
                          bool ignore_warnings, struct status *status)
{
    struct bytes name = bytes_of_field(modification->id);
    if (modification->mod_case == ADMIN__MODIFY_COLUMN_FAMILIES_REQUEST__MODIFICATION__MOD_CREATE) {
        return schema_add_family(task, schema, name, modification->create, status);
    }
    if (modification->mod_case == ADMIN__MODIFY_COLUMN_FAMILIES_REQUEST__MODIFICATION__MOD_UPDATE) {
        struct family *family = schema_find_family(schema, name, status);
        return family != NULL && family_update(task, modification, ignore_warnings, family, status);
    }
    if (modification->mod_case == ADMIN__MODIFY_COLUMN_FAMILIES_REQUEST__MODIFICATION__MOD_DROP &&
        modification->drop) {
        return schema_drop_family(schema, name, status);
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT,
                "The modification of '%s' must create, update or drop it", bytes_quote(name).text);
}

bool tables_modify_families(struct task *task, struct status *status)
{
    const Admin__ModifyColumnFamiliesRequest *request = task->request;
    if (request->n_modifications == 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "No modifications provided");
    }
    struct schema schema;
    if (!schema_load(task, bytes_of_field(request->name), &schema, status) ||
        !schema_reserve_families(task, &schema, request->n_modifications, status)) {
        return false;
    }
    for (size_t index = 0; index < request->n_modifications; index++) {
        if (!modify_family(task, &schema, request->modifications[index], request->ignore_warnings,
                           status)) {
            return false;
        }
    }
    return store_and_respond(task, &schema, status);
}

bool tables_delete_one(struct task *task, struct bytes name, struct status *status)
{
    struct schema schema;
    if (!schema_load(task, name, &schema, status) || !schema_check_unprotected(&schema, status) ||
        !views_delete_all(task, name, status)) {
        return false;
    }
    catalog_change_delete_table(task->change, name);
    return true;
}

bool tables_delete(struct task *task, struct status *status)
{
    const Admin__DeleteTableRequest *request = task->request;
    return tables_delete_one(task, bytes_of_field(request->name), status);
}
