/* typed_condition.h: a test of a row's typed values. */
#ifndef ROWBOAT_MODEL_TYPED_CONDITION_H
#define ROWBOAT_MODEL_TYPED_CONDITION_H

#include "base/buffer.h"
#include "base/reader.h"
#include "model/typed_value.h"

enum {
    CONDITION_MAX_NODES = 32
};

/* How a stored value stands to a constant. The numbers are stored and sent. */
enum relation {
    RELATION_LESS = 1 << 0,
    RELATION_EQUAL = 1 << 1,
    RELATION_GREATER = 1 << 2,
    RELATION_OTHER_TYPE = 1 << 3,
    RELATION_MISSING = 1 << 4, /* The column has no value. */
};

/* The numbers are stored and sent. */
enum condition_kind {
    CONDITION_ALL = 0,  /* Of the children. A zeroed condition therefore always holds. */
    CONDITION_ANY = 1,  /* With no children, never holds. */
    CONDITION_NONE = 2, /* With one child, its negation. */
    CONDITION_COMPARE = 3,
    CONDITION_LAST = CONDITION_COMPARE,
};

/* Plain data, which borrows everything. */
struct typed_condition {
    enum condition_kind kind;
    const struct typed_condition *children;
    size_t child_count;

    struct bytes column;
    struct bytes constant; /* As typed_value_encode() writes it. */
    unsigned accepted;     /* The relations that make the comparison hold. */
    bool latest_only;      /* Otherwise any one version is enough. */
};

/* Judges one CONDITION_COMPARE against a row, with the two functions below. */
typedef bool comparison_judge(const struct typed_condition *comparison, void *row);

bool typed_condition_holds(const struct typed_condition *condition, comparison_judge *judge,
                           void *row);

/* For one version of the column, or with NULL for a column that has none. */
bool typed_comparison_accepts(const struct typed_condition *comparison,
                              const struct typed_value *value);

/* For all the versions of the column, newest first. */
bool typed_comparison_holds(const struct typed_condition *comparison, struct typed_cells versions);

void typed_condition_encode(const struct typed_condition *condition, struct buffer *output);

/* The children live in `arena`. Fails the reader if the encoding is bad. */
struct typed_condition typed_condition_decode(struct reader *reader, struct arena *arena);

#endif
