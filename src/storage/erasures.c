#include "storage/erasures.h"

void erasures_free(struct erasures *erasures)
{
    free(erasures->sorted);
    arena_free(&erasures->arena);
    *erasures = (struct erasures){0};
}

/* How many of the first `limit` erasures have a prefix that is not above the key. */
static size_t count_through(const struct erasures *erasures, size_t limit, struct bytes key)
{
    size_t low = 0;
    while (low < limit) {
        size_t middle = low + (limit - low) / 2;
        if (bytes_compare(erasures->sorted[middle].prefix, key) <= 0) {
            low = middle + 1;
        } else {
            limit = middle;
        }
    }
    return low;
}

void erasures_add(struct erasures *erasures, const struct erasure *erasure)
{
    erasures->sorted =
        memory_grow(erasures->sorted, &erasures->capacity, erasures->count + 1, sizeof *erasure);
    size_t index = count_through(erasures, erasures->count, erasure->prefix);
    struct erasure *place = &erasures->sorted[index];
    memmove(place + 1, place, (erasures->count++ - index) * sizeof *place);
    *place = (struct erasure){
        .prefix = arena_copy(&erasures->arena, erasure->prefix),
        .family_key = arena_copy(&erasures->arena, erasure->family_key),
        .stamp = erasure->stamp,
        .resume = arena_copy(&erasures->arena, erasure->resume),
    };
}

static struct bytes shared_prefix(struct bytes left, struct bytes right)
{
    size_t size = 0;
    while (size < MIN(left.size, right.size) && left.data[size] == right.data[size]) {
        size++;
    }
    return bytes_of(left.data, size);
}

/* A prefix of the row that sorts before some erasure is also a prefix of that erasure's, so each
 * step can shorten the key that is looked for. */
uint64_t erasures_floor(const struct erasures *erasures, struct bytes row)
{
    uint64_t floor = 0;
    size_t count = count_through(erasures, erasures->count, row);
    while (count > 0) {
        const struct erasure *erasure = &erasures->sorted[count - 1];
        row = shared_prefix(row, erasure->prefix);
        if (row.size == erasure->prefix.size && erasure->family_key.size == 0) {
            floor = MAX(floor, erasure->stamp);
        }
        count = count_through(erasures, count - 1, row);
    }
    return floor;
}

void erasures_load(struct erasures *erasures, struct database *database)
{
    erasures_free(erasures);
    for (bool found = database_query(
             database, "SELECT prefix, family, stamp, resume FROM erasures ORDER BY prefix", NULL);
         found; found = database_next(database)) {
        struct erasure erasure = {
            .prefix = database_blob(database, 0),
            .family_key = database_blob(database, 1),
            .stamp = database_number(database, 2),
            .resume = database_blob(database, 3),
        };
        erasures_add(erasures, &erasure);
    }
}

void erasures_store(const struct erasures *erasures, struct database *database)
{
    for (size_t index = 0; index < erasures->count; index++) {
        const struct erasure *erasure = &erasures->sorted[index];
        /* Compared here, since SQLite's integers are signed. */
        if (!QUERY(database, "SELECT stamp FROM erasures WHERE prefix = ? AND family = ?",
                   BLOB(erasure->prefix), BLOB(erasure->family_key)) ||
            database_number(database, 0) < erasure->stamp) {
            erasure_store_progress(erasure, database);
        }
    }
}

void erasure_store_progress(const struct erasure *erasure, struct database *database)
{
    QUERY(database, "REPLACE INTO erasures VALUES (?, ?, ?, ?)", BLOB(erasure->prefix),
          BLOB(erasure->family_key), NUMBER(erasure->stamp), BLOB(erasure->resume));
}

void erasure_forget(const struct erasure *erasure, struct database *database)
{
    QUERY(database, "DELETE FROM erasures WHERE prefix = ? AND family = ?", BLOB(erasure->prefix),
          BLOB(erasure->family_key));
}

struct item_source *erasure_source_begin(struct erasure_source *source, uint64_t floor)
{
    source->fragment.size = 0;
    struct fragment_writer writer = fragment_writer_of(&source->fragment);
    fragment_put(&writer, &(struct item){
                              .kind = ITEM_ROW_TOMBSTONE, .timestamp = INT64_MAX, .stamp = floor});
    fragment_reader_init(&source->reader, buffer_bytes(&source->fragment));
    return &source->reader.source;
}

void erasure_source_free(struct erasure_source *source)
{
    buffer_free(&source->fragment);
}
