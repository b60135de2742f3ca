/* reader.h: bounds-checked decoding of what buffer.h encodes.
 *
 * Failure is sticky: after one bad read every read gives zero or empty. A decoder can therefore
 * read all its fields and check once. */
#ifndef ROWBOAT_BASE_READER_H
#define ROWBOAT_BASE_READER_H

#include <endian.h>

#include "base/bytes.h"

struct reader {
    struct bytes rest;
    bool failed;
};

static inline struct reader reader_of(struct bytes input)
{
    return (struct reader){.rest = input};
}

/* For a decoder that finds a value out of range. */
static inline void reader_fail(struct reader *reader)
{
    *reader = (struct reader){.failed = true};
}

static inline bool reader_has_more(const struct reader *reader)
{
    return reader->rest.size > 0;
}

/* Whether all the input was read, without a failure. */
static inline bool reader_finished(const struct reader *reader)
{
    return !reader->failed && reader->rest.size == 0;
}

/* The next `size` bytes, borrowed from the input. */
static inline struct bytes reader_take(struct reader *reader, uint64_t size)
{
    if (size > reader->rest.size) {
        reader_fail(reader);
        return BYTES_EMPTY;
    }
    struct bytes taken = bytes_of(reader->rest.data, size);
    reader->rest = bytes_skip(reader->rest, size);
    return taken;
}

static inline uint8_t reader_byte(struct reader *reader)
{
    uint8_t value = 0;
    bytes_copy_to(&value, reader_take(reader, sizeof value));
    return value;
}

static inline uint32_t reader_uint32(struct reader *reader)
{
    uint32_t encoded = 0;
    bytes_copy_to(&encoded, reader_take(reader, sizeof encoded));
    return be32toh(encoded);
}

static inline uint64_t reader_uint64(struct reader *reader)
{
    uint64_t encoded = 0;
    bytes_copy_to(&encoded, reader_take(reader, sizeof encoded));
    return be64toh(encoded);
}

static inline uint64_t reader_varint(struct reader *reader)
{
    if (reader_has_more(reader) && reader->rest.data[0] < 0x80) {
        return reader_byte(reader);
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return reader->failed ? 0 : value;
        }
    }
    reader_fail(reader);
    return 0;
}

/* A varint that may not exceed `limit`. */
static inline uint64_t reader_bounded(struct reader *reader, uint64_t limit)
{
    uint64_t value = reader_varint(reader);
    if (value > limit) {
        reader_fail(reader);
        return 0;
    }
    return value;
}

/* The number of elements that follow. Each takes a byte at least, which bounds an allocation. */
static inline size_t reader_count(struct reader *reader)
{
    return reader_bounded(reader, reader->rest.size);
}

static inline struct bytes reader_bytes(struct reader *reader)
{
    return reader_take(reader, reader_varint(reader));
}

#endif
