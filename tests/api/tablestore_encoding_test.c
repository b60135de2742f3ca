#include "api/tablestore/crc8.h"
#include "api/tablestore/plain_buffer.h"
#include "base/random.h"
#include "model/command.h"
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
    plain_buffer_put_row(&encoded, &row);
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

TEST(tablestore_encoding, only_a_stored_integer_has_8_bytes)
{
    struct typed_value values[16] = {
        typed_integer(-1),
        {.type = VALUE_DOUBLE, .real = -1.5},
        {.type = VALUE_BOOLEAN, .integer = 1},
    };
    for (size_t index = 3; index < COUNT_OF(values); index++) {
        values[index].type = VALUE_BINARY;
        values[index].bytes = bytes_of("\0\0\0\0\0\0\0\0\0\0\0\0", index - 3);
    }
    struct arena arena = {0};
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        struct bytes stored = typed_value_encode(values[index], &arena);
        struct typed_value decoded = typed_value_decode(stored);
        cr_assert_eq(stored.size == 8, index == 0);
        cr_assert_eq(decoded.type, values[index].type);
        cr_assert_eq(typed_value_compare(decoded, values[index]), 0);
    }
    arena_free(&arena);
}

static bool command_survives(struct row_terms terms)
{
    struct row_write row = {.key = LITERAL("8 bytes!")};
    struct command command = {
        .kind = COMMAND_TYPED_WRITE,
        .rows = &row,
        .row_count = 1,
        .terms = &terms,
    };
    struct buffer encoded = {0};
    struct arena arena = {0};
    command_encode(&command, &encoded);
    bool decoded = command_decode(buffer_bytes(&encoded), &arena, &command);
    arena_free(&arena);
    buffer_free(&encoded);
    return decoded;
}

TEST(tablestore_encoding, a_command_keeps_to_its_limits)
{
    cr_assert(command_survives((struct row_terms){.generated_end = 8}));
    cr_assert(!command_survives((struct row_terms){.generated_end = 7}));
    cr_assert(!command_survives((struct row_terms){.generated_end = 9}));

    struct typed_condition chain[CONDITION_MAX_NODES + 1] = {0};
    for (size_t index = 0; index < CONDITION_MAX_NODES; index++) {
        chain[index] = (struct typed_condition){.children = &chain[index + 1], .child_count = 1};
    }
    cr_assert(command_survives((struct row_terms){.condition = chain[1]}));
    cr_assert(!command_survives((struct row_terms){.condition = chain[0]}));
}
