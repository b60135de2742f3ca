/* fragment.h: items of one row, in order, as bytes. A write, a replicated change and a stored row
 * or segment all have this form.
 *
 * Each item is a byte of kind and flags, followed by the fields that differ from the item before:
 * family key, qualifier, stamp, timestamp; then what the kind needs. Whatever holds a fragment
 * carries the format's version. */
#ifndef ROWBOAT_MODEL_FRAGMENT_H
#define ROWBOAT_MODEL_FRAGMENT_H

#include "base/reader.h"
#include "model/item.h"

/* Appends one fragment to a buffer that nothing else writes to meanwhile. */
struct fragment_writer {
    struct buffer *output;
    /* The rest is private: the previous item, with its names as places in the output. */
    size_t family_offset;
    size_t family_size;
    size_t qualifier_offset;
    size_t qualifier_size;
    uint64_t stamp;
    int64_t timestamp;
};

static inline struct fragment_writer fragment_writer_of(struct buffer *output)
{
    return (struct fragment_writer){.output = output};
}

/* The item's bytes must lie outside the output. */
void fragment_put(struct fragment_writer *writer, const struct item *item);

/* Borrows the fragment, and so do its items, whose bytes last as long as it does. A damaged
 * fragment ends early, with `input.failed` set. Seeking steps through the items. */
struct fragment_reader {
    struct item_source source;
    struct bytes whole;
    struct reader input;
    struct item item;
};

void fragment_reader_init(struct fragment_reader *reader, struct bytes fragment);
const struct item *fragment_next(struct fragment_reader *reader);

/* For a fragment from a peer: well formed, in order, with valid inputs and no value kept elsewhere.
 */
bool fragment_is_valid(struct bytes fragment);

#endif
