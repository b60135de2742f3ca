/* keys.h: places in the database, as bytes that sort as the places do.
 *
 * A stored row key is a table id and an escaped key. None is a prefix of another, so all that
 * belongs to a row starts with it. An item's position is that, followed by its place in the row. */
#ifndef ROWBOAT_STORAGE_KEYS_H
#define ROWBOAT_STORAGE_KEYS_H

#include "base/buffer.h"
#include "model/item.h"
#include "storage/rows.h"

/* Each of these replaces the contents of `output`, and returns them. */
struct bytes key_of_row(struct buffer *output, uint32_t table_id, struct bytes key);

/* What the stored keys of the rows that start with `prefix` start with. */
struct bytes key_of_prefix(struct buffer *output, uint32_t table_id, struct bytes prefix);

/* The end of a range of rows. An empty `end` means the end of the table. */
struct bytes key_of_range_end(struct buffer *output, uint32_t table_id, struct bytes end);

/* Before every item of the column. */
struct bytes key_of_column(struct buffer *output, struct bytes row, const struct column *column);

/* Items that can replace each other have the same position. */
struct bytes key_of_item(struct buffer *output, struct bytes row, const struct item *item);

/* After every item that the tombstone reaches. */
struct bytes key_past_reach(struct buffer *output, struct bytes row, const struct item *tombstone);

/* After everything that starts with `prefix`. */
struct bytes key_past_prefix(struct buffer *output, struct bytes prefix);

/* The stored row key with which a position starts. */
struct bytes key_row_part(struct bytes position);

/* The key as the client knows it. It lies in `row` or in `scratch`. */
struct bytes key_decode_row(struct bytes row, struct buffer *scratch);

/* An empty `end` is after every key. */
static inline bool key_is_before(struct bytes key, struct bytes end)
{
    return end.size == 0 || bytes_compare(key, end) < 0;
}

#endif
