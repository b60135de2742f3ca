/* hll_test.c: merged sketches against those built straight from the hashes. */
#include "base/arena.h"
#include "base/random.h"
#include "model/fingerprint.h"
#include "model/hll.h"
#include "tests/support/test.h"

static const struct hll_precision standard = {15, 20};

static unsigned rank_in_low_bits(uint64_t value, unsigned bits)
{
    unsigned rank = 1;
    while (rank <= bits && (value >> (bits - rank) & 1) == 0) {
        rank++;
    }
    return rank;
}

static void put_entry(struct buffer *entries, struct hll_state *state, uint32_t *previous,
                      uint32_t entry)
{
    buffer_put_varint(entries, entry - *previous);
    *previous = entry;
    state->entry_count++;
    state->entries = buffer_bytes(entries);
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Writes the sparse form by its definition, into `entries`. */
static void fill_entries(struct hll_state *state, const uint64_t *hashes, struct buffer *entries)
{
    unsigned extra_bits = state->precision.sparse - state->precision.dense;
    unsigned rest_bits = 64 - state->precision.sparse;
    uint32_t flag = 1U << MAX(state->precision.sparse, state->precision.dense + 6);
    size_t count = state->input_count;
    uint32_t *sorted = memory_allocate_zeroed(count + 1, sizeof *sorted);
    for (size_t index = 0; index < count; index++) {
        uint32_t start = (uint32_t)(hashes[index] >> rest_bits);
        uint32_t rank = rank_in_low_bits(hashes[index], rest_bits);
        sorted[index] = start % (1U << extra_bits) ? start : flag | start >> extra_bits << 6 | rank;
    }
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    uint32_t previous = 0;
    for (size_t index = 0; index < count; index++) {
        unsigned shift = sorted[index] >= flag ? 6 : 0;
        if (sorted[index] >> shift != sorted[index + 1] >> shift) {
            put_entry(entries, state, &previous, sorted[index]);
        }
    }
    free(sorted);
}

static struct bytes build_state(struct arena *arena, const uint64_t *hashes, size_t count,
                                struct hll_precision precision, bool force_dense)
{
    struct hll_state state = {HLL_VALUE_BYTES, count, precision, BYTES_EMPTY, BYTES_EMPTY, 0};
    size_t register_count = (size_t)1 << precision.dense;
    uint8_t *registers = ARENA_ARRAY(arena, uint8_t, register_count);
    size_t used_count = 0;
    for (size_t index = 0; index < count; index++) {
        uint8_t *value = &registers[hashes[index] >> (64 - precision.dense)];
        used_count += *value == 0;
        *value = (uint8_t)MAX(*value, rank_in_low_bits(hashes[index], 64 - precision.dense));
    }
    struct buffer entries = {0};
    struct buffer encoded = {0};
    if (force_dense || used_count >= register_count / 2) {
        state.registers = bytes_of(registers, register_count);
    } else {
        fill_entries(&state, hashes, &entries);
    }
    hll_state_encode(&state, &encoded);
    buffer_free(&entries);
    return arena_keep(arena, &encoded);
}

static struct bytes merge(struct arena *arena, const struct bytes *states, size_t count)
{
    struct hll *hll = hll_create();
    struct buffer encoded = {0};
    hll_start(hll, HLL_VALUE_BYTES);
    for (size_t index = 0; index < count; index++) {
        CHECK(hll_can_merge(HLL_VALUE_BYTES, states[index]), "state %zu is invalid", index);
        hll_merge(hll, states[index]);
    }
    hll_encode(hll, &encoded);
    hll_destroy(hll);
    return arena_keep(arena, &encoded);
}

/* Merges random groups until one state is left. Overwrites `states`. */
static struct bytes merge_at_random(struct arena *arena, struct random *random,
                                    struct bytes *states, size_t count)
{
    while (count > 1) {
        struct bytes group[4];
        size_t size = 1 + random_below(random, MIN(count, COUNT_OF(group)));
        for (size_t index = 0; index < size; index++) {
            size_t chosen = random_below(random, count);
            group[index] = states[chosen];
            states[chosen] = states[--count];
        }
        states[count++] = merge(arena, group, size);
    }
    return states[0];
}

static uint64_t random_hash(struct random *random)
{
    /* Long runs of zeros are rare by chance, and are where the forms differ. */
    uint64_t hash = random_next(random);
    if (random_below(random, 4) == 0) {
        hash &=
            ~(UINT64_MAX >> random_below(random, 16)) | UINT64_MAX >> random_below(random, 64) >> 1;
    }
    return hash;
}

static struct hll_precision random_precision(struct random *random, unsigned lowest)
{
    if (random_below(random, 16) == 0) {
        return (struct hll_precision){16, 20 + (unsigned)random_below(random, 6)};
    }
    unsigned dense = lowest + (unsigned)random_below(random, 3);
    return (struct hll_precision){dense, dense + (unsigned)random_below(random, 21 - dense)};
}

static void check_random_merge(uint64_t seed)
{
    struct random random = {seed};
    struct arena arena = {0};
    struct bytes states[6];
    uint64_t hashes[COUNT_OF(states) * 128];
    size_t hash_count = 0;
    unsigned lowest_dense = 4 + (unsigned)random_below(&random, 6);
    struct hll_precision lowest = standard;
    bool any_forced = false;
    for (size_t index = 0; index < COUNT_OF(states); index++) {
        struct hll_precision precision = random_precision(&random, lowest_dense);
        bool forced = random_below(&random, 30) == 0;
        precision.sparse = forced && random_below(&random, 2) ? 0 : precision.sparse;
        size_t count = random_below(&random, (size_t)1 << (lowest_dense - 2));
        for (size_t added = 0; added < count; added++) {
            hashes[hash_count + added] = random_hash(&random);
        }
        states[index] = build_state(&arena, &hashes[hash_count], count, precision, forced);
        hash_count += count;
        any_forced |= forced;
        lowest.dense = MIN(lowest.dense, precision.dense);
        lowest.sparse = MIN(lowest.sparse, precision.sparse);
    }
    struct bytes expected = build_state(&arena, hashes, hash_count, lowest, any_forced);
    struct bytes actual = merge_at_random(&arena, &random, states, COUNT_OF(states));
    CHECK(bytes_equal(actual, expected), "seed %zu", (size_t)seed);
    arena_free(&arena);
}

TEST(hll, any_order_and_grouping_of_any_precisions_gives_the_same_bytes)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        check_random_merge(seed);
    }
}

