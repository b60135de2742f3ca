/* samples.c: a sample of a table's keys, from the indexes of blocks and from the buffers. */
#include "storage/keys.h"
#include "storage/store_internal.h"

#define SAMPLE_SIZE (256 * KIB)

static const char BLOCKS_IN_RANGE[] =
    "SELECT key, size FROM blocks WHERE key >= ?1 AND key < ?2 UNION ALL "
    "SELECT key, size FROM recent_blocks WHERE key >= ?1 AND key < ?2 ORDER BY key";

struct sampler {
    void (*visit)(void *context, struct bytes key, uint64_t size);
    void *context;
    struct buffered_row *active;
    struct buffered_row *frozen;
    struct buffer row; /* The last that was counted. */
    uint64_t size;     /* Since the last sample. */
    struct buffer decoded_key;
};

static void take_sample_if_due(struct sampler *sampler)
{
    if (sampler->size >= SAMPLE_SIZE) {
        struct bytes key = key_decode_row(buffer_bytes(&sampler->row), &sampler->decoded_key);
        sampler->visit(sampler->context, key, sampler->size);
        sampler->size = 0;
    }
}

static void count_row(struct sampler *sampler, struct bytes row, uint64_t size)
{
    if (!bytes_equal(row, buffer_bytes(&sampler->row))) {
        take_sample_if_due(sampler);
        buffer_assign(&sampler->row, row);
    }
    sampler->size += size;
}

static bool comes_first(const struct buffered_row *row, const struct buffered_row *other)
{
    return row != NULL &&
           (other == NULL || bytes_compare(buffered_row_key(row), buffered_row_key(other)) < 0);
}

static void count_buffered_before(struct sampler *sampler, struct bytes end)
{
    for (;;) {
        struct buffered_row **next =
            comes_first(sampler->active, sampler->frozen) ? &sampler->active : &sampler->frozen;
        if (*next == NULL || !key_is_before(buffered_row_key(*next), end)) {
            return;
        }
        count_row(sampler, buffered_row_key(*next), (uint64_t)(*next)->key_size + (*next)->size);
        *next = buffered_row_step(*next, false);
    }
}

void store_sample_keys(struct store *store, uint32_t table_id,
                       void (*visit)(void *context, struct bytes key, uint64_t size), void *context)
{
    struct buffer start_buffer = {0};
    struct buffer end_buffer = {0};
    struct bytes start = key_of_prefix(&start_buffer, table_id, BYTES_EMPTY);
    struct bytes end = key_of_range_end(&end_buffer, table_id, BYTES_EMPTY);
    struct sampler sampler = {
        .visit = visit,
        .context = context,
        .active = row_buffer_first_from(&store->active.rows, start),
        .frozen = row_buffer_first_from(&store->frozen.rows, start),
    };
    struct database *database = &store->snapshot;
    for (bool found = QUERY(database, BLOCKS_IN_RANGE, BLOB(start), BLOB(end)); found;
         found = database_next(database)) {
        struct bytes row = key_row_part(database_blob(database, 0));
        count_buffered_before(&sampler, row);
        count_row(&sampler, row, database_number(database, 1));
    }
    count_buffered_before(&sampler, end);
    take_sample_if_due(&sampler);
    buffer_free(&sampler.decoded_key);
    buffer_free(&sampler.row);
    buffer_free(&end_buffer);
    buffer_free(&start_buffer);
}
