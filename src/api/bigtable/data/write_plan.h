/* write_plan.h: a command, from its request to the node. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_WRITE_PLAN_H
#define ROWBOAT_API_BIGTABLE_DATA_WRITE_PLAN_H

#include "api/bigtable/data/mutations.h"
#include "api/bigtable/data/target.h"

struct write_plan {
    struct target target;
    struct mutation_converter converter;
    struct command command;
    struct row_write row; /* For a command of one row. */
};

/* Resolves the target and starts a command without rows. `row_key` is as for target_resolve(). */
bool write_plan_begin(struct write_plan *plan, const struct call *call, enum command_kind kind,
                      struct target_names names, struct bytes row_key, struct status *status);

/* Checks the key, and makes `row` the command's one row. */
bool write_plan_set_row(struct write_plan *plan, struct bytes key, struct status *status);

/* Fails with PERMISSION_DENIED if the write reaches outside the target's view. */
bool write_plan_check_view(const struct write_plan *plan, struct bytes key,
                           struct mutation_list list, struct status *status);

/* Waits for the command's result. If it names a family that this node has not heard of, the handler
 * first runs again on a fresh catalog. */
void write_plan_submit(const struct write_plan *plan, struct call *call, call_success *applied);

#endif