static struct hll_state decode(struct bytes encoded)
{
    struct hll_state state;
    cr_assert(hll_state_decode(encoded, &state));
    return state;
}

TEST(hll, single_inputs_turn_dense_about_where_zetasketch_does)
{
    const size_t total = 100000;
    struct arena arena = {0};
    struct buffer encoded = {0};
    struct bytes *states = ARENA_ARRAY(&arena, struct bytes, total);
    uint64_t *hashes = ARENA_ARRAY(&arena, uint64_t, total);
    for (size_t index = 0; index < total; index++) {
        struct bytes input = bytes_of_string(arena_format(&arena, "%zu", index));
        buffer_clear(&encoded);
        hll_encode_input(HLL_VALUE_BYTES, input, &encoded);
        states[index] = arena_copy(&arena, buffer_bytes(&encoded));
        hashes[index] = fingerprint2011(input);
    }
    const size_t counts[] = {0, 22000, 23500, total};
    for (size_t index = 0; index < COUNT_OF(counts); index++) {
        struct bytes merged = merge(&arena, states, counts[index]);
        CHECK_BYTES(merged, build_state(&arena, hashes, counts[index], standard, false));
        cr_assert_eq(decode(merged).registers.size, counts[index] > 22000 ? 32768 : 0);
        cr_assert_lt(decode(merged).entries.size, 32768 * 3 / 4);
    }
    buffer_free(&encoded);
    arena_free(&arena);
}

static bool can_merge(struct hll_state state)
{
    struct buffer encoded = {0};
    hll_state_encode(&state, &encoded);
    bool result = hll_can_merge(HLL_VALUE_BYTES, buffer_bytes(&encoded));
    buffer_free(&encoded);
    return result;
}

static bool can_merge_entry(struct hll_precision precision, uint64_t entry, uint64_t claimed_count)
{
    struct buffer entries = {0};
    buffer_put_varint(&entries, entry);
    bool result = can_merge((struct hll_state){
        .precision = precision, .entries = buffer_bytes(&entries), .entry_count = claimed_count});
    buffer_free(&entries);
    return result;
}

TEST(hll, bad_precisions_and_types_are_refused)
{
    const struct hll_precision bad[] = {{3, 10}, {25, 25}, {15, 26}, {15, 14}, {14, 21}, {16, 19}};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        cr_assert_not(can_merge((struct hll_state){.precision = bad[index]}), "%zu", index);
    }
    cr_assert(can_merge((struct hll_state){.precision = {24, 25}}));
    cr_assert_not(can_merge((struct hll_state){HLL_VALUE_INTEGER, .precision = standard}));
    cr_assert_not(can_merge((struct hll_state){.input_count = UINT64_MAX, .precision = standard}));
}

TEST(hll, impossible_entries_are_refused)
{
    const uint64_t flag = 1 << 21;
    const uint64_t bad[] = {0, 32, 1 << 20 | 1, flag, flag | 46, 2 * flag | 1, 1ULL << 32 | 1};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        cr_assert_not(can_merge_entry(standard, bad[index], 1), "%zu", index);
    }
    cr_assert(can_merge_entry(standard, flag | 45, 1));
    cr_assert_not(can_merge_entry(standard, 1, 2));
    cr_assert_not(can_merge_entry((struct hll_precision){15, 0}, 1, 1));
}

TEST(hll, impossible_registers_are_refused)
{
    uint8_t registers[16] = {61};
    struct hll_state state = {.precision = {4, 0}, .registers = bytes_of(registers, 16)};
    cr_assert(can_merge(state));
    state.registers.size = 15;
    cr_assert_not(can_merge(state));
    state.registers.size = 16;
    registers[0] = 62;
    cr_assert_not(can_merge(state));
}

TEST(hll, unknown_fields_are_skipped_but_not_unknown_versions_or_damage)
{
    struct bytes state = LITERAL("\x08\x70\x18\x02\x28\x01\x82\x07\x04\x18\x0f\x20\x14");
    cr_assert(hll_can_merge(HLL_VALUE_BYTES, state));
    for (state.size--; state.size > 0; state.size--) {
        cr_assert_not(hll_can_merge(HLL_VALUE_BYTES, state));
    }
    struct bytes next_version = LITERAL("\x08\x70\x18\x03\x82\x07\x04\x18\x0f\x20\x14");
    cr_assert_not(hll_can_merge(HLL_VALUE_BYTES, next_version));
}

TEST(hll, the_input_count_saturates)
{
    struct arena arena = {0};
    struct buffer full = {0};
    hll_state_encode(&(struct hll_state){.input_count = INT64_MAX, .precision = standard}, &full);
    struct bytes states[] = {buffer_bytes(&full), buffer_bytes(&full), buffer_bytes(&full)};
    cr_assert_eq(decode(merge(&arena, states, COUNT_OF(states))).input_count, INT64_MAX);
    buffer_free(&full);
    arena_free(&arena);
}
