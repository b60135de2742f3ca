/* target.c: from the names in a request to a table, a view and a route. */
#include "api/bigtable/data/target.h"

#include "api/bigtable/data/features.h"
#include "api/bigtable/data/row_filter.h"

static bool parse_name(struct target_names names, struct name *name, struct status *status)
{
    if ((names.table.size > 0) == (names.view.size > 0)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Exactly one of table_name and authorized_view_name must be set");
    }
    if (names.view.size > 0) {
        return name_parse(NAME_VIEW, names.view, name, status);
    }
    return name_parse(NAME_TABLE, names.table, name, status);
}

/* An older client would round the timestamps that it reads, and then miss the cells. */
static bool check_granularity(const struct call *call, const struct table *table,
                              struct status *status)
{
    if (table->granularity_micros < MILLISECOND && !features_of(call)->microsecond_timestamp) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "Table %s has microsecond timestamps, which this client does not support",
                    bytes_quote(table->name).text);
    }
    return true;
}

bool target_resolve(const struct call *call, struct target_names names, enum access_kind access,
                    struct bytes row_key, struct target *target, struct status *status)
{
    struct name name;
    if (!parse_name(names, &name, status)) {
        return false;
    }
    const struct catalog *catalog = node_catalog(call->node);
    target->table = catalog_find_table(catalog, name.table);
    if (target->table == NULL) {
        name_not_found(NAME_TABLE, name.table, status);
        return false;
    }
    target->view = NULL;
    if (names.view.size > 0 &&
        !view_access_find(catalog, &name, call->arena, &target->view, status)) {
        return false;
    }
    struct profile_use use = {
        .instance = name.instance,
        .profile_id = names.app_profile_id,
        .row_key = row_key,
        .access = access,
    };
    return app_profile_route(call->node, &use, call->arena, &target->route, status) &&
           check_granularity(call, target->table, status);
}

bool target_find_again(const struct node *node, uint32_t table_id, const struct table **table_out,
                       struct status *status)
{
    *table_out = catalog_find_table_by_id(node_catalog(node), table_id);
    return *table_out != NULL ||
           FAIL(status, STATUS_NOT_FOUND, "The table was deleted during the read");
}

bool target_compile_filter(const struct target *target, const struct filter **filter,
                           struct arena *arena, struct filter_program **program_out,
                           struct status *status)
{
    *program_out = NULL;
    if (target->view != NULL) {
        *filter = view_access_wrap_filter(target->view, *filter, arena);
    }
    if (*filter == NULL) {
        return true;
    }
    if (!filter_compile(*filter, program_out, status)) {
        return false;
    }
    /* A view does not reveal which families exist outside it. */
    if (target->view == NULL && !row_filter_check_families(*filter, target->table, arena, status)) {
        filter_program_free(*program_out);
        *program_out = NULL;
        return false;
    }
    return true;
}
