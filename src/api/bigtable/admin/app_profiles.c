/* app_profiles.c: only a profile that can be routed by is stored. */
#include "api/bigtable/admin/app_profiles.h"

#include "api/bigtable/admin/instances.h"
#include "api/bigtable/admin/listing.h"
#include "api/bigtable/admin/update_mask.h"
#include "api/bigtable/app_profile.h"

enum {
    MAX_APP_PROFILES = 2000
};

enum {
    FIELD_DESCRIPTION = 1 << 0,
    FIELD_ROUTING = 1 << 1,
    FIELD_ISOLATION = 1 << 2,
};

static const struct mask_path profile_paths[] = {
    {"description", FIELD_DESCRIPTION},
    {"multi_cluster_routing_use_any", FIELD_ROUTING},
    {"single_cluster_routing", FIELD_ROUTING},
    {"priority", FIELD_ISOLATION},
    {"standard_isolation", FIELD_ISOLATION},
    {"standard_isolation.priority", FIELD_ISOLATION},
    {"data_boost_isolation_read_only", FIELD_ISOLATION},
    {"data_boost_isolation_read_only.compute_billing_owner", FIELD_ISOLATION},
    {NULL, 0},
};

static bool is_default(const struct name *name)
{
    return bytes_equal(name->id, bytes_of_string(DEFAULT_APP_PROFILE_ID));
}

/* Returns NULL on failure. */
static Admin__AppProfile *load(const struct task *task, const struct name *name,
                               struct status *status)
{
    Admin__AppProfile *profile = app_profile_find(task->catalog, task->topology, name->instance,
                                                  name->id, task->arena, status);
    if (profile != NULL) {
        profile->name = field_of_bytes(name->whole);
    }
    return profile;
}

static bool check_clusters(const ProtobufCBinaryData *ids, size_t count,
                           const struct topology *topology, struct status *status)
{
    if (count > MAX_CLUSTERS) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "cluster_ids may name at most %d clusters",
                    MAX_CLUSTERS);
    }
    for (size_t index = 0; index < count; index++) {
        struct bytes id = bytes_of_field(ids[index]);
        if (topology_find_cluster_by_name(topology, id) == NULL) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "This deployment has no cluster '%s'; its first is '%s'",
                        bytes_quote(id).text, topology->clusters[0].name);
        }
    }
    return true;
}

static bool check_routing(const Admin__AppProfile *profile, const struct topology *topology,
                          struct status *status)
{
    switch (profile->routing_policy_case) {
    case ADMIN__APP_PROFILE__ROUTING_POLICY_SINGLE_CLUSTER_ROUTING:
        return check_clusters(&profile->single_cluster_routing->cluster_id, 1, topology, status);
    case ADMIN__APP_PROFILE__ROUTING_POLICY_MULTI_CLUSTER_ROUTING_USE_ANY:
        return check_clusters(profile->multi_cluster_routing_use_any->cluster_ids,
                              profile->multi_cluster_routing_use_any->n_cluster_ids, topology,
                              status);
    default:
        return FAIL(status, STATUS_INVALID_ARGUMENT, "An app profile needs a routing policy");
    }
}

/* Leaves either Data Boost, or standard isolation with a priority. */
static bool settle_isolation(Admin__AppProfile *profile, struct arena *arena, struct status *status)
{
    Admin__AppProfile__Priority priority = ADMIN__APP_PROFILE__PRIORITY__PRIORITY_UNSPECIFIED;
    switch (profile->isolation_case) {
    case ADMIN__APP_PROFILE__ISOLATION_DATA_BOOST_ISOLATION_READ_ONLY:
        return (profile->routing_policy_case ==
                    ADMIN__APP_PROFILE__ROUTING_POLICY_SINGLE_CLUSTER_ROUTING &&
                !app_profile_allows_transactions(profile)) ||
               FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Data Boost needs single-cluster routing without transactional writes");
    case ADMIN__APP_PROFILE__ISOLATION_PRIORITY:
        priority = profile->priority;
        break;
    case ADMIN__APP_PROFILE__ISOLATION_STANDARD_ISOLATION:
        priority = profile->standard_isolation->priority;
        break;
    default:
        break;
    }
    if (priority == ADMIN__APP_PROFILE__PRIORITY__PRIORITY_UNSPECIFIED) {
        priority = ADMIN__APP_PROFILE__PRIORITY__PRIORITY_HIGH;
    }
    profile->isolation_case = ADMIN__APP_PROFILE__ISOLATION_STANDARD_ISOLATION;
    profile->standard_isolation =
        message_create(&admin__app_profile__standard_isolation__descriptor, arena);
    profile->standard_isolation->priority = priority;
    return true;
}

