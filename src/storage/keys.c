#include "storage/keys.h"

#include "base/assert.h"

/* A NUL in a name is followed by ESCAPED, and the name ends with a NUL and TERMINATOR. */
enum {
    TERMINATOR = 0x01,
    ESCAPED = 0xff,
    MARK_SIZE = 2,
    TABLE_ID_SIZE = 4,
};

/* The bytes through the first NUL, or all of them. */
static struct bytes through_nul(struct bytes name)
{
    const uint8_t *nul = memchr(name.data, 0, name.size);
    return nul == NULL ? name : bytes_of(name.data, (size_t)(nul - name.data) + 1);
}

static void put_escaped(struct buffer *output, struct bytes name)
{
    while (name.size > 0) {
        struct bytes run = through_nul(name);
        buffer_append(output, run);
        if (run.data[run.size - 1] == 0) {
            buffer_put_byte(output, ESCAPED);
        }
        name = bytes_skip(name, run.size);
    }
}

static void put_name(struct buffer *output, struct bytes name)
{
    put_escaped(output, name);
    buffer_put_byte(output, 0);
    buffer_put_byte(output, TERMINATOR);
}

static uint64_t ascending(int64_t timestamp)
{
    return (uint64_t)timestamp ^ (UINT64_C(1) << 63);
}

struct bytes key_of_row(struct buffer *output, uint32_t table_id, struct bytes key)
{
    output->size = 0;
    buffer_put_uint32(output, table_id);
    put_name(output, key);
    return buffer_bytes(output);
}

struct bytes key_of_prefix(struct buffer *output, uint32_t table_id, struct bytes prefix)
{
    output->size = 0;
    buffer_put_uint32(output, table_id);
    put_escaped(output, prefix);
    return buffer_bytes(output);
}

struct bytes key_of_range_end(struct buffer *output, uint32_t table_id, struct bytes end)
{
    key_of_prefix(output, table_id, end);
    if (end.size == 0) {
        buffer_advance_past_prefix(output);
    }
    return buffer_bytes(output);
}

struct bytes key_of_column(struct buffer *output, struct bytes row, const struct column *column)
{
    buffer_assign(output, row);
    put_name(output, column->family_key);
    put_name(output, column->qualifier);
    return buffer_bytes(output);
}

struct bytes key_of_item(struct buffer *output, struct bytes row, const struct item *item)
{
    key_of_column(output, row, &item->column);
    buffer_put_uint64(output, ~ascending(item->timestamp));
    buffer_put_byte(output, (uint8_t)item->kind);
    if (item->kind == ITEM_CELLS_TOMBSTONE) {
        buffer_put_uint64(output, ascending(item->oldest_timestamp));
    } else if (item->kind == ITEM_INPUT) {
        buffer_put_uint64(output, ~item->stamp);
    }
    return buffer_bytes(output);
}

struct bytes key_past_reach(struct buffer *output, struct bytes row, const struct item *tombstone)
{
    ASSERT(item_is_tombstone(tombstone));
    buffer_assign(output, row);
    if (tombstone->kind >= ITEM_FAMILY_TOMBSTONE) {
        put_name(output, tombstone->column.family_key);
    }
    if (tombstone->kind == ITEM_CELLS_TOMBSTONE) {
        put_name(output, tombstone->column.qualifier);
        buffer_put_uint64(output, ~ascending(tombstone->oldest_timestamp));
    }
    buffer_advance_past_prefix(output);
    return buffer_bytes(output);
}

struct bytes key_past_prefix(struct buffer *output, struct bytes prefix)
{
    buffer_assign(output, prefix);
    buffer_advance_past_prefix(output);
    return buffer_bytes(output);
}

struct bytes key_row_part(struct bytes position)
{
    size_t size = TABLE_ID_SIZE;
    while (size < position.size) {
        size += through_nul(bytes_skip(position, size)).size;
        if (size < position.size && position.data[size++] == TERMINATOR) {
            return bytes_of(position.data, size);
        }
    }
    return position;
}

struct bytes key_decode_row(struct bytes row, struct buffer *scratch)
{
    ASSERT(row.size >= TABLE_ID_SIZE + MARK_SIZE);
    struct bytes escaped = bytes_of(row.data + TABLE_ID_SIZE, row.size - TABLE_ID_SIZE - MARK_SIZE);
    if (through_nul(escaped).size == escaped.size) {
        return escaped;
    }
    scratch->size = 0;
    while (escaped.size > 0) {
        struct bytes run = through_nul(escaped);
        buffer_append(scratch, run);
        escaped = bytes_skip(escaped, MIN(run.size + 1, escaped.size));
    }
    return buffer_bytes(scratch);
}
