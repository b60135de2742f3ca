/* hll.h: merges HyperLogLog++ sketches, to the same bytes in any order and grouping. */
#ifndef ROWBOAT_MODEL_HLL_H
#define ROWBOAT_MODEL_HLL_H

#include "base/buffer.h"
#include "model/hll_state.h"

struct hll;

/* Appends the state of a sketch that has seen one input. */
void hll_encode_input(enum hll_value_type value_type, struct bytes input, struct buffer *output);

/* Whether `encoded` is sound, and ZetaSketch would merge it with a default sketch of that type. */
bool hll_can_merge(enum hll_value_type value_type, struct bytes encoded);

/* Call hll_start() before use, and release with hll_destroy(), which accepts NULL. */
struct hll *hll_create(void);
void hll_destroy(struct hll *hll);

/* Makes `hll` an empty sketch of the default precision, which merging can only lower. */
void hll_start(struct hll *hll, enum hll_value_type value_type);

/* `encoded` must have passed hll_can_merge(). */
void hll_merge(struct hll *hll, struct bytes encoded);

/* Appends the state. */
void hll_encode(struct hll *hll, struct buffer *output);

#endif
