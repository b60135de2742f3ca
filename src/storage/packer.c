#include "storage/packer.h"

#include "base/memory.h"
#include "base/reader.h"

/* What is left of a page after SQLite's headers, the record's other columns and the trailer. */
#define BLOCK_ROOM (DATABASE_PAGE_SIZE - 96)

enum {
    /* Large values weigh a little, so that a block never stands for much more than 256 KiB. Key
     * samples and the bounds on background work rely on that. */
    OUTSIDE_BYTES_PER_WEIGHT = 16
};

struct packed_segment {
    size_t size;
    size_t weight;
    uint64_t outside_size;
    uint64_t unsettled_stamp;
};

void packer_free(struct packer *packer)
{
    buffer_free(&packer->encoded);
    free(packer->segments);
    buffer_free(&packer->spare_ids);
    buffer_free(&packer->image);
    buffer_free(&packer->due);
}

static void drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

void packer_replace(struct packer *packer, uint64_t block_id)
{
    buffer_put_uint64(&packer->spare_ids, block_id);
}

/* 0 if there is none. */
static uint64_t take_spare_id(struct packer *packer)
{
    struct reader reader = reader_of(buffer_bytes(&packer->spare_ids));
    uint64_t id = reader_uint64(&reader);
    if (id != 0) {
        drop_front(&packer->spare_ids, sizeof id);
    }
    return id;
}

static struct bytes first_key(const struct packer *packer)
{
    struct reader reader = reader_of(buffer_bytes(&packer->encoded));
    return reader_bytes(&reader);
}

/* The origin comes first, because each origin's stamps become stable in order. */
static struct bytes encode_due(struct buffer *due, uint64_t stamp)
{
    due->size = 0;
    if (stamp != 0) {
        buffer_put_uint32(due, stamp_origin(stamp));
        buffer_put_uint64(due, stamp);
    }
    return buffer_bytes(due);
}

/* Reusing a record rewrites one page. Deleting it and adding another would rebalance the tree. */
static void store_image(struct packer *packer, const struct packed_segment *total)
{
    uint64_t spare_id = take_spare_id(packer);
    const struct argument arguments[] = {
        BLOB(first_key(packer)),
        NUMBER(total->size + total->outside_size),
        BLOB(encode_due(&packer->due, total->unsettled_stamp)),
        BLOB(buffer_bytes(&packer->image)),
        NUMBER(spare_id),
    };
    const char *update = LEVEL_TEXT(packer->level, "UPDATE ",
                                    " SET key = ?, size = ?, due = ?, data = ? WHERE id = ?");
    const char *insert =
        LEVEL_TEXT(packer->level, "INSERT INTO ", " (key, size, due, data) VALUES (?, ?, ?, ?)");
    database_query(packer->database, spare_id != 0 ? update : insert, arguments);
}

static struct packed_segment add_up(const struct packed_segment *segments, size_t count)
{
    struct packed_segment total = {0};
    for (const struct packed_segment *segment = segments; segment < segments + count; segment++) {
        total.size += segment->size;
        total.weight += segment->weight;
        total.outside_size += segment->outside_size;
        total.unsettled_stamp = lower_unsettled(total.unsettled_stamp, segment->unsettled_stamp);
    }
    return total;
}

static size_t room(const struct packer *packer)
{
    /* The record repeats the key. A long one overflows the page whatever is done. */
    size_t key_size = first_key(packer).size;
    return key_size < BLOCK_ROOM / 2 ? BLOCK_ROOM - key_size : BLOCK_ROOM;
}

/* Writes the first segments as a block, stopping at `goal` or before the block is too heavy. */
static void write_block(struct packer *packer, size_t goal)
{
    size_t limit = room(packer);
    size_t count = 1;
    size_t weight = packer->segments[0].weight;
    while (count < packer->count && weight < goal &&
           weight + packer->segments[count].weight <= limit) {
        weight += packer->segments[count++].weight;
    }
    struct packed_segment total = add_up(packer->segments, count);

    buffer_assign(&packer->image, bytes_of(packer->encoded.data, total.size));
    for (size_t index = 0, offset = 0; index < count; offset += packer->segments[index++].size) {
        buffer_put_uint32(&packer->image, (uint32_t)offset);
    }
    block_seal(&packer->image, count);
    store_image(packer, &total);

    drop_front(&packer->encoded, total.size);
    packer->weight -= total.weight;
    packer->count -= count;
    memmove(packer->segments, packer->segments + count, packer->count * sizeof *packer->segments);
}

void packer_add(struct packer *packer, const struct segment *segment)
{
    size_t start = packer->encoded.size;
    block_put_segment(&packer->encoded, segment);
    size_t size = packer->encoded.size - start;
    size_t weight = size + sizeof(uint32_t) + segment->outside_size / OUTSIDE_BYTES_PER_WEIGHT;

    if (packer->count == packer->capacity) {
        packer->segments = memory_grow(packer->segments, &packer->capacity, packer->count + 1,
                                       sizeof *packer->segments);
    }
    packer->segments[packer->count++] = (struct packed_segment){
        .size = size,
        .weight = weight,
        .outside_size = segment->outside_size,
        .unsettled_stamp = segment->unsettled_stamp,
    };
    packer->weight += weight;

    /* Half a block is held back, so that the run never ends with a sliver. */
    while (packer->weight >= BLOCK_ROOM + BLOCK_ROOM / 2) {
        write_block(packer, BLOCK_ROOM);
    }
}

bool packer_wants_more(const struct packer *packer)
{
    return packer->count > 0 && packer->weight < BLOCK_ROOM / 4;
}

void packer_end_run(struct packer *packer)
{
    while (packer->count > 0) {
        write_block(packer, packer->weight > room(packer) ? packer->weight / 2 : packer->weight);
    }
    for (uint64_t id = take_spare_id(packer); id != 0; id = take_spare_id(packer)) {
        QUERY(packer->database, LEVEL_TEXT(packer->level, "DELETE FROM ", " WHERE id = ?"),
              NUMBER(id));
    }
}

bool packer_find_due_block(struct database *database, const struct horizon *horizon,
                           struct buffer *key, bool *waiting)
{
    uint32_t origin = 0;
    *waiting = false;
    for (;;) {
        uint32_t from = htobe32(origin);
        if (!QUERY(database, "SELECT key, due FROM blocks WHERE due > ? AND due > x'' ORDER BY due",
                   BLOB(bytes_of(&from, sizeof from)))) {
            return false;
        }
        struct reader due = reader_of(database_blob(database, 1));
        uint32_t due_origin = reader_uint32(&due);
        origin = MAX(origin, due_origin) + 1;
        if (horizon_covers(horizon, reader_uint64(&due))) {
            buffer_assign(key, database_blob(database, 0));
            return true;
        }
        *waiting = true;
    }
}
