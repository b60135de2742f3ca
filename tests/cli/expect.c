#include "tests/cli/expect.h"

#include <signal.h>

#include "tests/support/test.h"

void expect_text(const char *text, const char *expected_part)
{
    CHECK(strstr(text, expected_part) != NULL, "expected \"%s\" in:\n%s", expected_part, text);
}

void expect_run(const char *const *arguments, int expected_code, const char *expected_part)
{
    char *output;
    int exit_code = process_run(arguments, &output);
    expect_text(output, expected_part);
    CHECK(exit_code == expected_code, "exit code %d, expected %d, after:\n%s", exit_code,
          expected_code, output);
    free(output);
}

void expect_clean_stop(pid_t pid, int signal_number, const char *log_path)
{
    kill(pid, signal_number);
    int exit_code = process_wait(pid);
    CHECK(exit_code == 0, "exit code %d after:\n%s", exit_code, read_text_file(log_path));
}
