#include "base/arena.h"
#include "base/buffer.h"
#include "base/reader.h"
#include "tests/support/test.h"

TEST(encoding, varints_round_trip_at_every_width)
{
    struct buffer buffer = {0};
    for (unsigned shift = 0; shift < 64; shift++) {
        for (uint64_t value = (UINT64_C(1) << shift) - 1; value <= UINT64_C(1) << shift; value++) {
            buffer_clear(&buffer);
            buffer_put_varint(&buffer, value);
            struct reader reader = reader_of(buffer_bytes(&buffer));
            cr_assert_eq(buffer.size, varint_size(value));
            cr_assert_eq(reader_varint(&reader), value);
            cr_assert(reader_finished(&reader));
        }
    }
    buffer_free(&buffer);
}

TEST(encoding, a_short_input_fails_every_later_read)
{
    struct reader reader = reader_of(LITERAL("\x05xyz"));
    cr_assert_eq(reader_bytes(&reader).size, 0);
    cr_assert_eq(reader_byte(&reader), 0);
    cr_assert_not(reader_finished(&reader));
}

TEST(encoding, a_prefix_advances_past_trailing_maximum_bytes)
{
    struct buffer prefix = {0};
    buffer_assign(&prefix, LITERAL("a\xff\xff"));
    buffer_advance_past_prefix(&prefix);
    CHECK_BYTES(buffer_bytes(&prefix), LITERAL("b"));
    buffer_assign(&prefix, LITERAL("\xff"));
    buffer_advance_past_prefix(&prefix);
    cr_assert_eq(prefix.size, 0);
    buffer_free(&prefix);
}

TEST(encoding, quoting_escapes_and_cuts)
{
    cr_assert_str_eq(bytes_quote(LITERAL("a\n\\\0")).text, "a\\x0a\\x5c\\x00");
    uint8_t zeros[1000] = {0};
    struct quoted cut = bytes_quote(bytes_of(zeros, sizeof zeros));
    cr_assert_str_eq(cut.text + strlen(cut.text) - 7, "\\x00...");
}

TEST(arena, copies_survive_later_allocations_of_any_size)
{
    struct arena arena = {0};
    struct bytes first = arena_copy(&arena, LITERAL("first"));
    for (size_t size = 1; size < MIB; size *= 3) {
        memset(arena_allocate(&arena, size), 'x', size);
    }
    CHECK_BYTES(first, LITERAL("first"));
    arena_reset(&arena);
    cr_assert_leq(arena.size, 64 * KIB);
    arena_free(&arena);
}
