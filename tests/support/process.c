#include "tests/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"
#include "tests/support/test.h"

#define AWAIT_BOUND MINUTE
#define AWAIT_INTERVAL (10 * MILLISECOND)

enum {
    MAX_ARGUMENTS = 16,
    EXIT_CODE_NOT_RUN = 127,
};

static int64_t now_micros(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

int64_t await_deadline(void)
{
    return now_micros() + AWAIT_BOUND;
}

bool await_pause(int64_t deadline)
{
    usleep(AWAIT_INTERVAL);
    return now_micros() < deadline;
}

pid_t process_start(const char *const *arguments, const char *log_path)
{
    const char *command[MAX_ARGUMENTS + 2] = {getenv("ROWBOAT")};
    CHECK(command[0] != NULL && access(command[0], X_OK) == 0, "$ROWBOAT must name the binary");
    for (size_t index = 0; arguments[index] != NULL; index++) {
        CHECK(index < MAX_ARGUMENTS, "too many arguments");
        command[index + 1] = arguments[index];
    }
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    CHECK(log >= 0, "cannot open %s", log_path);

    pid_t pid = fork();
    CHECK(pid >= 0, "cannot fork");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        execv(command[0], (char *const *)command);
        _exit(EXIT_CODE_NOT_RUN);
    }
    close(log);
    return pid;
}

bool process_has_ended(pid_t pid, int *exit_code_out)
{
    int outcome = 0;
    pid_t ended = waitpid(pid, &outcome, WNOHANG);
    CHECK(ended >= 0, "cannot wait for process %d: %s", pid, strerror(errno));
    *exit_code_out =
        WIFSIGNALED(outcome) ? EXIT_CODE_OF_SIGNAL(WTERMSIG(outcome)) : WEXITSTATUS(outcome);
    return ended == pid;
}

int process_wait(pid_t pid)
{
    int exit_code;
    AWAIT(process_has_ended(pid, &exit_code), "process %d did not end", pid);
    return exit_code;
}

int process_run(const char *const *arguments, char **output_out)
{
    char *directory = test_make_directory();
    char *log_path = memory_format("%s/output", directory);
    int exit_code = process_wait(process_start(arguments, log_path));
    *output_out = read_text_file(log_path);
    free(log_path);
    test_remove_directory(directory);
    return exit_code;
}

char *read_text_file(const char *path)
{
    FILE *file = fopen(path, "re");
    CHECK(file != NULL, "cannot open %s", path);
    char *text = NULL;
    if (getdelim(&text, &(size_t){0}, '\0', file) < 0) {
        free(text);
        text = memory_copy_string("");
    }
    fclose(file);
    return text;
}

void write_text_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}
