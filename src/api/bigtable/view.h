/* view.h: an authorized view, as the data service needs it. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_VIEW_H
#define ROWBOAT_API_BIGTABLE_VIEW_H

#include "api/bigtable/names.h"
#include "model/catalog.h"
#include "table_admin.pb-c.h"

/* In every list here, the empty prefix matches everything and an empty list matches nothing. */
struct view_family {
    struct bytes name; /* The table need not have this family. */
    const struct bytes *qualifiers;
    size_t qualifier_count;
    const struct bytes *qualifier_prefixes;
    size_t qualifier_prefix_count;
};

/* The families are in order of name. Prefixes may repeat or overlap. */
struct view {
    struct bytes name;
    const struct bytes *row_prefixes;
    size_t row_prefix_count;
    const struct view_family *families;
    size_t family_count;
};

/* `name` was parsed as a NAME_VIEW. The view borrows from it and otherwise lives in `arena`, so it
 * outlasts changes to the catalog. Fails with NOT_FOUND if there is none. */
bool view_find(const struct catalog *catalog, const struct name *name, struct arena *arena,
               struct view *view, struct status *status);

/* Fills in everything but the name. Borrows from `subset`, which may be NULL. */
void view_from_subset(const Admin__AuthorizedView__SubsetView *subset, struct arena *arena,
                      struct view *view);

#endif
