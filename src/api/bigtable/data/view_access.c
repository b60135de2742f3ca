/* view_access.c: a view as one set of row keys, and one set of qualifiers for each family. */
#include "api/bigtable/data/view_access.h"

#include "api/bigtable/data/row_filter.h"
#include "model/column_set.h"

struct visible_family {
    struct bytes name;
    struct key_set qualifiers;
};

struct view_access {
    struct bytes name;
    struct key_set rows;
    struct visible_family *families; /* By name. */
    size_t family_count;
};

static struct key_set set_of(const struct bytes *keys, size_t key_count,
                             const struct bytes *prefixes, size_t prefix_count, struct arena *arena)
{
    struct key_range *ranges = ARENA_ARRAY(arena, struct key_range, key_count + prefix_count);
    for (size_t index = 0; index < key_count; index++) {
        ranges[index] = key_range_of_key(keys[index], arena);
    }
    for (size_t index = 0; index < prefix_count; index++) {
        ranges[key_count + index] = key_range_of_prefix(prefixes[index], arena);
    }
    return key_set_of_ranges(ranges, key_count + prefix_count);
}

bool view_access_find(const struct catalog *catalog, const struct name *name, struct arena *arena,
                      const struct view_access **access_out, struct status *status)
{
    struct view view;
    if (!view_find(catalog, name, arena, &view, status)) {
        return false;
    }
    struct view_access *access = ARENA_NEW(arena, struct view_access);
    access->name = view.name;
    access->rows = set_of(NULL, 0, view.row_prefixes, view.row_prefix_count, arena);
    access->families = ARENA_ARRAY(arena, struct visible_family, view.family_count);
    access->family_count = view.family_count;
    for (size_t index = 0; index < view.family_count; index++) {
        const struct view_family *family = &view.families[index];
        access->families[index].name = family->name;
        access->families[index].qualifiers =
            set_of(family->qualifiers, family->qualifier_count, family->qualifier_prefixes,
                   family->qualifier_prefix_count, arena);
    }
    *access_out = access;
    return true;
}

struct key_set view_access_rows(const struct view_access *access)
{
    return access->rows;
}

static struct filter filter_of_columns(const struct view_access *access, struct arena *arena)
{
    struct buffer encoded = {0};
    for (size_t index = 0; index < access->family_count; index++) {
        const struct visible_family *family = &access->families[index];
        for (size_t place = 0; place < family->qualifiers.count; place++) {
            struct key_range range = family->qualifiers.ranges[place];
            column_set_append(&encoded,
                              (struct column_range){family->name, range.start, range.end});
        }
    }
    return (struct filter){.kind = FILTER_COLUMN_SET, .text = arena_keep(arena, &encoded)};
}

const struct filter *view_access_wrap_filter(const struct view_access *access,
                                             const struct filter *filter, struct arena *arena)
{
    struct filter *steps = ARENA_ARRAY(arena, struct filter, 2);
    steps[0] = filter_of_columns(access, arena);
    if (filter == NULL) {
        return &steps[0];
    }
    steps[1] = *filter;
    struct filter *chain = ARENA_NEW(arena, struct filter);
    *chain = (struct filter){.kind = FILTER_CHAIN, .children = steps, .child_count = 2};
    return chain;
}

static int compare_name_with_family(const void *name, const void *family)
{
    return bytes_compare(*(const struct bytes *)name,
                         ((const struct visible_family *)family)->name);
}

static struct key_set visible_qualifiers(const struct view_access *access, struct bytes name)
{
    const struct visible_family *family = bsearch(&name, access->families, access->family_count,
                                                  sizeof *family, compare_name_with_family);
    return family != NULL ? family->qualifiers : (struct key_set){0};
}

static bool allows_mutation(const struct view_access *access, const struct mutation *mutation)
{
    if (mutation->kind == MUTATION_DELETE_ROW) {
        return false;
    }
    struct key_set visible = visible_qualifiers(access, mutation->family);
    if (mutation->kind == MUTATION_DELETE_FAMILY) {
        return visible.count == 1 && visible.ranges[0].start.size == 0 &&
               visible.ranges[0].end.size == 0;
    }
    return key_set_contains(visible, mutation->qualifier);
}

bool view_access_check_write(const struct view_access *access, struct bytes row_key,
                             struct mutation_list list, struct status *status)
{
    bool allowed = key_set_contains(access->rows, row_key);
    for (size_t index = 0; allowed && index < list.count; index++) {
        allowed = allows_mutation(access, &list.mutations[index]);
    }
    if (!allowed) {
        /* A name that parsed is visible ASCII. */
        return FAIL(status, STATUS_PERMISSION_DENIED,
                    "Cannot mutate from %.*s because the mutation contains cells outside the "
                    "Authorized View.",
                    (int)access->name.size, (const char *)access->name.data);
    }
    return true;
}

/* With a NULL `family`, in any family. */
static bool shows_qualifier(const struct view_access *access, const struct bytes *family,
                            struct bytes qualifier)
{
    if (family != NULL) {
        return key_set_contains(visible_qualifiers(access, *family), qualifier);
    }
    for (size_t index = 0; index < access->family_count; index++) {
        if (key_set_contains(access->families[index].qualifiers, qualifier)) {
            return true;
        }
    }
    return false;
}

/* `family` is the one to which an enclosing chain confines the filter, or NULL. */
static bool stays_inside(const struct view_access *access, const struct filter *filter,
                         const struct bytes *family, struct arena *arena)
{
    struct bytes named;
    if (row_filter_names_family(filter, arena, &named)) {
        if (visible_qualifiers(access, named).count == 0) {
            return false;
        }
        family = &named;
    }
    struct bytes qualifier;
    if (row_filter_names_qualifier(filter, arena, &qualifier)) {
        return shows_qualifier(access, family, qualifier);
    }
    for (size_t index = 0; filter->kind == FILTER_CHAIN && index < filter->child_count; index++) {
        if (row_filter_names_family(&filter->children[index], arena, &named)) {
            family = &named;
        }
    }
    for (size_t index = 0; index < filter->child_count; index++) {
        if (!stays_inside(access, &filter->children[index], family, arena)) {
            return false;
        }
    }
    return true;
}

bool view_access_check_predicate(const struct view_access *access, const struct filter *predicate,
                                 struct arena *arena, struct status *status)
{
    if (!stays_inside(access, predicate, NULL, arena)) {
        return FAIL(status, STATUS_PERMISSION_DENIED,
                    "Cannot check from %.*s because the predicate refers to cells outside the "
                    "Authorized View.",
                    (int)access->name.size, (const char *)access->name.data);
    }
    return true;
}
