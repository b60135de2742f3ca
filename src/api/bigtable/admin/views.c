/* views.c: the data service enforces what is stored here. */
#include "api/bigtable/admin/views.h"

#include <inttypes.h>
#include <xxhash.h>

#include "api/bigtable/admin/listing.h"
#include "api/bigtable/admin/schema.h"
#include "api/bigtable/admin/update_mask.h"
#include "api/bigtable/view.h"

enum {
    MAX_VIEWS = 10000,
    MAX_QUALIFIER_PREFIXES = 10,
};

enum {
    FIELD_ROW_PREFIXES = 1 << 0,
    FIELD_FAMILY_SUBSETS = 1 << 1,
    FIELD_DELETION_PROTECTION = 1 << 2,
    FIELD_SUBSET = FIELD_ROW_PREFIXES | FIELD_FAMILY_SUBSETS,
    ALL_FIELDS = FIELD_SUBSET | FIELD_DELETION_PROTECTION,
};

static const struct mask_path view_paths[] = {
    {"subset_view", FIELD_SUBSET},
    {"subset_view.row_prefixes", FIELD_ROW_PREFIXES},
    {"subset_view.family_subsets", FIELD_FAMILY_SUBSETS},
    {"deletion_protection", FIELD_DELETION_PROTECTION},
    {"*", ALL_FIELDS},
    {NULL, 0},
};

static void identify(Admin__AuthorizedView *view, struct bytes name, struct bytes stored,
                     struct arena *arena)
{
    uint64_t hash = XXH3_64bits(stored.data, stored.size);
    view->name = field_of_bytes(name);
    view->etag = field_of_string(arena_format(arena, "%016" PRIx64, hash));
}

/* With its name and etag. Returns NULL on failure. */
static Admin__AuthorizedView *load(const struct task *task, struct bytes name,
                                   struct status *status)
{
    struct name parsed;
    if (!name_parse(NAME_VIEW, name, &parsed, status)) {
        return NULL;
    }
    Admin__AuthorizedView *view = stored_find(task->catalog, NAME_VIEW, name, task->arena, status);
    if (view != NULL) {
        identify(view, name, catalog_find_resource(task->catalog, name)->contents, task->arena);
    }
    return view;
}

static Admin__AuthorizedView *describe(const struct task *task, struct bytes name,
                                       Admin__AuthorizedView__ResponseView detail,
                                       struct status *status)
{
    Admin__AuthorizedView *view = load(task, name, status);
    if (view == NULL || detail == ADMIN__AUTHORIZED_VIEW__RESPONSE_VIEW__FULL) {
        return view;
    }
    view->subset_view = NULL;
    if (detail != ADMIN__AUTHORIZED_VIEW__RESPONSE_VIEW__BASIC) {
        view->etag.len = 0;
        view->deletion_protection = false;
    }
    return view;
}

static bool respond(struct task *task, struct bytes name,
                    Admin__AuthorizedView__ResponseView detail, struct status *status)
{
    const Admin__AuthorizedView *view = describe(task, name, detail, status);
    if (view == NULL) {
        return false;
    }
    task_respond(task, &view->base);
    return true;
}

struct prefix_set {
    struct bytes members[MAX_QUALIFIER_PREFIXES];
    size_t count;
};

static bool add_prefix(struct prefix_set *set, struct bytes prefix, struct status *status)
{
    for (size_t index = 0; index < set->count; index++) {
        if (bytes_equal(set->members[index], prefix)) {
            return true;
        }
    }
    if (set->count == MAX_QUALIFIER_PREFIXES) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "An authorized view may have at most %d distinct qualifier prefixes",
                    MAX_QUALIFIER_PREFIXES);
    }
    set->members[set->count++] = prefix;
    return true;
}

static bool check_family(const struct view_family *family, struct prefix_set *prefixes,
                         struct status *status)
{
    for (size_t index = 0; index < family->qualifier_prefix_count; index++) {
        if (!add_prefix(prefixes, family->qualifier_prefixes[index], status)) {
            return false;
        }
    }
    return name_check_family(family->name, status);
}

static bool check_subset(const Admin__AuthorizedView__SubsetView *subset, struct arena *arena,
                         struct status *status)
{
    struct view view;
    view_from_subset(subset, arena, &view);
    struct prefix_set prefixes = {.count = 0};
    for (size_t index = 0; index < view.family_count; index++) {
        const struct view_family *family = &view.families[index];
        if (index > 0 && bytes_equal(family->name, view.families[index - 1].name)) {
            return FAIL(status, STATUS_INVALID_ARGUMENT, "family_subsets names '%s' twice",
                        bytes_quote(family->name).text);
        }
        if (!check_family(family, &prefixes, status)) {
            return false;
        }
    }
    return true;
}

static bool check_etag(const Admin__AuthorizedView *view, ProtobufCBinaryData etag,
                       struct status *status)
{
    return etag.len == 0 || bytes_equal(bytes_of_field(etag), bytes_of_field(view->etag)) ||
           FAIL(status, STATUS_ABORTED, "The etag is stale: %s has changed",
                bytes_quote(bytes_of_field(view->name)).text);
}

static Admin__AuthorizedView__SubsetView subset_of(const Admin__AuthorizedView *view)
{
    static const Admin__AuthorizedView__SubsetView nothing =
        ADMIN__AUTHORIZED_VIEW__SUBSET_VIEW__INIT;
    return view->subset_view != NULL ? *view->subset_view : nothing;
}

