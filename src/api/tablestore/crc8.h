/* crc8.h: CRC-8 with the polynomial 0x07, no reflection and no final XOR. Start from 0. */
#ifndef ROWBOAT_API_TABLESTORE_CRC8_H
#define ROWBOAT_API_TABLESTORE_CRC8_H

#include "base/bytes.h"

/* Multiplies by x^8, which modulo the polynomial is x^2 + x + 1. The two bits that overflow are
 * reduced in the same way. */
static inline uint8_t crc8_add_byte(uint8_t checksum, uint8_t byte)
{
    unsigned sum = checksum ^ byte;
    sum ^= sum >> 6 ^ sum >> 7;
    return (uint8_t)(sum ^ sum << 1 ^ sum << 2);
}

static inline uint8_t crc8_add(uint8_t checksum, struct bytes bytes)
{
    for (size_t index = 0; index < bytes.size; index++) {
        checksum = crc8_add_byte(checksum, bytes.data[index]);
    }
    return checksum;
}

#endif
