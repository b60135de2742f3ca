/* hll_state.h: ZetaSketch's serialised HLL++ state, and how its parts stand for hashes. */
#ifndef ROWBOAT_MODEL_HLL_STATE_H
#define ROWBOAT_MODEL_HLL_STATE_H

#include "base/buffer.h"

/* ZetaSketch's numbers. */
enum hll_value_type {
    HLL_VALUE_UNKNOWN = 0,
    HLL_VALUE_INTEGER = 8,
    HLL_VALUE_BYTES = 11,
};

/* How many leading bits of a hash choose its register, and its sparse entry. */
struct hll_precision {
    unsigned dense;
    unsigned sparse; /* 0 if the sparse form is off. */
};

/* Borrows its bytes. At most one of `registers` and `entries` is non-empty. */
struct hll_state {
    enum hll_value_type value_type;
    uint64_t input_count; /* Repeats included. At most INT64_MAX. */
    struct hll_precision precision;
    struct bytes registers; /* One byte each. */
    struct bytes entries;   /* Ascending, as varint differences. */
    uint64_t entry_count;
};

/* Checks all but the contents of `registers` and `entries`. */
bool hll_state_decode(struct bytes encoded, struct hll_state *state);

/* Whether every register and entry of a decoded state is one that some hash gives. */
bool hll_state_contents_are_valid(const struct hll_state *state);

void hll_state_encode(const struct hll_state *state, struct buffer *output);

/* One more than the number of zeros that follow the first `index_bits` bits. */
unsigned hll_rank(uint64_t hash, unsigned index_bits);

uint32_t hll_entry_of_hash(uint64_t hash, struct hll_precision precision);

/* Whether `larger` makes `smaller` redundant: they are equal, or differ only in rank. */
bool hll_entry_covers(uint32_t larger, uint32_t smaller, struct hll_precision precision);

/* These give a hash that can stand in for those behind an entry or a non-zero register: it has the
 * same effect on a sketch of this precision or any lower one. */
uint64_t hll_hash_of_entry(uint32_t entry, struct hll_precision precision);
uint64_t hll_hash_of_register(uint64_t index, unsigned rank, struct hll_precision precision);

#endif
