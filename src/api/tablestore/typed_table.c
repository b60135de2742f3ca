#include "api/tablestore/typed_table.h"

#include "api/bigtable/names.h"
#include "api/bigtable/stored.h"
#include "api/tablestore/text.h"
#include "model/typed_write.h"
#include "table_admin.pb-c.h"

#define PROJECT "projects/tablestore"

bool typed_table_name_instance(const char *id, struct arena *arena, struct bytes *instance,
                               struct status *status)
{
    struct name name;
    if (!name_join(NAME_INSTANCE, bytes_of_string(PROJECT), bytes_of_string(id), arena, &name,
                   status)) {
        return FAIL(status, STATUS_UNAUTHENTICATED, "The instance is not found.");
    }
    *instance = name.whole;
    return true;
}

bool typed_table_find(const struct catalog *catalog, struct bytes instance,
                      ProtobufCBinaryData name, struct arena *arena, struct typed_table *schema,
                      struct status *status)
{
    if (!text_check_table_name(bytes_of_field(name), status)) {
        return false;
    }
    struct bytes full_name = name_of_child(NAME_TABLE, instance, bytes_of_field(name), arena);
    const struct table *table = catalog_find_table(catalog, full_name);
    if (table == NULL || table->typed_schema.size == 0) {
        return FAIL(status, STATUS_NOT_FOUND, "Requested table does not exist.");
    }
    return typed_table_open(table, arena, schema, status);
}

bool typed_table_open(const struct table *table, struct arena *arena, struct typed_table *schema,
                      struct status *status)
{
    schema->table = table;
    schema->description = stored_unpack(&ots__describe_table_response__descriptor,
                                        table->typed_schema, arena, status);
    if (schema->description == NULL) {
        return false;
    }
    schema->key_columns = schema->description->table_meta->primary_key;
    schema->key_count = schema->description->table_meta->n_primary_key;
    return true;
}

struct route typed_table_route(const struct typed_table *schema)
{
    return (struct route){.cluster_ids = {schema->table->owner_cluster_id}, .count = 1};
}

bool typed_table_is_key_column(const struct typed_table *schema, struct bytes name)
{
    for (size_t index = 0; index < schema->key_count; index++) {
        if (bytes_equal(name, bytes_of_field(schema->key_columns[index]->name))) {
            return true;
        }
    }
    return false;
}

/* The same rule as in family_of(), for the Bigtable API to show. */
static struct bytes describe_family(const Ots__TableOptions *options, struct arena *arena)
{
    Admin__GcRule versions = ADMIN__GC_RULE__INIT;
    versions.rule_case = ADMIN__GC_RULE__RULE_MAX_NUM_VERSIONS;
    versions.max_num_versions = options->max_versions;

    Pb__Duration duration = PB__DURATION__INIT;
    duration.seconds = options->time_to_live;
    Admin__GcRule age = ADMIN__GC_RULE__INIT;
    age.rule_case = ADMIN__GC_RULE__RULE_MAX_AGE;
    age.max_age = &duration;

    Admin__GcRule *both[] = {&versions, &age};
    Admin__GcRule__Union parts = ADMIN__GC_RULE__UNION__INIT;
    parts.rules = both;
    parts.n_rules = COUNT_OF(both);
    Admin__GcRule either = ADMIN__GC_RULE__INIT;
    either.rule_case = ADMIN__GC_RULE__RULE_UNION;
    either.union_ = &parts;

    Admin__ColumnFamily family = ADMIN__COLUMN_FAMILY__INIT;
    family.gc_rule = options->time_to_live == TIME_TO_LIVE_FOREVER ? &versions : &either;
    return stored_pack(&family.base, arena);
}

static struct family family_of(uint32_t id, const Ots__TableOptions *options, struct arena *arena)
{
    struct gc_rule *parts = ARENA_ARRAY(arena, struct gc_rule, 2);
    parts[0] = (struct gc_rule){.kind = GC_RULE_MAX_VERSIONS, .limit = options->max_versions};
    parts[1] = (struct gc_rule){.kind = GC_RULE_MAX_AGE, .limit = options->time_to_live * SECOND};
    struct gc_rule either = {.kind = GC_RULE_UNION, .children = parts, .child_count = 2};
    return (struct family){
        .name = TYPED_FAMILY,
        .id = id,
        .gc_rule = options->time_to_live == TIME_TO_LIVE_FOREVER ? parts[0] : either,
        .attributes = describe_family(options, arena),
    };
}

static struct bytes describe_table(struct arena *arena)
{
    Admin__Table table = ADMIN__TABLE__INIT;
    Admin__CreateTableRequest request = ADMIN__CREATE_TABLE_REQUEST__INIT;
    request.table = &table;
    return stored_pack(&request.base, arena);
}

void typed_table_put(struct catalog_change *change, struct table table, uint32_t family_id,
                     const Ots__DescribeTableResponse *description, struct arena *arena)
{
    struct family family = family_of(family_id, description->table_options, arena);
    table.granularity_micros = MILLISECOND;
    table.families = &family;
    table.family_count = 1;
    table.attributes = describe_table(arena);
    table.typed_schema = stored_pack(&description->base, arena);
    catalog_change_put_table(change, &table);
}
