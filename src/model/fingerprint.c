/* fingerprint.c: Fingerprint2011. Clients merge Rowboat's sketches with their own, so every
 * constant and rotation here is fixed by theirs. */
#include "model/fingerprint.h"

#include <endian.h>

#define K0 UINT64_C(0xa5b85c5e198ed849)
#define K1 UINT64_C(0x8d58ac26afe12e47)
#define K2 UINT64_C(0xc47b6e9e3a970ed3)
#define K3 UINT64_C(0xc6a4a7935bd1e995)

struct pair {
    uint64_t first;
    uint64_t second;
};

/* Little-endian, and padded with zeros past the end. */
static uint64_t word_at(struct bytes input, size_t offset)
{
    uint64_t word = 0;
    memcpy(&word, input.data + offset, MIN(sizeof word, input.size - offset));
    return le64toh(word);
}

static uint64_t rotate_right(uint64_t value, unsigned count)
{
    return (value >> count) | (value << (64 - count));
}

static uint64_t shift_mix(uint64_t value)
{
    return value ^ (value >> 47);
}

static uint64_t combine(uint64_t high, uint64_t low)
{
    return shift_mix((high ^ shift_mix((high ^ low) * K3)) * K3) * K3;
}

static uint64_t hash_up_to_32_bytes(struct bytes input)
{
    uint64_t hash = K0 ^ K1 ^ K2 ^ (input.size * K3);
    size_t offset = 0;
    for (; offset + 8 <= input.size; offset += 8) {
        hash = (hash ^ (shift_mix(word_at(input, offset) * K3) * K3)) * K3;
    }
    if (offset < input.size) {
        hash = (hash ^ word_at(input, offset)) * K3;
    }
    return shift_mix(shift_mix(hash) * K3);
}

static struct pair mix_16_bytes(struct bytes input, size_t offset, uint64_t seed, uint64_t extra)
{
    uint64_t partial = seed + word_at(input, offset);
    uint64_t sum = partial + word_at(input, offset + 8);
    uint64_t rotated = rotate_right(seed + extra, 52) + rotate_right(sum, 31) +
                       rotate_right(seed, 37) + rotate_right(partial, 7);
    return (struct pair){sum + extra, rotated};
}

static uint64_t hash_up_to_64_bytes(struct bytes input)
{
    size_t size = input.size;
    uint64_t head_seed = word_at(input, 0) + (size + word_at(input, size - 16)) * K0;
    uint64_t tail_seed = word_at(input, 16) + word_at(input, size - 32);
    struct pair head = mix_16_bytes(input, 8, head_seed, word_at(input, 24));
    struct pair tail = mix_16_bytes(input, size - 24, tail_seed, word_at(input, size - 8));
    uint64_t mixed = shift_mix((head.first + tail.second) * K2 + (tail.first + head.second) * K0);
    return shift_mix(mixed * K0 + head.second) * K2;
}

static struct pair mix_32_bytes(struct bytes input, size_t offset, uint64_t seed, uint64_t extra)
{
    uint64_t partial = seed + word_at(input, offset);
    uint64_t sum = partial + word_at(input, offset + 8) + word_at(input, offset + 16);
    uint64_t last = word_at(input, offset + 24);
    uint64_t rotated = rotate_right(extra + partial + last, 51) + rotate_right(sum, 23);
    return (struct pair){sum + last, rotated + partial};
}

/* The state (v, w, x, y, z) starts from the last 64 bytes and then takes in each earlier block. */
static uint64_t hash_blocks(struct bytes input)
{
    size_t size = input.size;
    uint64_t y = word_at(input, size - 16) ^ K1;
    struct pair v = mix_32_bytes(input, size - 64, size, y);
    struct pair w = mix_32_bytes(input, size - 32, size * K1, K0);
    uint64_t z = (word_at(input, size - 56) ^ K0) + shift_mix(v.second) * K1;
    uint64_t x = rotate_right(z + word_at(input, 0), 39) * K1;
    y = rotate_right(y, 33) * K1;

    for (size_t offset = 0; offset + 64 < size; offset += 64) {
        uint64_t next_z =
            (rotate_right(x + y + v.first + word_at(input, offset + 16), 37) * K1) ^ w.second;
        y = (rotate_right(y + v.second + word_at(input, offset + 48), 42) * K1) ^ v.first;
        x = rotate_right(z ^ w.first, 33);
        z = next_z;
        v = mix_32_bytes(input, offset, v.second * K1, z + w.first);
        w = mix_32_bytes(input, offset + 32, x + w.second, y);
    }
    return combine(combine(v.first, w.first) + shift_mix(y) * K1 + z,
                   combine(v.second, w.second) + x);
}

static uint64_t hash_body(struct bytes input)
{
    if (input.size <= 32) {
        return hash_up_to_32_bytes(input);
    }
    return input.size <= 64 ? hash_up_to_64_bytes(input) : hash_blocks(input);
}

uint64_t fingerprint2011(struct bytes input)
{
    uint64_t first = input.size >= 8 ? word_at(input, 0) : K0;
    uint64_t last = input.size >= 9 ? word_at(input, input.size - 8) : K0;
    uint64_t hash = combine(hash_body(input) + last, first);
    return hash <= 1 ? hash - 2 : hash;
}
