/* view.c: a view is stored as it was given, and its families are sorted when it is used. */
#include "api/bigtable/view.h"

#include "api/bigtable/stored.h"

static int compare_families(const void *left, const void *right)
{
    return bytes_compare(((const struct view_family *)left)->name,
                         ((const struct view_family *)right)->name);
}

static const struct bytes *keys_of(const ProtobufCBinaryData *fields, size_t count,
                                   struct arena *arena)
{
    struct bytes *keys = ARENA_ARRAY(arena, struct bytes, count);
    for (size_t index = 0; index < count; index++) {
        keys[index] = bytes_of_field(fields[index]);
    }
    return keys;
}

static struct view_family
family_from_entry(const Admin__AuthorizedView__SubsetView__FamilySubsetsEntry *entry,
                  struct arena *arena)
{
    struct view_family family = {.name = bytes_of_field(entry->key)};
    const Admin__AuthorizedView__FamilySubsets *subsets = entry->value;
    if (subsets != NULL) {
        family.qualifiers = keys_of(subsets->qualifiers, subsets->n_qualifiers, arena);
        family.qualifier_count = subsets->n_qualifiers;
        family.qualifier_prefixes =
            keys_of(subsets->qualifier_prefixes, subsets->n_qualifier_prefixes, arena);
        family.qualifier_prefix_count = subsets->n_qualifier_prefixes;
    }
    return family;
}

void view_from_subset(const Admin__AuthorizedView__SubsetView *subset, struct arena *arena,
                      struct view *view)
{
    static const Admin__AuthorizedView__SubsetView nothing =
        ADMIN__AUTHORIZED_VIEW__SUBSET_VIEW__INIT;
    if (subset == NULL) {
        subset = &nothing;
    }
    struct view_family *families = ARENA_ARRAY(arena, struct view_family, subset->n_family_subsets);
    for (size_t index = 0; index < subset->n_family_subsets; index++) {
        families[index] = family_from_entry(subset->family_subsets[index], arena);
    }
    qsort(families, subset->n_family_subsets, sizeof *families, compare_families);
    view->families = families;
    view->family_count = subset->n_family_subsets;
    view->row_prefixes = keys_of(subset->row_prefixes, subset->n_row_prefixes, arena);
    view->row_prefix_count = subset->n_row_prefixes;
}

bool view_find(const struct catalog *catalog, const struct name *name, struct arena *arena,
               struct view *view, struct status *status)
{
    const Admin__AuthorizedView *stored =
        stored_find(catalog, NAME_VIEW, name->whole, arena, status);
    if (stored == NULL) {
        return false;
    }
    view->name = name->whole;
    view_from_subset(stored->subset_view, arena, view);
    return true;
}
