/* aggregate.h: cells whose inputs combine, in any order, instead of replacing each other.
 *
 * An input has the form of a state, so adding and merging are one operation. Sum, minimum and
 * maximum states are 8 big-endian bytes; HLL states are ZetaSketch's. */
#ifndef ROWBOAT_MODEL_AGGREGATE_H
#define ROWBOAT_MODEL_AGGREGATE_H

#include "base/buffer.h"

/* The numbers are stored and sent. */
enum aggregator {
    AGGREGATOR_NONE = 0, /* A plain family. */
    AGGREGATOR_SUM = 1,
    AGGREGATOR_MINIMUM = 2,
    AGGREGATOR_MAXIMUM = 3,
    AGGREGATOR_HLL_OF_INTEGERS = 4,
    AGGREGATOR_HLL_OF_BYTES = 5,
    AGGREGATOR_LAST = AGGREGATOR_HLL_OF_BYTES,
};

struct hll;

/* Combines states. A zeroed accumulator is ready for accumulator_start(), and can be reused. */
struct accumulator {
    enum aggregator aggregator;
    bool empty;
    int64_t number;
    struct hll *hll;
    struct buffer result;
};

/* Appends the state that holds one input: 8 big-endian bytes, or any bytes for HLL_OF_BYTES.
 * Returns false if the input has the wrong size. */
bool aggregate_state_of_input(enum aggregator aggregator, struct bytes input, struct buffer *state);

/* Whether a client's state can be merged into any other valid one. */
bool aggregate_state_is_valid(enum aggregator aggregator, struct bytes state);

void accumulator_start(struct accumulator *accumulator, enum aggregator aggregator);

/* `state` must be valid. Takes time in proportion to its size, not to what has been added. */
void accumulator_add(struct accumulator *accumulator, struct bytes state);

/* The same bytes for any order and grouping of the inputs. Valid until the next start. */
struct bytes accumulator_finish(struct accumulator *accumulator);

void accumulator_free(struct accumulator *accumulator);

#endif
