#include "api/tablestore/crc8.h"
#include "api/tablestore/plain_buffer.h"
#include "base/random.h"
#include "tests/support/test.h"

/* The key k = "a", with the column n incremented by 10. */
#define INCREMENT                                                               \
    "\x75\0\0\0\x01\x03\x04\x01\0\0\0k\x05\x06\0\0\0\x03\x01\0\0\0\x61\x0a\x51" \
    "\x02\x03\x04\x01\0\0\0n\x05\x09\0\0\0\0\x0a\0\0\0\0\0\0\0\x06\x04\x0a\xa9\x09\xea"

static bool decodes(struct bytes encoded)
{
    struct arena arena = {0};
    struct plain_row row;
    struct status status;
    bool decoded = plain_buffer_decode(encoded, &arena, &row, &status);
    arena_free(&arena);
    return decoded;
}

TEST(tablestore_encoding, the_checksum_is_long_division)
{
    cr_assert_eq(crc8_add(0, LITERAL("123456789")), 0xf4);
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        unsigned remainder = byte;
        for (int bit = 0; bit < 8; bit++) {
            remainder = remainder & 0x80 ? remainder << 1 ^ 0x107 : remainder << 1;
        }
        CHECK(crc8_add_byte(0, (uint8_t)byte) == remainder, "byte %u", byte);
    }
}

TEST(tablestore_encoding, the_checksum_of_words_is_that_of_their_bytes)
{
    struct random random = {1};
    uint8_t data[300];
    uint8_t expected = 0x5a;
    for (size_t size = 1; size <= sizeof data; size++) {
        data[size - 1] = (uint8_t)random_next(&random);
        expected = crc8_add_byte(expected, data[size - 1]);
        CHECK(crc8_add(0x5a, bytes_of(data, size)) == expected, "%zu bytes", size);
    }
}

TEST(tablestore_encoding, a_known_row_is_read_and_written)
{
    struct arena arena = {0};
    struct plain_row row;
    struct status status;
    CHECK(plain_buffer_decode(LITERAL(INCREMENT), &arena, &row, &status), "%s", status.message);
    CHECK(row.key.count == 1 && row.attributes.count == 1 && !row.is_delete, "the shape");
    CHECK_BYTES(row.key.cells[0].value.bytes, LITERAL("a"));
    cr_assert_eq(row.attributes.cells[0].operation, PLAIN_INCREMENT);
    cr_assert_eq(row.attributes.cells[0].value.integer, 10);

    struct buffer encoded = {0};
    struct typed_cell key = {.name = row.key.cells[0].name, .value = row.key.cells[0].value};
    struct plain_writer writer = plain_writer_begin(&encoded, (struct typed_cells){&key, 1});
    plain_writer_add(&writer, &row.attributes.cells[0]);
    plain_writer_end(&writer);
    CHECK_BYTES(buffer_bytes(&encoded), LITERAL(INCREMENT));
    buffer_free(&encoded);
    arena_free(&arena);
}

TEST(tablestore_encoding, any_flipped_bit_or_cut_is_refused)
{
    uint8_t copy[] = INCREMENT;
    size_t size = sizeof copy - 1;
    for (size_t bit = 0; bit < size * 8; bit++) {
        copy[bit / 8] ^= 1 << bit % 8;
        CHECK(!decodes(bytes_of(copy, size)), "bit %zu", bit);
        copy[bit / 8] ^= 1 << bit % 8;
        CHECK(!decodes(bytes_of(copy, bit / 8)), "%zu bytes", bit / 8);
    }
}

TEST(tablestore_encoding, only_zeros_may_follow_a_row)
{
    cr_assert(decodes(LITERAL(INCREMENT "\0\0\0")));
    cr_assert(!decodes(LITERAL(INCREMENT "\0\1")));
}

TEST(tablestore_encoding, values_that_cannot_be_stored_are_refused)
{
    struct bytes values[] = {
        LITERAL("\x06"),                     /* NULL */
        LITERAL("\x09"),                     /* INF_MIN */
        LITERAL("\x03\x02\0\0\0\xc0\x80"),   /* Not UTF-8. */
        LITERAL("\x01\0\0\0\0\0\0\xf0\x7f"), /* Infinity. */
        LITERAL("\x02\x01\x01"),             /* Too long. */
        BYTES_EMPTY,
    };
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        struct typed_value value;
        struct status status;
        cr_assert(!plain_buffer_decode_value(values[index], &value, &status), "value %zu", index);
    }
}
