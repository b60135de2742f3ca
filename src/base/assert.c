#include "base/assert.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BACKTRACE_DEPTH = 48
};

void assert_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "rowboat: %s:%d: assertion failed: %s\n", file, line, condition);
    void *frames[BACKTRACE_DEPTH];
    backtrace_symbols_fd(frames, backtrace(frames, BACKTRACE_DEPTH), STDERR_FILENO);
    abort();
}
