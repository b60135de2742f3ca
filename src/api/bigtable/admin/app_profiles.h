/* app_profiles.h: the methods for app profiles. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_APP_PROFILES_H
#define ROWBOAT_API_BIGTABLE_ADMIN_APP_PROFILES_H

#include "api/bigtable/admin/task.h"

task_function app_profiles_create;
task_function app_profiles_get;
task_function app_profiles_list;
task_function app_profiles_update;
task_function app_profiles_delete;

bool app_profiles_report(struct task *task, struct bytes name, struct status *status);

#endif
