/* tables.h: the methods for tables and their families. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_TABLES_H
#define ROWBOAT_API_BIGTABLE_ADMIN_TABLES_H

#include "api/bigtable/admin/task.h"

task_function tables_create;
task_function tables_get;
task_function tables_list;
task_function tables_update;
task_function tables_modify_families;
task_function tables_delete;

/* Responds with the table's schema. */
bool tables_report(struct task *task, struct bytes name, struct status *status);

/* Deletes the table and its views, unless one of them is protected. */
bool tables_delete_one(struct task *task, struct bytes name, struct status *status);

#endif
