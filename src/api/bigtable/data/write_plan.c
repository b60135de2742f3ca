/* write_plan.c: the steps that all writes share. */
#include "api/bigtable/data/write_plan.h"

#include "api/bigtable/data/row_set.h"

bool write_plan_begin(struct write_plan *plan, const struct call *call, enum command_kind kind,
                      struct target_names names, struct bytes row_key, struct status *status)
{
    enum access_kind access = kind == COMMAND_MUTATE_ROWS ? ACCESS_WRITE : ACCESS_TRANSACTION;
    if (!target_resolve(call, names, access, row_key, &plan->target, status)) {
        return false;
    }
    const struct table *table = plan->target.table;
    plan->converter = (struct mutation_converter){.table = table, .arena = call->arena};
    plan->command = (struct command){.kind = kind, .table_id = table->id};
    return true;
}

bool write_plan_set_row(struct write_plan *plan, struct bytes key, struct status *status)
{
    plan->row = (struct row_write){.key = key};
    plan->command.rows = &plan->row;
    plan->command.row_count = 1;
    return row_key_check(key, status);
}

bool write_plan_check_view(const struct write_plan *plan, struct bytes key,
                           struct mutation_list list, struct status *status)
{
    const struct view_access *view = plan->target.view;
    return view == NULL || view_access_check_write(view, key, list, status);
}

void write_plan_submit(const struct write_plan *plan, struct call *call, call_success *applied)
{
    if (plan->converter.saw_unknown_family && !call->refreshed) {
        call_await_refresh(call);
        return;
    }
    node_write(call->node, &plan->target.route, &plan->command, call_await(call, applied));
}
