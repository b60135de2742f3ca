/* process.h: runs the binary that $ROWBOAT names. Any trouble fails the test. */
#ifndef ROWBOAT_TESTS_SUPPORT_PROCESS_H
#define ROWBOAT_TESTS_SUPPORT_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* For example ARGUMENTS("serve", "--data", path). */
#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Waits for something that must come true. The bound only keeps a failing test from hanging. */
#define AWAIT(condition, ...)                                  \
    for (int64_t deadline = await_deadline(); !(condition);) { \
        CHECK(await_pause(deadline), __VA_ARGS__);             \
    }

int64_t await_deadline(void);
bool await_pause(int64_t deadline);

/* Appends the child's stdout and stderr to `log_path`. The child is killed if the calling thread
 * ends first. */
pid_t process_start(const char *const *arguments, const char *log_path);

/* As in a shell. */
#define EXIT_CODE_OF_SIGNAL(signal_number) (128 + (signal_number))

/* The exit code, or that of the signal that ended it. */
int process_wait(pid_t pid);

/* The same without waiting. False while the child runs. */
bool process_has_ended(pid_t pid, int *exit_code_out);

/* Runs a command to its end. The caller frees *output_out, its stdout and stderr together. */
int process_run(const char *const *arguments, char **output_out);

/* The whole file as a string, which the caller frees. */
char *read_text_file(const char *path);
void write_text_file(const char *path, const char *text);

#endif