/* Transactions in two clusters can overwrite each other. */
static bool check_transactions(const struct task *task, const struct name *name,
                               const Admin__AppProfile *profile, struct status *status)
{
    if (!app_profile_allows_transactions(profile)) {
        return true;
    }
    struct bytes cluster = bytes_of_field(profile->single_cluster_routing->cluster_id);
    struct listing others = listing_of_children(task, NAME_APP_PROFILE, name->instance);
    while (listing_next(&others)) {
        const Admin__AppProfile *other = load(task, &others.name, status);
        if (other == NULL) {
            return false;
        }
        if (!bytes_equal(others.name.id, name->id) && app_profile_allows_transactions(other) &&
            !bytes_equal(bytes_of_field(other->single_cluster_routing->cluster_id), cluster)) {
            return FAIL(status, STATUS_FAILED_PRECONDITION,
                        "App profile '%s' allows transactional writes in another cluster, so "
                        "updates could be lost. Set ignore_warnings to go on",
                        bytes_quote(others.name.id).text);
        }
    }
    return true;
}

static bool store_and_respond(struct task *task, const struct name *name, Admin__AppProfile profile,
                              bool ignore_warnings, struct status *status)
{
    if (!message_check_text(profile.description, "description", status) ||
        !check_routing(&profile, task->topology, status) ||
        !settle_isolation(&profile, task->arena, status) ||
        !(ignore_warnings || check_transactions(task, name, &profile, status)) ||
        !instances_ensure(task, name->instance, status)) {
        return false;
    }
    profile.name.len = 0;
    profile.etag.len = 0;
    task_store(task, NAME_APP_PROFILE, name->whole, &profile.base);
    profile.name = field_of_bytes(name->whole);
    task_respond(task, &profile.base);
    return true;
}

bool app_profiles_create(struct task *task, struct status *status)
{
    const Admin__CreateAppProfileRequest *request = task->request;
    if (request->app_profile == NULL) {
        return task_refuse_missing("app_profile", status);
    }
    struct name name;
    if (!name_join(NAME_APP_PROFILE, bytes_of_field(request->parent),
                   bytes_of_field(request->app_profile_id), task->arena, &name, status)) {
        return false;
    }
    if (is_default(&name) ||
        stored_exists(task->catalog, NAME_APP_PROFILE, name.whole, task->arena)) {
        return name_already_exists(NAME_APP_PROFILE, name.whole, status);
    }
    return listing_check_room(listing_of_children(task, NAME_APP_PROFILE, name.instance),
                              MAX_APP_PROFILES, "app profiles", status) &&
           store_and_respond(task, &name, *request->app_profile, request->ignore_warnings, status);
}

bool app_profiles_report(struct task *task, struct bytes name, struct status *status)
{
    struct name parsed;
    if (!name_parse(NAME_APP_PROFILE, name, &parsed, status)) {
        return false;
    }
    const Admin__AppProfile *profile = load(task, &parsed, status);
    if (profile == NULL) {
        return false;
    }
    task_respond(task, &profile->base);
    return true;
}

bool app_profiles_get(struct task *task, struct status *status)
{
    const Admin__GetAppProfileRequest *request = task->request;
    return app_profiles_report(task, bytes_of_field(request->name), status);
}

