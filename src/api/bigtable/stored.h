/* stored.h: what the Bigtable API keeps in the catalog. No I/O.
 *
 * Each item is one byte, the format's version, and then a serialised admin message:
 *
 *     a table's attributes    CreateTableRequest, with the initial splits in ascending order and
 *                             a Table with only the fields that UpdateTable can change
 *     a family's attributes   ColumnFamily
 *     an app profile          AppProfile, as a resource under its own name
 *     an authorized view      AuthorizedView, likewise
 *     an instance             Instance, as a resource under "instance:" and its name, so that a
 *                             project's instances lie together
 *
 * A table made through another API has no attributes, which reads as a message with no fields set.
 * Names and etags are left out of the messages. A view's etag is a hash of the stored bytes. */
#ifndef ROWBOAT_API_BIGTABLE_STORED_H
#define ROWBOAT_API_BIGTABLE_STORED_H

#include "api/bigtable/message.h"
#include "api/bigtable/names.h"
#include "model/catalog.h"

/* The result lives in `arena`. */
struct bytes stored_pack(const ProtobufCMessage *message, struct arena *arena);

/* Returns a message that lives in `arena`, or NULL with INTERNAL if the version is unknown. */
void *stored_unpack(const ProtobufCMessageDescriptor *type, struct bytes stored,
                    struct arena *arena, struct status *status);

/* The resource with this name, unpacked. Returns NULL, with NOT_FOUND if there is none. */
void *stored_find(const struct catalog *catalog, enum name_kind kind, struct bytes name,
                  struct arena *arena, struct status *status);

bool stored_exists(const struct catalog *catalog, enum name_kind kind, struct bytes name,
                   struct arena *arena);

/* The catalog's name for a resource, or the catalog's prefix for a prefix of names. */
struct bytes stored_key(enum name_kind kind, struct bytes name, struct arena *arena);

/* The keys that the table was split at when created: ascending, distinct, not empty, in `arena`. */
bool stored_initial_splits(const struct table *table, struct arena *arena,
                           const struct bytes **splits_out, size_t *count_out,
                           struct status *status);

#endif
