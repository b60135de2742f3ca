/* view_access.h: what an authorized view lets a caller read and write. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_VIEW_ACCESS_H
#define ROWBOAT_API_BIGTABLE_DATA_VIEW_ACCESS_H

#include "api/bigtable/data/key_set.h"
#include "api/bigtable/view.h"
#include "model/command.h"

struct view_access;

/* Fails as view_find() does. The result lives in `arena` and outlasts changes to the catalog. */
bool view_access_find(const struct catalog *catalog, const struct name *name, struct arena *arena,
                      const struct view_access **access_out, struct status *status);

/* The keys of the visible rows. */
struct key_set view_access_rows(const struct view_access *access);

/* A filter, in `arena`, that shows `filter` only the visible columns. `filter` may be NULL. */
const struct filter *view_access_wrap_filter(const struct view_access *access,
                                             const struct filter *filter, struct arena *arena);

/* Fails with PERMISSION_DENIED if the row, or any mutation, reaches outside the view. */
bool view_access_check_write(const struct view_access *access, struct bytes row_key,
                             struct mutation_list list, struct status *status);

/* Fails with PERMISSION_DENIED if the predicate spells out a family or column outside the view. */
bool view_access_check_predicate(const struct view_access *access, const struct filter *predicate,
                                 struct arena *arena, struct status *status);

#endif
