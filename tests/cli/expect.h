/* expect.h: checks on what the program prints and how it exits. */
#ifndef ROWBOAT_TESTS_CLI_EXPECT_H
#define ROWBOAT_TESTS_CLI_EXPECT_H

#include "tests/support/process.h"

void expect_text(const char *text, const char *expected_part);

/* Runs the program to its end. */
void expect_run(const char *const *arguments, int expected_code, const char *expected_part);

/* Sends the signal, after which the process must exit with 0. */
void expect_clean_stop(pid_t pid, int signal_number, const char *log_path);

#endif
