/* typed_table.h: Tablestore's tables in the catalog. No I/O.
 *
 * Table T of instance I is projects/tablestore/instances/I/tables/T. Its typed schema is its
 * DescribeTableResponse, stored as bigtable/stored.h describes. */
#ifndef ROWBOAT_API_TABLESTORE_TYPED_TABLE_H
#define ROWBOAT_API_TABLESTORE_TYPED_TABLE_H

#include "api/tablestore/errors.h"
#include "model/catalog.h"
#include "node/request.h"

enum {
    MAX_KEY_COLUMNS = 4,
    TIME_TO_LIVE_FOREVER = -1,
};

struct typed_table {
    const struct table *table; /* Lasts for this turn of the loop; the rest lives in an arena. */
    Ots__DescribeTableResponse *description;
    Ots__PrimaryKeySchema *const *key_columns;
    size_t key_count;
};

/* The full name of an instance, in `arena`. Fails with UNAUTHENTICATED if `id` cannot be one. */
bool typed_table_name_instance(const char *id, struct arena *arena, struct bytes *instance,
                               struct status *status);

/* Fails with INVALID_ARGUMENT for a bad name, and NOT_FOUND if there is no such typed table. */
bool typed_table_find(const struct catalog *catalog, struct bytes instance,
                      ProtobufCBinaryData name, struct arena *arena, struct typed_table *schema,
                      struct status *status);

/* For a table that has a typed schema. */
bool typed_table_open(const struct table *table, struct arena *arena, struct typed_table *schema,
                      struct status *status);

/* To the cluster that owns the table. */
struct route typed_table_route(const struct typed_table *schema);

bool typed_table_is_key_column(const struct typed_table *schema, struct bytes name);

/* Adds the table to a change. Its name, ids, creation time and owner come from `table`, and the
 * rest from the description. */
void typed_table_put(struct catalog_change *change, struct table table, uint32_t family_id,
                     const Ots__DescribeTableResponse *description, struct arena *arena);

#endif
