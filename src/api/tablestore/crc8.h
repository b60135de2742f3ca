/* crc8.h: CRC-8 with the polynomial 0x07, no reflection and no final XOR. Start from 0. */
#ifndef ROWBOAT_API_TABLESTORE_CRC8_H
#define ROWBOAT_API_TABLESTORE_CRC8_H

#include "base/reader.h"

/* Multiplies by x^8, which modulo the polynomial is x^2 + x + 1. The two bits that overflow are
 * reduced in the same way. */
static inline uint8_t crc8_add_byte(uint8_t checksum, uint8_t byte)
{
    unsigned sum = checksum ^ byte;
    sum ^= sum >> 6 ^ sum >> 7;
    return (uint8_t)(sum ^ sum << 1 ^ sum << 2);
}

/* Raised to the eighth power, the same rule makes x^64 equal to x^16 + x^8 + 1. That folds whole
 * words into one word with the same remainder. */
static inline uint8_t crc8_add_words(uint8_t checksum, struct reader *words)
{
    uint64_t sum = (uint64_t)checksum << 56 ^ reader_uint64(words);
    while (words->rest.size >= sizeof sum) {
        sum ^= sum >> 48 ^ sum >> 56;
        sum ^= sum << 8 ^ sum << 16 ^ reader_uint64(words);
    }
    checksum = 0;
    for (int shift = 56; shift >= 0; shift -= 8) {
        checksum = crc8_add_byte(checksum, (uint8_t)(sum >> shift));
    }
    return checksum;
}

static inline uint8_t crc8_add(uint8_t checksum, struct bytes bytes)
{
    struct reader reader = reader_of(bytes);
    if (bytes.size >= 2 * sizeof(uint64_t)) {
        checksum = crc8_add_words(checksum, &reader);
    }
    for (size_t index = 0; index < reader.rest.size; index++) {
        checksum = crc8_add_byte(checksum, reader.rest.data[index]);
    }
    return checksum;
}

#endif
