/* filter_encoding.c: filters as bytes.
 *
 * A filter is its kind as a varint, then the fields which that kind uses, in the order of `enum
 * field`. The record that holds a filter carries the version. */
#include "model/filter.h"

enum field {
    FIELD_TEXT = 1 << 0,        /* With its size. */
    FIELD_BOUNDS = 1 << 1,      /* Start and end: each a kind, then any value with its size. */
    FIELD_TIMESTAMPS = 1 << 2,  /* Start and end, as varints. */
    FIELD_COUNT = 1 << 3,       /* A varint. */
    FIELD_PROBABILITY = 1 << 4, /* An IEEE 754 double, big-endian. */
    FIELD_CHILDREN = 1 << 5,    /* Their number, then each one. */
};

static const unsigned fields_of_kind[FILTER_LAST + 1] = {
    [FILTER_CHAIN] = FIELD_CHILDREN,
    [FILTER_INTERLEAVE] = FIELD_CHILDREN,
    [FILTER_CONDITION] = FIELD_CHILDREN,
    [FILTER_ROW_KEY_REGEX] = FIELD_TEXT,
    [FILTER_ROW_SAMPLE] = FIELD_PROBABILITY,
    [FILTER_FAMILY_REGEX] = FIELD_TEXT,
    [FILTER_QUALIFIER_REGEX] = FIELD_TEXT,
    [FILTER_COLUMN_RANGE] = FIELD_TEXT | FIELD_BOUNDS,
    [FILTER_TIMESTAMP_RANGE] = FIELD_TIMESTAMPS,
    [FILTER_VALUE_REGEX] = FIELD_TEXT,
    [FILTER_VALUE_RANGE] = FIELD_BOUNDS,
    [FILTER_VALUE_BITMASK] = FIELD_TEXT,
    [FILTER_ROW_OFFSET] = FIELD_COUNT,
    [FILTER_ROW_LIMIT] = FIELD_COUNT,
    [FILTER_COLUMN_LIMIT] = FIELD_COUNT,
    [FILTER_APPLY_LABEL] = FIELD_TEXT,
    [FILTER_COLUMN_SET] = FIELD_TEXT,
};

union double_bits {
    double number;
    uint64_t bits;
};

struct decoder {
    struct reader *reader;
    struct arena *arena;
    size_t filters_left; /* Of FILTER_MAX_COUNT. */
};

static void encode_bound(struct bound bound, struct buffer *output)
{
    buffer_put_varint(output, bound.kind);
    if (bound.kind != BOUND_NONE) {
        buffer_put_bytes(output, bound.value);
    }
}

void filter_encode(const struct filter *filter, struct buffer *output)
{
    unsigned fields = fields_of_kind[filter->kind];
    buffer_put_varint(output, filter->kind);
    if (fields & FIELD_TEXT) {
        buffer_put_bytes(output, filter->text);
    }
    if (fields & FIELD_BOUNDS) {
        encode_bound(filter->start, output);
        encode_bound(filter->end, output);
    }
    if (fields & FIELD_TIMESTAMPS) {
        buffer_put_varint(output, (uint64_t)filter->start_timestamp);
        buffer_put_varint(output, (uint64_t)filter->end_timestamp);
    }
    if (fields & FIELD_COUNT) {
        buffer_put_varint(output, (uint64_t)filter->count);
    }
    if (fields & FIELD_PROBABILITY) {
        buffer_put_uint64(output, (union double_bits){.number = filter->probability}.bits);
    }
    if (fields & FIELD_CHILDREN) {
        buffer_put_varint(output, filter->child_count);
        for (size_t index = 0; index < filter->child_count; index++) {
            filter_encode(&filter->children[index], output);
        }
    }
}

static struct bound decode_bound(struct reader *reader)
{
    struct bound bound = {.kind = (enum bound_kind)reader_bounded(reader, BOUND_OPEN)};
    if (bound.kind != BOUND_NONE) {
        bound.value = reader_bytes(reader);
    }
    return bound;
}

static void decode_arguments(struct reader *reader, struct filter *filter)
{
    unsigned fields = fields_of_kind[filter->kind];
    if (fields & FIELD_TEXT) {
        filter->text = reader_bytes(reader);
    }
    if (fields & FIELD_BOUNDS) {
        filter->start = decode_bound(reader);
        filter->end = decode_bound(reader);
    }
    if (fields & FIELD_TIMESTAMPS) {
        filter->start_timestamp = (int64_t)reader_varint(reader);
        filter->end_timestamp = (int64_t)reader_varint(reader);
    }
    if (fields & FIELD_COUNT) {
        filter->count = (int64_t)reader_varint(reader);
    }
    if (fields & FIELD_PROBABILITY) {
        filter->probability = (union double_bits){.bits = reader_uint64(reader)}.number;
    }
}

static void decode_filter(struct decoder *decoder, struct filter *filter, unsigned depth)
{
    struct reader *reader = decoder->reader;
    if (depth > FILTER_MAX_DEPTH) {
        reader_fail(reader);
    }
    filter->kind = (enum filter_kind)reader_bounded(reader, FILTER_LAST);
    decode_arguments(reader, filter);
    if (fields_of_kind[filter->kind] & FIELD_CHILDREN) {
        filter->child_count = reader_bounded(reader, decoder->filters_left);
        decoder->filters_left -= filter->child_count;
        struct filter *children = ARENA_ARRAY(decoder->arena, struct filter, filter->child_count);
        for (size_t index = 0; index < filter->child_count; index++) {
            decode_filter(decoder, &children[index], depth + 1);
        }
        filter->children = children;
    }
}

const struct filter *filter_decode(struct reader *reader, struct arena *arena)
{
    struct decoder decoder = {reader, arena, FILTER_MAX_COUNT - 1};
    struct filter *filter = ARENA_NEW(arena, struct filter);
    decode_filter(&decoder, filter, 1);
    return reader->failed ? NULL : filter;
}
