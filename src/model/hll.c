/* hll.c: merging sketches. Each entry or register that comes in is turned back into a hash that
 * can stand in for it, so one path serves every pair of forms and precisions.
 *
 * Replicas merge the same states in different groupings, and a dense sketch never turns sparse
 * again. So whatever makes a part dense must make the whole dense. ZetaSketch's test, that the
 * entries take three quarters of the registers' bytes, lacks that property: a higher rank or a
 * lower precision can shorten them. Here a sketch turns dense once half its registers are in use.
 * That share never falls, and at the default precision both tests pass near 22,500 values. */
#include "model/hll.h"

#include <bsd/stdlib.h>

#include "base/assert.h"
#include "base/memory.h"
#include "base/reader.h"
#include "model/fingerprint.h"

enum {
    DEFAULT_DENSE_PRECISION = 15,
    DEFAULT_SPARSE_PRECISION = 20,
    FIRST_COMPACTION_COUNT = 1024,
};

struct hll {
    enum hll_value_type value_type;
    uint64_t input_count;
    struct hll_precision precision;
    struct buffer registers; /* Empty while the sketch is sparse. */
    uint32_t *entries;       /* Unsorted and with repeats, between compactions. */
    size_t entry_count;
    size_t entry_capacity;
    size_t next_compaction_count;
    struct buffer scratch;
};

static const struct hll_precision default_precision = {DEFAULT_DENSE_PRECISION,
                                                       DEFAULT_SPARSE_PRECISION};

void hll_encode_input(enum hll_value_type value_type, struct bytes input, struct buffer *output)
{
    uint8_t storage[VARINT_MAX_SIZE];
    struct buffer entries = {.data = storage, .capacity = sizeof storage};
    buffer_put_varint(&entries, hll_entry_of_hash(fingerprint2011(input), default_precision));
    struct hll_state state = {
        .value_type = value_type,
        .input_count = 1,
        .precision = default_precision,
        .entries = buffer_bytes(&entries),
        .entry_count = 1,
    };
    hll_state_encode(&state, output);
}

static bool is_sparse_state(const struct hll_state *state)
{
    return state->registers.size == 0 && state->precision.sparse != 0;
}

/* Whether one precision is above the default and the other below it. */
static bool straddles_default(struct hll_precision precision)
{
    int dense_order = COMPARE(precision.dense, default_precision.dense);
    int sparse_order = COMPARE(precision.sparse, default_precision.sparse);
    return dense_order * sparse_order < 0;
}

bool hll_can_merge(enum hll_value_type value_type, struct bytes encoded)
{
    struct hll_state state;
    return hll_state_decode(encoded, &state) &&
           (state.value_type == value_type || state.value_type == HLL_VALUE_UNKNOWN) &&
           !(is_sparse_state(&state) && straddles_default(state.precision)) &&
           hll_state_contents_are_valid(&state);
}

struct hll *hll_create(void)
{
    return NEW(struct hll);
}

void hll_destroy(struct hll *hll)
{
    if (hll != NULL) {
        buffer_free(&hll->registers);
        buffer_free(&hll->scratch);
        free(hll->entries);
        free(hll);
    }
}

void hll_start(struct hll *hll, enum hll_value_type value_type)
{
    hll->value_type = value_type;
    hll->input_count = 0;
    hll->precision = default_precision;
    hll->registers.size = 0;
    hll->entry_count = 0;
    hll->next_compaction_count = FIRST_COMPACTION_COUNT;
}

static bool is_dense(const struct hll *hll)
{
    return hll->registers.size > 0;
}

static void clear_registers(struct buffer *registers, struct hll_precision precision)
{
    size_t count = (size_t)1 << precision.dense;
    registers->size = 0;
    memset(buffer_reserve(registers, count), 0, count);
    registers->size = count;
}

/* Returns whether the register was unused. */
static bool raise_register(struct buffer *registers, struct hll_precision precision, uint64_t hash)
{
    uint8_t *value = &registers->data[hash >> (64 - precision.dense)];
    uint8_t rank = (uint8_t)hll_rank(hash, precision.dense);
    bool was_unused = *value == 0;
    *value = MAX(*value, rank);
    return was_unused;
}

/* Fills `registers` from the entries, and returns how many of them are in use. */
static size_t spread_entries(const struct hll *hll, struct buffer *registers)
{
    size_t used_count = 0;
    clear_registers(registers, hll->precision);
    for (size_t index = 0; index < hll->entry_count; index++) {
        uint64_t hash = hll_hash_of_entry(hll->entries[index], hll->precision);
        used_count += raise_register(registers, hll->precision, hash);
    }
    return used_count;
}

