/* test.h: Criterion, with a leak check after every test. */
#ifndef ROWBOAT_TESTS_SUPPORT_TEST_H
#define ROWBOAT_TESTS_SUPPORT_TEST_H

#include <criterion/criterion.h>

#include "base/bytes.h"

/* Use in place of Test(). Criterion's workers exit without running LeakSanitizer, so the check has
 * to be part of the test. */
#define TEST(suite, name)                        \
    static void suite##_##name##_body(void);     \
    Test(suite, name, .timeout = 240)            \
    {                                            \
        suite##_##name##_body();                 \
        cr_assert(!test_has_leaked(), "a leak"); \
    }                                            \
    static void suite##_##name##_body(void)

/* A string literal as bytes, embedded NULs included. */
#define LITERAL(text) bytes_of(text, sizeof(text) - 1)

/* Like cr_assert, but free when it holds, for checks inside loops: Criterion reports each passing
 * assertion to its runner. The message is required. */
#define CHECK(condition, ...)            \
    do {                                 \
        if (!(condition)) {              \
            cr_assert_fail(__VA_ARGS__); \
            abort();                     \
        }                                \
    } while (0)

#define CHECK_BYTES(actual, expected) test_check_bytes(actual, expected, __FILE__, __LINE__)

bool test_has_leaked(void);
void test_check_bytes(struct bytes actual, struct bytes expected, const char *file, int line);

/* Makes an empty directory under $TMPDIR. test_remove_directory() deletes it and frees the path. */
char *test_make_directory(void);
void test_remove_directory(char *path);

#endif
