#include "tests/support/test.h"

#include <ftw.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>

#include "base/memory.h"

bool test_has_leaked(void)
{
#ifdef __SANITIZE_ADDRESS__
    return __lsan_do_recoverable_leak_check() != 0;
#else
    return false;
#endif
}

void test_check_bytes(struct bytes actual, struct bytes expected, const char *file, int line)
{
    CHECK(bytes_equal(actual, expected), "%s:%d: got \"%s\", expected \"%s\"", file, line,
          bytes_quote(actual).text, bytes_quote(expected).text);
}

char *test_make_directory(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = memory_format("%s/rowboat-test-XXXXXX", parent != NULL ? parent : "/tmp");
    CHECK(mkdtemp(path) != NULL, "cannot create %s", path);
    return path;
}

static int remove_entry(const char *path, const struct stat *details, int type, struct FTW *walk)
{
    (void)details;
    (void)type;
    (void)walk;
    return remove(path);
}

void test_remove_directory(char *path)
{
    CHECK(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, "cannot remove %s", path);
    free(path);
}
