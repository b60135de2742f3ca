/* app_profile.c: from a stored profile to a route. */
#include "api/bigtable/app_profile.h"

#include <xxhash.h>

#include "api/bigtable/stored.h"

typedef Admin__AppProfile__MultiClusterRoutingUseAny multi_cluster_policy;

Admin__AppProfile *app_profile_default(const struct topology_cluster *only_cluster,
                                       struct arena *arena)
{
    Admin__AppProfile *profile = message_create(&admin__app_profile__descriptor, arena);
    profile->isolation_case = ADMIN__APP_PROFILE__ISOLATION_STANDARD_ISOLATION;
    profile->standard_isolation =
        message_create(&admin__app_profile__standard_isolation__descriptor, arena);
    profile->standard_isolation->priority = ADMIN__APP_PROFILE__PRIORITY__PRIORITY_HIGH;
    if (only_cluster == NULL) {
        profile->routing_policy_case =
            ADMIN__APP_PROFILE__ROUTING_POLICY_MULTI_CLUSTER_ROUTING_USE_ANY;
        profile->multi_cluster_routing_use_any =
            message_create(&admin__app_profile__multi_cluster_routing_use_any__descriptor, arena);
        return profile;
    }
    profile->routing_policy_case = ADMIN__APP_PROFILE__ROUTING_POLICY_SINGLE_CLUSTER_ROUTING;
    profile->single_cluster_routing =
        message_create(&admin__app_profile__single_cluster_routing__descriptor, arena);
    profile->single_cluster_routing->cluster_id = field_of_string(only_cluster->name);
    profile->single_cluster_routing->allow_transactional_writes = true;
    return profile;
}

const struct topology_cluster *app_profile_only_cluster(const struct topology *topology)
{
    return topology->cluster_count == 1 ? &topology->clusters[0] : NULL;
}

Admin__AppProfile *app_profile_find(const struct catalog *catalog, const struct topology *topology,
                                    struct bytes instance, struct bytes id, struct arena *arena,
                                    struct status *status)
{
    struct bytes name = name_of_child(NAME_APP_PROFILE, instance, id, arena);
    if (bytes_equal(id, bytes_of_string(DEFAULT_APP_PROFILE_ID)) &&
        !stored_exists(catalog, NAME_APP_PROFILE, name, arena)) {
        return app_profile_default(app_profile_only_cluster(topology), arena);
    }
    return stored_find(catalog, NAME_APP_PROFILE, name, arena, status);
}

static bool is_single_cluster(const Admin__AppProfile *profile)
{
    return profile->routing_policy_case ==
           ADMIN__APP_PROFILE__ROUTING_POLICY_SINGLE_CLUSTER_ROUTING;
}

bool app_profile_allows_transactions(const Admin__AppProfile *profile)
{
    return is_single_cluster(profile) &&
           profile->single_cluster_routing->allow_transactional_writes;
}

static bool check_access(const Admin__AppProfile *profile, enum access_kind access,
                         struct status *status)
{
    if (access != ACCESS_READ &&
        profile->isolation_case == ADMIN__APP_PROFILE__ISOLATION_DATA_BOOST_ISOLATION_READ_ONLY) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "Writes are not allowed by this app profile: Data Boost is read-only");
    }
    if (access == ACCESS_TRANSACTION && !app_profile_allows_transactions(profile)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "Single-row transactions are not allowed by this app profile: they need "
                    "single-cluster routing with allow_transactional_writes");
    }
    return true;
}

static bool may_use(const Admin__AppProfile *profile, const struct topology_cluster *cluster)
{
    struct bytes name = bytes_of_string(cluster->name);
    if (is_single_cluster(profile)) {
        return bytes_equal(name, bytes_of_field(profile->single_cluster_routing->cluster_id));
    }
    const multi_cluster_policy *policy = profile->multi_cluster_routing_use_any;
    for (size_t index = 0; index < policy->n_cluster_ids; index++) {
        if (bytes_equal(name, bytes_of_field(policy->cluster_ids[index]))) {
            return true;
        }
    }
    return policy->n_cluster_ids == 0;
}

/* Higher is better. Row affinity is rendezvous hashing: every node ranks the clusters alike for a
 * key, and a cluster that fails moves only its own keys. */
static uint64_t preference(const struct node *node, const Admin__AppProfile *profile,
                           struct bytes row_key, uint32_t cluster_id)
{
    if (!is_single_cluster(profile) &&
        profile->multi_cluster_routing_use_any->row_affinity != NULL && row_key.size > 0) {
        return XXH3_64bits_withSeed(row_key.data, row_key.size, cluster_id);
    }
    return cluster_id == node_cluster_id(node);
}

static void rank_clusters(const struct node *node, const Admin__AppProfile *profile,
                          struct bytes row_key, struct route *route)
{
    const struct topology *topology = node_topology(node);
    uint64_t preferences[MAX_CLUSTERS];
    route->count = 0;
    for (size_t index = 0; index < topology->cluster_count; index++) {
        const struct topology_cluster *cluster = &topology->clusters[index];
        if (!may_use(profile, cluster)) {
            continue;
        }
        uint64_t own = preference(node, profile, row_key, cluster->id);
        size_t place = route->count++;
        for (; place > 0 && preferences[place - 1] < own; place--) {
            preferences[place] = preferences[place - 1];
            route->cluster_ids[place] = route->cluster_ids[place - 1];
        }
        preferences[place] = own;
        route->cluster_ids[place] = cluster->id;
    }
}

bool app_profile_route(const struct node *node, const struct profile_use *use, struct arena *arena,
                       struct route *route, struct status *status)
{
    struct bytes id =
        use->profile_id.size > 0 ? use->profile_id : bytes_of_string(DEFAULT_APP_PROFILE_ID);
    const Admin__AppProfile *profile =
        app_profile_find(node_catalog(node), node_topology(node), use->instance, id, arena, status);
    if (profile == NULL || !check_access(profile, use->access, status)) {
        return false;
    }
    rank_clusters(node, profile, use->row_key, route);
    return route->count > 0 ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "App profile %s names no cluster of this deployment", bytes_quote(id).text);
}