static void turn_dense(struct hll *hll)
{
    spread_entries(hll, &hll->registers);
    hll->entry_count = 0;
}

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_entries(struct hll *hll)
{
    /* Entries arrive in sorted runs, which this sort merges in linear time. */
    int result = mergesort(hll->entries, hll->entry_count, sizeof *hll->entries, compare_entries);
    ASSERT(result == 0); /* Its one failure is a lack of memory. */

    size_t kept = 0;
    for (size_t index = 0; index < hll->entry_count; index++) {
        uint32_t entry = hll->entries[index];
        if (kept > 0 && hll_entry_covers(entry, hll->entries[kept - 1], hll->precision)) {
            kept--;
        }
        hll->entries[kept++] = entry;
    }
    hll->entry_count = kept;
}

static void compact(struct hll *hll)
{
    size_t half = (size_t)1 << (hll->precision.dense - 1);
    if (hll->entry_count >= half && spread_entries(hll, &hll->scratch) >= half) {
        turn_dense(hll);
    } else if (hll->entry_count > 1) {
        sort_entries(hll);
    }
    hll->next_compaction_count = 2 * hll->entry_count + FIRST_COMPACTION_COUNT;
}

static void add_hash(struct hll *hll, uint64_t hash)
{
    if (is_dense(hll)) {
        raise_register(&hll->registers, hll->precision, hash);
        return;
    }
    hll->entries =
        memory_grow(hll->entries, &hll->entry_capacity, hll->entry_count + 1, sizeof *hll->entries);
    hll->entries[hll->entry_count++] = hll_entry_of_hash(hash, hll->precision);
    if (hll->entry_count >= hll->next_compaction_count) {
        compact(hll);
    }
}

static void add_registers(struct hll *hll, struct bytes registers, struct hll_precision precision)
{
    for (size_t index = 0; index < registers.size; index++) {
        if (registers.data[index] != 0) {
            add_hash(hll, hll_hash_of_register(index, registers.data[index], precision));
        }
    }
}

static void add_entries(struct hll *hll, struct bytes entries, struct hll_precision precision)
{
    struct reader reader = reader_of(entries);
    uint32_t entry = 0;
    while (reader_has_more(&reader)) {
        entry += (uint32_t)reader_varint(&reader);
        add_hash(hll, hll_hash_of_entry(entry, precision));
    }
}

static void lower_precision(struct hll *hll, struct hll_precision lower)
{
    struct hll_precision old = hll->precision;
    hll->precision = lower;
    if (is_dense(hll) && lower.dense < old.dense) {
        buffer_assign(&hll->scratch, buffer_bytes(&hll->registers));
        clear_registers(&hll->registers, lower);
        add_registers(hll, buffer_bytes(&hll->scratch), old);
    } else if (lower.dense < old.dense || lower.sparse < old.sparse) {
        for (size_t index = 0; index < hll->entry_count; index++) {
            uint64_t hash = hll_hash_of_entry(hll->entries[index], old);
            hll->entries[index] = hll_entry_of_hash(hash, lower);
        }
    }
}

void hll_merge(struct hll *hll, struct bytes encoded)
{
    struct hll_state state;
    bool decoded = hll_state_decode(encoded, &state);
    ASSERT(decoded);

    if (state.registers.size > 0 && !is_dense(hll)) {
        turn_dense(hll);
    }
    struct hll_precision lower = hll->precision;
    lower.dense = MIN(lower.dense, state.precision.dense);
    /* An empty state does not turn the sparse form off: a few bytes would then cost 32 KiB. */
    if (state.registers.size > 0 || is_sparse_state(&state)) {
        lower.sparse = MIN(lower.sparse, state.precision.sparse);
    }
    lower_precision(hll, lower);

    add_registers(hll, state.registers, state.precision);
    add_entries(hll, state.entries, state.precision);
    hll->input_count = MIN(hll->input_count + state.input_count, (uint64_t)INT64_MAX);
}

void hll_encode(struct hll *hll, struct buffer *output)
{
    compact(hll);
    hll->scratch.size = 0;
    uint32_t previous = 0;
    for (size_t index = 0; index < hll->entry_count; index++) {
        buffer_put_varint(&hll->scratch, hll->entries[index] - previous);
        previous = hll->entries[index];
    }
    struct hll_state state = {
        .value_type = hll->value_type,
        .input_count = hll->input_count,
        .precision = hll->precision,
        .registers = buffer_bytes(&hll->registers),
        .entries = buffer_bytes(&hll->scratch),
        .entry_count = hll->entry_count,
    };
    hll_state_encode(&state, output);
}
