/* target.h: the table that a data call is for, and how the call may reach it. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_TARGET_H
#define ROWBOAT_API_BIGTABLE_DATA_TARGET_H

#include "api/bigtable/app_profile.h"
#include "api/bigtable/call.h"
#include "api/bigtable/data/view_access.h"

/* The fields that every data request has. */
struct target_names {
    struct bytes table;
    struct bytes view;
    struct bytes app_profile_id;
};

#define TARGET_NAMES(request)                                               \
    ((struct target_names){bytes_of_field((request)->table_name),           \
                           bytes_of_field((request)->authorized_view_name), \
                           bytes_of_field((request)->app_profile_id)})

struct target {
    const struct table *table;      /* For this turn of the loop only. */
    const struct view_access *view; /* NULL unless the call goes through a view. */
    struct route route;
};

/* `row_key` is for row affinity, and empty unless the request is for one key. */
bool target_resolve(const struct call *call, struct target_names names, enum access_kind access,
                    struct bytes row_key, struct target *target, struct status *status);

/* For a later turn, or another node. Fails with NOT_FOUND if the table has been deleted. */
bool target_find_again(const struct node *node, uint32_t table_id, const struct table **table_out,
                       struct status *status);

/* Compiles the caller's filter behind the view's. `*filter`, which may be NULL, becomes the whole
 * filter. If that is NULL, so is the program; otherwise the caller frees it. */
bool target_compile_filter(const struct target *target, const struct filter **filter,
                           struct arena *arena, struct filter_program **program_out,
                           struct status *status);

#endif
