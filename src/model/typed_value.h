/* typed_value.h: values that know their type, and how a cell stores one.
 *
 * An integer is exactly 8 big-endian bytes, as untyped increments expect. Any other value is its
 * type's number and a payload: a big-endian IEEE 754 double, one byte, or the bytes themselves. If
 * that makes 8 bytes, the number's top bit is set and a zero is appended, so that only integers
 * have that size. */
#ifndef ROWBOAT_MODEL_TYPED_VALUE_H
#define ROWBOAT_MODEL_TYPED_VALUE_H

#include "base/arena.h"
#include "model/cell.h"

/* The numbers are stored and sent. */
enum value_type {
    VALUE_INTEGER = 0,
    VALUE_DOUBLE = 1,
    VALUE_BOOLEAN = 2,
    VALUE_STRING = 3,
    VALUE_BINARY = 7,
};

struct typed_value {
    enum value_type type;
    union {
        int64_t integer; /* Also a boolean, as 0 or 1, and the bits of a double. */
        double real;     /* Never a NaN. */
    };
    struct bytes bytes; /* Of a string or a binary. Borrowed. */
};

/* One version of a column, or one column of a key. */
struct typed_cell {
    struct bytes name;
    struct typed_value value;
    int64_t timestamp;
};

struct typed_cells {
    const struct typed_cell *cells;
    size_t count;
};

static inline struct typed_value typed_integer(int64_t integer)
{
    return (struct typed_value){.type = VALUE_INTEGER, .integer = integer};
}

static inline bool typed_value_has_bytes(struct typed_value value)
{
    return value.type == VALUE_STRING || value.type == VALUE_BINARY;
}

/* The size of the payload. */
size_t typed_value_size(struct typed_value value);

/* The result lives in `arena`. */
struct bytes typed_value_encode(struct typed_value value, struct arena *arena);

/* Borrows from `stored`. What typed_value_encode() cannot have written is read as a binary. */
struct typed_value typed_value_decode(struct bytes stored);

/* For the cell that `source` last returned. Borrows from it, as the cell does. */
struct typed_cell typed_cell_load(struct cell_source *source, const struct cell *cell);

/* The two must have one type. Strings and binaries are in unsigned byte order. */
int typed_value_compare(struct typed_value left, struct typed_value right);

#endif
