/* catalog.h: the tables and other named resources of a deployment, and changes to them.
 *
 * Every cluster applies the same changes in the same order, so a version names one state. Pointers
 * into the catalog last until it next changes: do not keep them across turns of the loop. */
#ifndef ROWBOAT_MODEL_CATALOG_H
#define ROWBOAT_MODEL_CATALOG_H

#include "model/table.h"

struct catalog;

/* Something that only the API understands, such as an app profile or an authorized view. */
struct resource {
    struct bytes name; /* NUL-terminated. */
    struct bytes contents;
};

struct catalog *catalog_create(void);
void catalog_destroy(struct catalog *catalog);

uint64_t catalog_version(const struct catalog *catalog);

/* Tables and resources together. */
size_t catalog_entry_count(const struct catalog *catalog);

/* All of these return NULL if there is none. */
const struct table *catalog_find_table(const struct catalog *catalog, struct bytes name);
const struct table *catalog_find_table_by_id(const struct catalog *catalog, uint32_t id);
const struct resource *catalog_find_resource(const struct catalog *catalog, struct bytes name);

/* The first in name order that starts with `prefix` and follows `after`, which may be empty. */
const struct table *catalog_next_table(const struct catalog *catalog, struct bytes prefix,
                                       struct bytes after);
const struct resource *catalog_next_resource(const struct catalog *catalog, struct bytes prefix,
                                             struct bytes after);

/* Edits that take effect together, and only on the version from which they were planned. */
struct catalog_change {
    uint64_t base_version;
    uint32_t next_id;
    struct buffer edits;
};

void catalog_change_begin(struct catalog_change *change, const struct catalog *catalog);
void catalog_change_free(struct catalog_change *change);

/* An id for a new table or family. */
uint32_t catalog_change_new_id(struct catalog_change *change);

/* These copy their arguments. Rows of a table or family whose id disappears are erased. */
void catalog_change_put_table(struct catalog_change *change, const struct table *table);
void catalog_change_delete_table(struct catalog_change *change, struct bytes name);
void catalog_change_put_resource(struct catalog_change *change, struct bytes name,
                                 struct bytes contents);
void catalog_change_delete_resource(struct catalog_change *change, struct bytes name);

/* Gives `to_id` the tables that `from_id` owns or, if that is 0, all that have an owner. */
void catalog_change_move_tables(struct catalog_change *change, const struct catalog *catalog,
                                uint32_t from_id, uint32_t to_id);

void catalog_change_encode(const struct catalog_change *change, struct buffer *output);

/* What applying a change means for storage. */
struct catalog_observer {
    /* Keep `value` under `key` for catalog_restore(), or with NULL forget the key. */
    void (*save)(void *context, struct bytes key, const struct bytes *value);
    /* `family_key` is empty when the whole table is gone. */
    void (*dropped)(void *context, uint32_t table_id, struct bytes family_key);
    void *context;
};

/* Returns false, having changed nothing, if the change is bad or planned from another version. */
bool catalog_apply(struct catalog *catalog, struct bytes encoded_change,
                   const struct catalog_observer *observer);

/* Takes back one saved pair, in any order. Returns false if it is damaged. */
bool catalog_restore(struct catalog *catalog, struct bytes key, struct bytes value);

/* What is saved under the key, for people: a table's or a resource's name, or "version". */
struct bytes catalog_key_name(struct bytes key);

#endif
