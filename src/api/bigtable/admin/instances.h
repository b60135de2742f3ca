/* instances.h: the methods for instances. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_INSTANCES_H
#define ROWBOAT_API_BIGTABLE_ADMIN_INSTANCES_H

#include "api/bigtable/admin/task.h"

task_function instances_create;
task_function instances_get;
task_function instances_list;
task_function instances_update;
task_function instances_update_partly;
task_function instances_delete;

bool instances_report(struct task *task, struct bytes name, struct status *status);

/* An instance need not be created. This stores it and its default profile if they are missing. */
bool instances_ensure(struct task *task, struct bytes name, struct status *status);

/* Whether the instance's id is "-", which in a list stands for all those of the project. */
bool instances_is_wildcard(const struct name *instance);

#endif
