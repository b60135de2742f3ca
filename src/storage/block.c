#include "storage/block.h"

#include "base/assert.h"
#include "base/reader.h"

enum {
    OFFSET_SIZE = 4,
    COUNT_SIZE = 4,
    CHECKSUM_SIZE = 8,
};

uint64_t block_find(struct database *database, enum level level, enum block_search search,
                    struct bytes key)
{
    const char *searches[] = {
        [BLOCK_AT_OR_BEFORE] =
            LEVEL_TEXT(level, "SELECT id, key FROM ", " WHERE key <= ? ORDER BY key DESC"),
        [BLOCK_BEFORE] =
            LEVEL_TEXT(level, "SELECT id, key FROM ", " WHERE key < ? ORDER BY key DESC"),
        [BLOCK_AFTER] = LEVEL_TEXT(level, "SELECT id, key FROM ", " WHERE key > ? ORDER BY key"),
    };
    return QUERY(database, searches[search], BLOB(key)) ? database_number(database, 0) : 0;
}

uint64_t block_find_home(struct database *database, enum level level, struct bytes key)
{
    uint64_t id = block_find(database, level, BLOCK_AT_OR_BEFORE, key);
    return id != 0 ? id : block_find(database, level, BLOCK_AFTER, key);
}

size_t block_count(struct database *database, enum level level)
{
    return database_query_number(database, LEVEL_TEXT(level, "SELECT count(*) FROM ", ""));
}

static bool unseal(struct block *block)
{
    struct bytes image = buffer_bytes(&block->image);
    if (image.size < COUNT_SIZE + CHECKSUM_SIZE) {
        return false;
    }
    size_t body_size = image.size - COUNT_SIZE - CHECKSUM_SIZE;
    struct reader trailer = reader_of(bytes_skip(image, body_size));
    size_t count = reader_uint32(&trailer);
    uint64_t checksum = database_checksum(bytes_of(image.data, body_size + COUNT_SIZE));
    if (reader_uint64(&trailer) != checksum || count == 0 || count > body_size / OFFSET_SIZE) {
        return false;
    }
    block->count = count;
    block->segments = bytes_of(image.data, body_size - count * OFFSET_SIZE);
    block->offsets = image.data + block->segments.size;
    return true;
}

void block_load(struct block *block, struct database *database, enum level level, uint64_t id)
{
    block->id = 0;
    database_read_block(database, level, id, &block->image);
    if (unseal(block) && bytes_equal(block_key(block, 0), database_blob(database, 1))) {
        block->id = id;
    } else {
        block->count = 0;
        database_report_damage(database, "a block of rows fails its checksum");
    }
}

void block_free(struct block *block)
{
    buffer_free(&block->image);
    *block = (struct block){0};
}

static struct reader reader_at(const struct block *block, size_t index)
{
    ASSERT(index < block->count);
    struct reader offsets = reader_of(bytes_of(block->offsets + index * OFFSET_SIZE, OFFSET_SIZE));
    struct reader reader = reader_of(block->segments);
    reader_take(&reader, reader_uint32(&offsets));
    return reader;
}

struct bytes block_key(const struct block *block, size_t index)
{
    struct reader reader = reader_at(block, index);
    return reader_bytes(&reader);
}

struct segment block_segment(const struct block *block, size_t index)
{
    struct reader reader = reader_at(block, index);
    struct segment segment;
    segment.key = reader_bytes(&reader);
    segment.unsettled_stamp = reader_varint(&reader);
    segment.outside_size = reader_varint(&reader);
    segment.fragment = reader_bytes(&reader);
    return segment;
}

size_t block_count_before(const struct block *block, size_t known, struct bytes key)
{
    size_t low = known;
    size_t high = block->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(block_key(block, middle), key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void block_put_segment(struct buffer *image, const struct segment *segment)
{
    buffer_put_bytes(image, segment->key);
    buffer_put_varint(image, segment->unsettled_stamp);
    buffer_put_varint(image, segment->outside_size);
    buffer_put_bytes(image, segment->fragment);
}

void block_seal(struct buffer *image, size_t count)
{
    buffer_put_uint32(image, (uint32_t)count);
    buffer_put_uint64(image, database_checksum(buffer_bytes(image)));
}
