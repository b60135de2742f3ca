/* row_key_schema.h: Bigtable's rules for a row key schema. Rowboat keeps one but never uses it. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_ROW_KEY_SCHEMA_H
#define ROWBOAT_API_BIGTABLE_ADMIN_ROW_KEY_SCHEMA_H

#include "api/bigtable/message.h"
#include "model/table.h"
#include "table_admin.pb-c.h"

/* Fails with INVALID_ARGUMENT. `schema` may be NULL. The table's families must be sorted. */
bool row_key_schema_check(const Admin__Type__Struct *schema, const struct table *table,
                          struct status *status);

/* A schema may be added, and with `ignore_warnings` removed. Either may be NULL. */
bool row_key_schema_check_update(const Admin__Type__Struct *before,
                                 const Admin__Type__Struct *after, bool ignore_warnings,
                                 struct status *status);

#endif
