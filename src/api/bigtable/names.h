/* names.h: Bigtable's resource names, checked and split without copying. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_NAMES_H
#define ROWBOAT_API_BIGTABLE_NAMES_H

#include "base/arena.h"
#include "base/status.h"

#define MAX_ROW_KEY_SIZE (4 * KIB)

enum {
    NAME_MAX_FREE_ID_SIZE = 128,  /* Projects, instances and clusters: any visible ASCII but '/'. */
    NAME_MAX_STRICT_ID_SIZE = 50, /* The other kinds, which follow Bigtable's pattern. */
    NAME_MAX_FAMILY_SIZE = 64,
};

enum name_kind {
    NAME_PROJECT,     /* projects/P */
    NAME_INSTANCE,    /* projects/P/instances/I */
    NAME_CLUSTER,     /* projects/P/instances/I/clusters/C */
    NAME_APP_PROFILE, /* projects/P/instances/I/appProfiles/A */
    NAME_TABLE,       /* projects/P/instances/I/tables/T */
    NAME_VIEW,        /* projects/P/instances/I/tables/T/authorizedViews/V */
};

/* Every part borrows from the text that was parsed. */
struct name {
    struct bytes whole;
    struct bytes project;  /* projects/P */
    struct bytes instance; /* The instance's full name; empty for a project. */
    struct bytes table;    /* The table's full name, for a table or a view. */
    struct bytes id;       /* The last segment. */
};

/* Fails with INVALID_ARGUMENT unless `text` is a name of that kind. */
bool name_parse(enum name_kind kind, struct bytes text, struct name *name, struct status *status);

/* The name of that kind with `id` under `parent`, in `arena`. Checks both, as name_parse() does. */
bool name_join(enum name_kind kind, struct bytes parent, struct bytes id, struct arena *arena,
               struct name *name, struct status *status);

/* The same with no checks. With an empty `id` it is the prefix that all such names share. */
struct bytes name_of_child(enum name_kind kind, struct bytes parent, struct bytes id,
                           struct arena *arena);

/* The middle of operations/RESOURCE/TYPE, or empty if the name has another form. */
struct bytes name_resource_of_operation(struct bytes name);

/* Fails with INVALID_ARGUMENT unless `family` may name a column family. */
bool name_check_family(struct bytes family, struct status *status);

/* Fills in NOT_FOUND for the name, and returns false. */
bool name_not_found(enum name_kind kind, struct bytes name, struct status *status);

/* Fills in ALREADY_EXISTS for the name, and returns false. */
bool name_already_exists(enum name_kind kind, struct bytes name, struct status *status);

#endif
