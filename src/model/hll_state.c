/* hll_state.c: ZetaSketch's format, a Protocol Buffers message with another inside it.
 *
 * A register holds the highest rank among the hashes whose leading bits are its index. A sparse
 * entry is a longer run of leading bits, from which the rank can be worked out. If the extra bits
 * are all zero it cannot, and the entry is instead a flag, the register's index, and six bits for
 * the rank of what follows the longer run. */
#include "model/hll_state.h"

#include "base/protobuf_wire.h"

enum {
    SKETCH_TYPE = 112,
    ENCODING_VERSION = 2,
    LOWEST_PRECISION = 4,
    HIGHEST_DENSE_PRECISION = 24,
    HIGHEST_SPARSE_PRECISION = 25,
    RANK_BITS = 6,
    RANK_MASK = (1 << RANK_BITS) - 1,
};

enum outer_field {
    FIELD_TYPE = 1,
    FIELD_INPUT_COUNT = 2,
    FIELD_VERSION = 3,
    FIELD_VALUE_TYPE = 4,
    FIELD_SKETCH = SKETCH_TYPE,
};

enum inner_field {
    FIELD_ENTRY_COUNT = 2,
    FIELD_DENSE_PRECISION = 3,
    FIELD_SPARSE_PRECISION = 4,
    FIELD_REGISTERS = 5,
    FIELD_ENTRIES = 6,
};

static unsigned highest_rank(unsigned index_bits)
{
    return 64 - index_bits + 1;
}

unsigned hll_rank(uint64_t hash, unsigned index_bits)
{
    uint64_t rest = hash << index_bits;
    return rest == 0 ? highest_rank(index_bits) : (unsigned)__builtin_clzll(rest) + 1;
}

static uint32_t entry_flag(struct hll_precision precision)
{
    return UINT32_C(1) << MAX(precision.sparse, precision.dense + RANK_BITS);
}

uint32_t hll_entry_of_hash(uint64_t hash, struct hll_precision precision)
{
    if (hll_rank(hash, precision.dense) <= precision.sparse - precision.dense) {
        return (uint32_t)(hash >> (64 - precision.sparse));
    }
    uint32_t index = (uint32_t)(hash >> (64 - precision.dense));
    return entry_flag(precision) | index << RANK_BITS | hll_rank(hash, precision.sparse);
}

bool hll_entry_covers(uint32_t larger, uint32_t smaller, struct hll_precision precision)
{
    unsigned rank_bits = smaller >= entry_flag(precision) ? RANK_BITS : 0;
    return larger >> rank_bits == smaller >> rank_bits;
}

uint64_t hll_hash_of_register(uint64_t index, unsigned rank, struct hll_precision precision)
{
    unsigned rest_bits = 64 - precision.dense;
    uint64_t rest = rank > rest_bits ? 0 : UINT64_C(1) << (rest_bits - rank);
    return index << rest_bits | rest;
}

uint64_t hll_hash_of_entry(uint32_t entry, struct hll_precision precision)
{
    uint32_t flag = entry_flag(precision);
    if (entry < flag) {
        return (uint64_t)entry << (64 - precision.sparse);
    }
    unsigned rank = (entry & RANK_MASK) + precision.sparse - precision.dense;
    return hll_hash_of_register((entry ^ flag) >> RANK_BITS, rank, precision);
}

static bool registers_are_valid(const struct hll_state *state)
{
    uint8_t highest = 0;
    for (size_t index = 0; index < state->registers.size; index++) {
        highest = MAX(highest, state->registers.data[index]);
    }
    return highest <= highest_rank(state->precision.dense);
}

static bool entries_are_valid(const struct hll_state *state)
{
    struct reader reader = reader_of(state->entries);
    uint32_t entry = 0;
    uint64_t count = 0;
    for (; reader_has_more(&reader); count++) {
        entry += (uint32_t)reader_bounded(&reader, UINT32_MAX - entry);
        uint64_t hash = hll_hash_of_entry(entry, state->precision);
        if (hll_entry_of_hash(hash, state->precision) != entry) {
            return false;
        }
    }
    return reader_finished(&reader) && count == state->entry_count;
}

bool hll_state_contents_are_valid(const struct hll_state *state)
{
    return registers_are_valid(state) && entries_are_valid(state);
}