/* Stores `before` with the given fields taken from `wanted`, and responds with the result. */
static bool store(struct task *task, struct bytes name, const Admin__AuthorizedView *before,
                  const Admin__AuthorizedView *wanted, unsigned fields, struct status *status)
{
    Admin__AuthorizedView__SubsetView subset =
        subset_of(fields & FIELD_FAMILY_SUBSETS ? wanted : before);
    Admin__AuthorizedView__SubsetView rows =
        subset_of(fields & FIELD_ROW_PREFIXES ? wanted : before);
    subset.row_prefixes = rows.row_prefixes;
    subset.n_row_prefixes = rows.n_row_prefixes;
    if (!check_subset(&subset, task->arena, status)) {
        return false;
    }
    Admin__AuthorizedView view = ADMIN__AUTHORIZED_VIEW__INIT;
    view.subset_view = &subset;
    view.deletion_protection =
        (fields & FIELD_DELETION_PROTECTION ? wanted : before)->deletion_protection;
    identify(&view, name, task_store(task, NAME_VIEW, name, &view.base), task->arena);
    task_respond(task, &view.base);
    return true;
}

bool views_create(struct task *task, struct status *status)
{
    const Admin__CreateAuthorizedViewRequest *request = task->request;
    const Admin__AuthorizedView *wanted = request->authorized_view;
    if (wanted == NULL) {
        return task_refuse_missing("authorized_view", status);
    }
    struct name name;
    struct schema schema;
    if (!name_join(NAME_VIEW, bytes_of_field(request->parent),
                   bytes_of_field(request->authorized_view_id), task->arena, &name, status) ||
        !schema_load(task, name.table, &schema, status)) {
        return false;
    }
    if (stored_exists(task->catalog, NAME_VIEW, name.whole, task->arena)) {
        return name_already_exists(NAME_VIEW, name.whole, status);
    }
    if (!listing_check_room(listing_of_grandchildren(task, NAME_VIEW, NAME_TABLE, name.instance),
                            MAX_VIEWS, "authorized views", status) ||
        !store(task, name.whole, wanted, wanted, ALL_FIELDS, status)) {
        return false;
    }
    task_wrap_in_operation(task, &admin__create_authorized_view_metadata__descriptor, name.whole);
    return true;
}

bool views_report(struct task *task, struct bytes name, struct status *status)
{
    return respond(task, name, ADMIN__AUTHORIZED_VIEW__RESPONSE_VIEW__FULL, status);
}

bool views_get(struct task *task, struct status *status)
{
    const Admin__GetAuthorizedViewRequest *request = task->request;
    if (request->view == ADMIN__AUTHORIZED_VIEW__RESPONSE_VIEW__RESPONSE_VIEW_UNSPECIFIED) {
        /* The documented default is BASIC, but Go's client relies on getting the subset. */
        return views_report(task, bytes_of_field(request->name), status);
    }
    return respond(task, bytes_of_field(request->name), request->view, status);
}

bool views_list(struct task *task, struct status *status)
{
    const Admin__ListAuthorizedViewsRequest *request = task->request;
    struct bytes parent = bytes_of_field(request->parent);
    struct schema schema;
    struct page page;
    if (!schema_load(task, parent, &schema, status) ||
        !listing_take_page(listing_of_children(task, NAME_VIEW, parent), request->page_size,
                           request->page_token, &page, status)) {
        return false;
    }
    Admin__ListAuthorizedViewsResponse response = ADMIN__LIST_AUTHORIZED_VIEWS_RESPONSE__INIT;
    response.authorized_views = ARENA_ARRAY(task->arena, Admin__AuthorizedView *, page.count);
    response.n_authorized_views = page.count;
    response.next_page_token = page.next_token;
    for (size_t index = 0; index < page.count; index++) {
        response.authorized_views[index] =
            describe(task, page.names[index].whole, request->view, status);
        if (response.authorized_views[index] == NULL) {
            return false;
        }
    }
    task_respond(task, &response.base);
    return true;
}

bool views_update(struct task *task, struct status *status)
{
    const Admin__UpdateAuthorizedViewRequest *request = task->request;
    const Admin__AuthorizedView *wanted = request->authorized_view;
    if (wanted == NULL) {
        return task_refuse_missing("authorized_view", status);
    }
    struct bytes name = bytes_of_field(wanted->name);
    unsigned fields_set = (wanted->subset_view != NULL ? FIELD_SUBSET : 0) |
                          (wanted->deletion_protection ? FIELD_DELETION_PROTECTION : 0);
    unsigned fields;
    const Admin__AuthorizedView *before = load(task, name, status);
    if (before == NULL || !check_etag(before, wanted->etag, status) ||
        !update_mask_parse(request->update_mask, view_paths, &fields_set, &fields, status) ||
        !store(task, name, before, wanted, fields, status)) {
        return false;
    }
    task_wrap_in_operation(task, &admin__update_authorized_view_metadata__descriptor, name);
    return true;
}

static bool delete_if_current(struct task *task, struct bytes name, struct bytes etag,
                              struct status *status)
{
    const Admin__AuthorizedView *view = load(task, name, status);
    if (view == NULL || !check_etag(view, field_of_bytes(etag), status)) {
        return false;
    }
    if (view->deletion_protection) {
        return task_refuse_protected(name, status);
    }
    catalog_change_delete_resource(task->change, name);
    return true;
}

bool views_delete_all(struct task *task, struct bytes table, struct status *status)
{
    for (struct listing views = listing_of_children(task, NAME_VIEW, table);
         listing_next(&views);) {
        if (!delete_if_current(task, views.name.whole, BYTES_EMPTY, status)) {
            return false;
        }
    }
    return true;
}

bool views_delete(struct task *task, struct status *status)
{
    const Admin__DeleteAuthorizedViewRequest *request = task->request;
    return delete_if_current(task, bytes_of_field(request->name), bytes_of_field(request->etag),
                             status);
}
