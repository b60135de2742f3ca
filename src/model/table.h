/* table.h: a table's schema. */
#ifndef ROWBOAT_MODEL_TABLE_H
#define ROWBOAT_MODEL_TABLE_H

#include "base/status.h"
#include "model/aggregate.h"
#include "model/gc_rule.h"

struct family {
    struct bytes name; /* Not empty, without NULs; NUL-terminated once in the catalog. */
    uint32_t id;       /* Never reused, so a family that is created again starts empty. */
    enum aggregator aggregator;
    struct gc_rule gc_rule;
    struct bytes attributes; /* Whatever else the API keeps about the family. */
    struct bytes key;        /* Derived when decoding: the name, a NUL and the id. */
};

struct table {
    struct bytes name; /* The full resource name; NUL-terminated once in the catalog. */
    uint32_t id;       /* Never reused. */
    int64_t create_time;
    int64_t granularity_micros;    /* Server-side timestamps are multiples of this. */
    uint32_t owner_cluster_id;     /* The one cluster that takes its typed writes, or 0. */
    const struct family *families; /* Sorted by name when decoding. */
    size_t family_count;
    struct bytes attributes;   /* Whatever else the API keeps about the table. */
    struct bytes typed_schema; /* The API's, for a typed table (see typed_write.h); else empty. */
};

/* For what only an untyped table allows. Fails with FAILED_PRECONDITION. */
bool table_check_untyped(const struct table *table, struct status *status);

/* These search a decoded table, and return NULL if there is no such family. */
const struct family *table_find_family(const struct table *table, struct bytes name);
const struct family *table_find_family_by_key(const struct table *table, struct bytes key);

/* Encodes everything but the name. */
void table_encode(const struct table *table, struct buffer *output);

/* Fills in everything but the name, with copies in `arena`. Returns false if the input is bad. */
bool table_decode(struct bytes encoded, struct arena *arena, struct table *table);

#endif
