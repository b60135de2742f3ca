#include "api/console/catalog_page.h"

#include "api/bigtable/app_profile.h"
#include "api/bigtable/stored.h"

enum {
    CATALOG_PAGE_VERSION = 1
};

/* For names, which were checked to be ASCII when they were stored. */
static json_t *json_of_name(struct bytes name)
{
    return json_stringn((const char *)name.data, name.size);
}

static bool may_read(const struct visit *visit, struct bytes name)
{
    struct status ignored;
    return principal_check(visit->principal, ROLE_READER, name, &ignored);
}

/* NOLINTNEXTLINE(misc-no-recursion): GC_RULE_MAX_DEPTH bounds it. */
static json_t *describe_rule(const struct gc_rule *rule)
{
    static const char *const KINDS[GC_RULE_LAST + 1] = {
        [GC_RULE_KEEP_ALL] = "keep_all",         [GC_RULE_MAX_VERSIONS] = "max_versions",
        [GC_RULE_MAX_AGE] = "max_age",           [GC_RULE_UNION] = "union",
        [GC_RULE_INTERSECTION] = "intersection",
    };
    json_t *children = json_array();
    for (size_t index = 0; index < rule->child_count; index++) {
        json_array_append_new(children, describe_rule(&rule->children[index]));
    }
    return json_pack("{s:s, s:I, s:o}", "kind", KINDS[rule->kind], "limit", (json_int_t)rule->limit,
                     "children", children);
}

static json_t *describe_families(const struct table *table)
{
    static const char *const AGGREGATORS[AGGREGATOR_LAST + 1] = {
        [AGGREGATOR_SUM] = "sum",          [AGGREGATOR_MINIMUM] = "min",
        [AGGREGATOR_MAXIMUM] = "max",      [AGGREGATOR_HLL_OF_INTEGERS] = "hll",
        [AGGREGATOR_HLL_OF_BYTES] = "hll",
    };
    json_t *families = json_array();
    for (size_t index = 0; index < table->family_count; index++) {
        const struct family *family = &table->families[index];
        json_array_append_new(families,
                              json_pack("{s:o, s:s?, s:o}", "name", json_of_name(family->name),
                                        "aggregator", AGGREGATORS[family->aggregator], "gc_rule",
                                        describe_rule(&family->gc_rule)));
    }
    return families;
}

static json_t *describe_tables(const struct visit *visit)
{
    const struct catalog *catalog = node_catalog(visit->node);
    json_t *tables = json_array();
    for (const struct table *table = catalog_next_table(catalog, BYTES_EMPTY, BYTES_EMPTY);
         table != NULL; table = catalog_next_table(catalog, BYTES_EMPTY, table->name)) {
        if (!may_read(visit, table->name)) {
            continue;
        }
        const struct topology_cluster *owner =
            topology_find_cluster(node_topology(visit->node), table->owner_cluster_id);
        json_array_append_new(tables,
                              json_pack("{s:o, s:I, s:s?, s:o}", "name", json_of_name(table->name),
                                        "create_micros", (json_int_t)table->create_time, "owner",
                                        owner != NULL ? owner->name : NULL, "families",
                                        describe_families(table)));
    }
    return tables;
}

static json_t *describe_routing(const Admin__AppProfile *profile)
{
    if (profile->routing_policy_case == ADMIN__APP_PROFILE__ROUTING_POLICY_SINGLE_CLUSTER_ROUTING) {
        struct bytes cluster = bytes_of_field(profile->single_cluster_routing->cluster_id);
        return json_pack("{s:s, s:[o]}", "kind", "single", "clusters", json_of_name(cluster));
    }
    const Admin__AppProfile__MultiClusterRoutingUseAny *policy =
        profile->multi_cluster_routing_use_any;
    json_t *clusters = json_array();
    for (size_t index = 0; index < policy->n_cluster_ids; index++) {
        json_array_append_new(clusters, json_of_name(bytes_of_field(policy->cluster_ids[index])));
    }
    return json_pack("{s:s, s:o}", "kind", policy->row_affinity != NULL ? "affinity" : "multi",
                     "clusters", clusters);
}

/* NULL if the resource is of another kind. */
static json_t *describe_profile(const struct resource *resource, struct arena *arena)
{
    struct name name;
    struct status ignored;
    if (!name_parse(NAME_APP_PROFILE, resource->name, &name, &ignored)) {
        return NULL;
    }
    const Admin__AppProfile *profile =
        stored_unpack(&admin__app_profile__descriptor, resource->contents, arena, &ignored);
    if (profile == NULL) {
        return NULL;
    }
    return json_pack("{s:o, s:o, s:o, s:b}", "name", json_of_name(resource->name), "description",
                     page_json_of_bytes(bytes_of_field(profile->description)), "routing",
                     describe_routing(profile), "transactions",
                     app_profile_allows_transactions(profile));
}

static json_t *describe_profiles(const struct visit *visit)
{
    const struct catalog *catalog = node_catalog(visit->node);
    json_t *profiles = json_array();
    for (const struct resource *resource = catalog_next_resource(catalog, BYTES_EMPTY, BYTES_EMPTY);
         resource != NULL; resource = catalog_next_resource(catalog, BYTES_EMPTY, resource->name)) {
        json_t *profile = may_read(visit, resource->name)
                              ? describe_profile(resource, http_request_arena(visit->http))
                              : NULL;
        if (profile != NULL) {
            json_array_append_new(profiles, profile);
        }
    }
    return profiles;
}

/* The console never reads through a view, so it says why one shows nothing. */
static bool has_role_on_a_view(const struct principal *principal)
{
    for (size_t index = 0; index < principal->grant_count; index++) {
        struct name name;
        struct status ignored;
        if (name_parse(NAME_VIEW, principal->grants[index].resource, &name, &ignored)) {
            return true;
        }
    }
    return false;
}

void catalog_page_serve(const struct visit *visit)
{
    json_t *page = json_pack("{s:i, s:o, s:o, s:b}", "version", CATALOG_PAGE_VERSION, "tables",
                             describe_tables(visit), "app_profiles", describe_profiles(visit),
                             "has_view_role", has_role_on_a_view(visit->principal));
    page_respond_in_json(visit->http, page);
}
