/* clusters.h: the deployment's clusters, as those of any instance. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_CLUSTERS_H
#define ROWBOAT_API_BIGTABLE_ADMIN_CLUSTERS_H

#include "api/bigtable/admin/task.h"

task_function clusters_get;
task_function clusters_list;

#endif