static bool take_page(const struct task *task, const Admin__ListAppProfilesRequest *request,
                      struct page *page, struct status *status)
{
    struct name parent;
    if (!name_parse(NAME_INSTANCE, bytes_of_field(request->parent), &parent, status)) {
        return false;
    }
    bool everywhere = instances_is_wildcard(&parent);
    struct listing listing =
        everywhere ? listing_of_grandchildren(task, NAME_APP_PROFILE, NAME_INSTANCE, parent.project)
                   : listing_of_children(task, NAME_APP_PROFILE, parent.whole);
    if (!listing_take_page(listing, request->page_size, request->page_token, page, status)) {
        return false;
    }
    if (everywhere || stored_exists(task->catalog, NAME_INSTANCE, parent.whole, task->arena)) {
        return true;
    }
    page->count = 1;
    return name_join(NAME_APP_PROFILE, parent.whole, bytes_of_string(DEFAULT_APP_PROFILE_ID),
                     task->arena, &page->names[0], status);
}

bool app_profiles_list(struct task *task, struct status *status)
{
    struct page page;
    if (!take_page(task, task->request, &page, status)) {
        return false;
    }
    Admin__ListAppProfilesResponse response = ADMIN__LIST_APP_PROFILES_RESPONSE__INIT;
    response.app_profiles = ARENA_ARRAY(task->arena, Admin__AppProfile *, page.count);
    response.n_app_profiles = page.count;
    response.next_page_token = page.next_token;
    for (size_t index = 0; index < page.count; index++) {
        response.app_profiles[index] = load(task, &page.names[index], status);
        if (response.app_profiles[index] == NULL) {
            return false;
        }
    }
    task_respond(task, &response.base);
    return true;
}

static Admin__AppProfile merge(const Admin__AppProfile *before, const Admin__AppProfile *wanted,
                               unsigned fields)
{
    Admin__AppProfile merged = *(fields & FIELD_ISOLATION ? wanted : before);
    merged.description = (fields & FIELD_DESCRIPTION ? wanted : before)->description;
    const Admin__AppProfile *routing = fields & FIELD_ROUTING ? wanted : before;
    merged.routing_policy_case = routing->routing_policy_case;
    /* Both policies are pointers in one union, so this copies either. */
    merged.single_cluster_routing = routing->single_cluster_routing;
    return merged;
}

bool app_profiles_update(struct task *task, struct status *status)
{
    const Admin__UpdateAppProfileRequest *request = task->request;
    const Admin__AppProfile *wanted = request->app_profile;
    if (wanted == NULL) {
        return task_refuse_missing("app_profile", status);
    }
    struct name name;
    unsigned fields;
    if (!name_parse(NAME_APP_PROFILE, bytes_of_field(wanted->name), &name, status) ||
        !update_mask_parse(request->update_mask, profile_paths, NULL, &fields, status)) {
        return false;
    }
    if (wanted->etag.len > 0) {
        /* Google's own tests expect a profile to come back without one. */
        return FAIL(status, STATUS_ABORTED, "The etag does not match: app profiles have none");
    }
    const Admin__AppProfile *before = load(task, &name, status);
    bool ignore_warnings = request->ignore_warnings || !(fields & FIELD_ROUTING);
    if (before == NULL ||
        !store_and_respond(task, &name, merge(before, wanted, fields), ignore_warnings, status)) {
        return false;
    }
    task_wrap_in_operation(task, &admin__update_app_profile_metadata__descriptor, name.whole);
    return true;
}

bool app_profiles_delete(struct task *task, struct status *status)
{
    const Admin__DeleteAppProfileRequest *request = task->request;
    struct name name;
    if (!name_parse(NAME_APP_PROFILE, bytes_of_field(request->name), &name, status) ||
        load(task, &name, status) == NULL) {
        return false;
    }
    if (is_default(&name)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "The default app profile cannot be deleted");
    }
    catalog_change_delete_resource(task->change, name.whole);
    return true;
}
