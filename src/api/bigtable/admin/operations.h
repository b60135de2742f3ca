/* operations.h: long-running operations, all of which are done when they are returned. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_OPERATIONS_H
#define ROWBOAT_API_BIGTABLE_ADMIN_OPERATIONS_H

#include "api/bigtable/admin/task.h"

task_function operations_get;

#endif