/* Fails the reader if the number is above the limit. */
static uint64_t at_most(struct reader *reader, uint64_t number, uint64_t limit)
{
    if (number > limit) {
        reader_fail(reader);
    }
    return MIN(number, limit);
}

static bool decode_sketch(struct bytes encoded, struct hll_state *state)
{
    struct hll_precision *precision = &state->precision;
    struct reader reader = reader_of(encoded);
    for (struct wire_field field; wire_next_field(&reader, &field);) {
        if (field.number == FIELD_ENTRY_COUNT) {
            state->entry_count = field.varint;
        } else if (field.number == FIELD_DENSE_PRECISION) {
            precision->dense = (unsigned)at_most(&reader, field.varint, HIGHEST_DENSE_PRECISION);
        } else if (field.number == FIELD_SPARSE_PRECISION) {
            precision->sparse = (unsigned)at_most(&reader, field.varint, HIGHEST_SPARSE_PRECISION);
        } else if (field.number == FIELD_REGISTERS) {
            state->registers = field.bytes;
        } else if (field.number == FIELD_ENTRIES) {
            state->entries = field.bytes;
        }
    }
    return reader_finished(&reader);
}

static bool shape_is_valid(const struct hll_state *state)
{
    struct hll_precision precision = state->precision;
    bool sparse_is_off = precision.sparse == 0;
    if (precision.dense < LOWEST_PRECISION ||
        (!sparse_is_off && precision.sparse < precision.dense)) {
        return false;
    }
    if (state->entries.size > 0) {
        return !sparse_is_off && state->registers.size == 0;
    }
    return state->registers.size == 0 || state->registers.size == (size_t)1 << precision.dense;
}

bool hll_state_decode(struct bytes encoded, struct hll_state *state)
{
    *state = (struct hll_state){0};
    uint64_t type = 0;
    uint64_t version = 0;
    struct bytes sketch = BYTES_EMPTY;
    struct reader reader = reader_of(encoded);
    for (struct wire_field field; wire_next_field(&reader, &field);) {
        if (field.number == FIELD_TYPE) {
            type = field.varint;
        } else if (field.number == FIELD_INPUT_COUNT) {
            state->input_count = at_most(&reader, field.varint, INT64_MAX);
        } else if (field.number == FIELD_VERSION) {
            version = field.varint;
        } else if (field.number == FIELD_VALUE_TYPE) {
            state->value_type =
                (enum hll_value_type)at_most(&reader, field.varint, HLL_VALUE_BYTES);
        } else if (field.number == FIELD_SKETCH) {
            sketch = field.bytes;
        }
    }
    return reader_finished(&reader) && type == SKETCH_TYPE && version == ENCODING_VERSION &&
           decode_sketch(sketch, state) && shape_is_valid(state);
}

/* As in ZetaSketch, an inner field that is zero or empty is left out. Its tag takes one byte. */
static size_t optional_size(uint64_t number)
{
    return number == 0 ? 0 : 1 + varint_size(number);
}

static void put_optional(struct buffer *output, enum inner_field field, uint64_t number)
{
    if (number != 0) {
        wire_put_varint(output, field, number);
    }
}

void hll_state_encode(const struct hll_state *state, struct buffer *output)
{
    bool dense = state->registers.size > 0;
    struct bytes contents = dense ? state->registers : state->entries;
    size_t sketch_size = optional_size(state->entry_count) + optional_size(state->precision.dense) +
                         optional_size(state->precision.sparse) + optional_size(contents.size) +
                         contents.size;

    wire_put_varint(output, FIELD_TYPE, SKETCH_TYPE);
    wire_put_varint(output, FIELD_INPUT_COUNT, state->input_count);
    wire_put_varint(output, FIELD_VERSION, ENCODING_VERSION);
    wire_put_varint(output, FIELD_VALUE_TYPE, state->value_type);
    wire_put_header(output, FIELD_SKETCH, sketch_size);
    put_optional(output, FIELD_ENTRY_COUNT, state->entry_count);
    put_optional(output, FIELD_DENSE_PRECISION, state->precision.dense);
    put_optional(output, FIELD_SPARSE_PRECISION, state->precision.sparse);
    if (contents.size > 0) {
        wire_put_bytes(output, dense ? FIELD_REGISTERS : FIELD_ENTRIES, contents);
    }
}
