#include "model/typed_value.h"
#include "tests/support/test.h"

TEST(typed_value, only_a_stored_integer_has_8_bytes)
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
