/* bytes.h: a borrowed view of bytes. */
#ifndef ROWBOAT_BASE_BYTES_H
#define ROWBOAT_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* `data` may be NULL when `size` is 0. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

#define BYTES_EMPTY ((struct bytes){NULL, 0})

/* Room for the result of bytes_quote(). */
struct quoted {
    char text[160];
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
    return (struct bytes){(const uint8_t *)data, size};
}

static inline struct bytes bytes_of_string(const char *text)
{
    return bytes_of(text, strlen(text));
}

/* Unsigned byte order, with a prefix before its extensions. */
static inline int bytes_compare(struct bytes left, struct bytes right)
{
    size_t shared = MIN(left.size, right.size);
    /* Names are often so short that a call would cost more than the comparison. */
    int order = shared == 0 ? 0 : left.data[0] - right.data[0];
    if (order == 0 && shared > 1) {
        order = memcmp(left.data, right.data, shared);
    }
    return order != 0 ? order : COMPARE(left.size, right.size);
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && bytes_compare(left, right) == 0;
}

static inline bool bytes_starts_with(struct bytes whole, struct bytes prefix)
{
    return whole.size >= prefix.size && bytes_equal(bytes_of(whole.data, prefix.size), prefix);
}

/* All but the first `count` bytes, which must exist. */
static inline struct bytes bytes_skip(struct bytes whole, size_t count)
{
    return count == 0 ? whole : bytes_of(whole.data + count, whole.size - count);
}

/* Removes the first `limit` bytes from `input`, or all if it has fewer, and returns them. */
static inline struct bytes bytes_take_up_to(struct bytes *input, size_t limit)
{
    struct bytes taken = bytes_of(input->data, MIN(input->size, limit));
    *input = bytes_skip(*input, taken.size);
    return taken;
}

static inline size_t bytes_total_size(const struct bytes *parts, size_t count)
{
    size_t size = 0;
    for (size_t index = 0; index < count; index++) {
        size += parts[index].size;
    }
    return size;
}

/* memcpy that accepts an empty source. */
static inline void bytes_copy_to(void *destination, struct bytes source)
{
    if (source.size > 0) {
        memcpy(destination, source.data, source.size);
    }
}

/* Makes untrusted bytes fit for a message or a log line: printable ASCII with \xNN escapes, cut
 * short with "..." if long. Use as bytes_quote(key).text, within one statement. */
struct quoted bytes_quote(struct bytes value);

#endif
