/* schema.h: a table while it is reported or edited. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_SCHEMA_H
#define ROWBOAT_API_BIGTABLE_ADMIN_SCHEMA_H

#include "api/bigtable/admin/task.h"
#include "table_admin.pb-c.h"

struct schema {
    struct table table;
    struct family *families; /* The table's, in name order. */
    /* As stored.h describes. Its `table`, never NULL, holds the settings. */
    Admin__CreateTableRequest *attributes;
};

/* Starts a table without families. It lives in the task's arena. */
void schema_create(struct task *task, struct bytes name, struct schema *schema);

/* Copies a table, by its full name. Fails with INVALID_ARGUMENT or NOT_FOUND. */
bool schema_load(const struct task *task, struct bytes name, struct schema *schema,
                 struct status *status);

/* Call once, before adding up to `count` families. */
bool schema_reserve_families(const struct task *task, struct schema *schema, size_t count,
                             struct status *status);

bool schema_add_family(struct task *task, struct schema *schema, struct bytes name,
                       const Admin__ColumnFamily *message, struct status *status);

/* Returns NULL, with NOT_FOUND, if there is none. */
struct family *schema_find_family(struct schema *schema, struct bytes name, struct status *status);

bool schema_drop_family(struct schema *schema, struct bytes name, struct status *status);

/* Fails with FAILED_PRECONDITION if the table has deletion protection or is another API's. */
bool schema_check_unprotected(const struct schema *schema, struct status *status);

/* Checks the whole, and adds it to the task's change. */
bool schema_store(struct task *task, struct schema *schema, struct status *status);

/* The parts of the table that the view shows, in the task's arena. Returns NULL on failure. */
Admin__Table *schema_describe(const struct task *task, const struct schema *schema,
                              Admin__Table__View view, struct status *status);

#endif
