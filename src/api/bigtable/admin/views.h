/* views.h: the methods for authorized views. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_VIEWS_H
#define ROWBOAT_API_BIGTABLE_ADMIN_VIEWS_H

#include "api/bigtable/admin/task.h"

task_function views_create;
task_function views_get;
task_function views_list;
task_function views_update;
task_function views_delete;

/* Responds with the whole view. */
bool views_report(struct task *task, struct bytes name, struct status *status);

/* Deletes the views of a table, unless one of them is protected. */
bool views_delete_all(struct task *task, struct bytes table, struct status *status);

#endif
