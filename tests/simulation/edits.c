#include "tests/simulation/edits.h"

#include "tests/model/random_mutations.h"

#define LIST_NAME bytes_of_string("edits")

struct edit {
    uint32_t number;
    struct bytes table_name; /* Empty for one that creates tables. */
    struct call call;
    bool finished;
    bool acknowledged;
    bool refused;
    SLIST_ENTRY(edit) link;
};

static struct bytes list_in(const struct catalog *catalog)
{
    const struct resource *list = catalog_find_resource(catalog, LIST_NAME);
    return list == NULL ? BYTES_EMPTY : list->contents;
}

struct bytes edits_applied(const struct host *host)
{
    return list_in(node_catalog(host->node));
}

static void create_table(struct host *host, size_t table_index, struct catalog_change *change)
{
    struct family families[RANDOM_FAMILY_COUNT];
    for (size_t index = 0; index < RANDOM_FAMILY_COUNT; index++) {
        families[index] = random_family(host->world->random, index, catalog_change_new_id(change));
    }
    struct table table = {
        .name = workload_table_name(table_index),
        .id = catalog_change_new_id(change),
        .granularity_micros = MILLISECOND,
        .owner_cluster_id = table_index == OWNED_TABLE ? host->cluster_id : 0,
        .families = families,
        .family_count = RANDOM_FAMILY_COUNT,
    };
    catalog_change_put_table(change, &table);
}

/* One family is dropped, made anew or given another rule. Any that were missing come back. */
static void change_family(struct world *world, struct table table, struct catalog_change *change)
{
    struct family families[RANDOM_FAMILY_COUNT];
    size_t count = 0;
    size_t chosen = draw(world, RANDOM_FAMILY_COUNT);
    for (size_t index = 0; index < RANDOM_FAMILY_COUNT; index++) {
        struct family fresh = random_family(world->random, index, catalog_change_new_id(change));
        const struct family *old = table_find_family(&table, fresh.name);
        families[count] = old == NULL || (index == chosen && one_in(world, 3)) ? fresh : *old;
        if (index == chosen) {
            families[count].gc_rule = fresh.gc_rule;
        }
        count += index != chosen || !one_in(world, 4);
    }
    table.families = families;
    table.family_count = count;
    catalog_change_put_table(change, &table);
}

static bool plan(void *context, const struct catalog *catalog, struct catalog_change *change,
                 struct status *status)
{
    struct edit *edit = context;
    struct world *world = edit->call.world;
    const struct table *table = catalog_find_table(catalog, edit->table_name);
    if (table != NULL && one_in(world, 8)) {
        catalog_change_delete_table(change, table->name);
    } else if (table != NULL) {
        change_family(world, *table, change);
    }
    for (size_t index = 0; index < TABLE_COUNT; index++) {
        if (catalog_find_table(catalog, workload_table_name(index)) == NULL) {
            create_table(edit->call.host, index, change);
        }
    }
    if (change->edits.size == 0) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "the tables exist");
    }
    struct buffer list = {0};
    buffer_append(&list, list_in(catalog));
    buffer_put_uint32(&list, edit->number);
    catalog_change_put_resource(change, LIST_NAME, buffer_bytes(&list));
    buffer_free(&list);
    return true;
}

static void edited(struct call *call, const struct status *failure, struct bytes result)
{
    (void)result;
    struct edit *edit = CONTAINER_OF(call, struct edit, call);
    world_trace(call->world, "edit %u: %s", edit->number,
                failure == NULL ? "done" : failure->message);
    edit->finished = true;
    edit->acknowledged = failure == NULL;
    edit->refused = is_refusal(failure);
    call->world->summary->feats[FEAT_CATALOG_EDITED] += edit->acknowledged;
}

static void begin(struct host *host, struct bytes table_name)
{
    struct world *world = host->world;
    const struct edit *previous = SLIST_FIRST(&world->workload->edits);
    struct edit *edit = ARENA_NEW(&world->arena, struct edit);
    edit->number = previous == NULL ? 1 : previous->number + 1;
    edit->table_name = arena_copy(&world->arena, table_name);
    SLIST_INSERT_HEAD(&world->workload->edits, edit, link);
    node_edit_catalog(host->node, plan, edit, call_begin(&edit->call, host, edited));
    workload_maybe_cancel(&edit->call);
}

void edit_create_tables(struct host *host)
{
    const struct edit *previous = SLIST_FIRST(&host->world->workload->edits);
    if (previous == NULL || previous->finished || one_in(host->world, 8)) {
        begin(host, BYTES_EMPTY);
    }
}

void edit_table(struct host *host, const struct table *table)
{
    begin(host, table->name);
}

static bool may_have_lost_home(const struct oracle *oracle)
{
    size_t id = 0;
    while (id < CLUSTER_ID_LIMIT && !oracle->clusters[id].forsaken) {
        id++;
    }
    return id < CLUSTER_ID_LIMIT;
}

void edits_verify(const struct host *host)
{
    struct world *world = host->world;
    const struct edit *edit;
    SLIST_FOREACH (edit, &world->workload->edits, link) {
        size_t count = 0;
        for (struct reader list = reader_of(edits_applied(host)); reader_has_more(&list);) {
            count += reader_uint32(&list) == edit->number;
        }
        size_t least = edit->acknowledged && !may_have_lost_home(&world->oracle);
        VERIFY(world, count >= least && count <= !edit->refused,
               "edit %u of the catalog was applied %zu times", edit->number, count);
    }
}
