/* family.h: a column family's rule and type, from their messages. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_FAMILY_H
#define ROWBOAT_API_BIGTABLE_ADMIN_FAMILY_H

#include "api/bigtable/admin/task.h"
#include "table_admin.pb-c.h"

/* Fills in everything but the id, in the task's arena. `message` may be NULL. */
bool family_create(const struct task *task, struct bytes name, const Admin__ColumnFamily *message,
                   struct family *family, struct status *status);

bool family_update(const struct task *task,
                   const Admin__ModifyColumnFamiliesRequest__Modification *modification,
                   bool ignore_warnings, struct family *family, struct status *status);

#endif
