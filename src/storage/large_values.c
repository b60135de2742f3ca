#include "storage/large_values.h"

/* SQLite copies a whole record to write or read it. */
#define CHUNK_SIZE MIB

static uint64_t end_id(const struct item *item)
{
    return item->value_id + howmany(item->value.size, CHUNK_SIZE);
}

uint64_t large_value_store(struct database *database, struct bytes value)
{
    uint64_t first_id = 0;
    while (value.size > 0) {
        struct bytes chunk = bytes_of(value.data, MIN(value.size, CHUNK_SIZE));
        QUERY(database, "INSERT INTO chunks (checksum, data) VALUES (?, ?)",
              NUMBER(database_checksum(chunk)), BLOB(chunk));
        first_id = first_id != 0 ? first_id : database_inserted_id(database);
        value = bytes_skip(value, chunk.size);
    }
    return first_id;
}

void large_value_load(struct database *database, const struct item *item, struct buffer *value)
{
    buffer_clear(value);
    buffer_reserve(value, item->value.size);
    for (bool found = QUERY(
             database, "SELECT data, checksum FROM chunks WHERE id >= ? AND id < ? ORDER BY id",
             NUMBER(item->value_id), NUMBER(end_id(item)));
         found; found = database_next(database)) {
        buffer_append(value, database_checked_blob(database, 0));
    }
    if (value->size != item->value.size) {
        database_report_damage(database, "part of a large value is missing");
    }
}

void large_value_delete(struct database *database, const struct item *item)
{
    QUERY(database, "DELETE FROM chunks WHERE id >= ? AND id < ?", NUMBER(item->value_id),
          NUMBER(end_id(item)));
}
