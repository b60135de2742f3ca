#include "cli/dev_nodes.h"

#include <limits.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "cli/subcommand.h"

/* Longer than a node gives its own calls to end. */
#define STOP_PATIENCE (20 * SECOND)

__attribute__((noreturn)) static void become_node(const char *program, const char *config_path,
                                                  const char *name, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) {
        execl(program, program, "serve", "--config", config_path, "--node", name, (char *)NULL);
        fprintf(stderr, "rowboat: cannot run %s: %m\n", program);
    }
    _exit(EXIT_CODE_FAILED);
}

/* The nodes inherit the mask, so a signal that comes before one is ready for it is not lost. */
static void block_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, signals, NULL);
}

bool dev_nodes_start(struct dev_nodes *nodes, const struct config *config, const char *config_path,
                     struct status *status)
{
    *nodes = (struct dev_nodes){.config = config};
    block_signals(&nodes->signals);
    char program[PATH_MAX];
    int error = uv_exepath(program, &(size_t){sizeof program});
    if (error != 0) {
        return FAIL(status, STATUS_INTERNAL, "cannot find this program: %s", uv_strerror(error));
    }
    pid_t parent = getpid();
    for (size_t index = 0; index < config->node_count; index++) {
        pid_t pid = fork();
        if (pid < 0) {
            return FAIL(status, STATUS_INTERNAL, "cannot start %s: %m", config->nodes[index].name);
        }
        if (pid == 0) {
            become_node(program, config_path, config->nodes[index].name, parent);
        }
        nodes->pids[index] = pid;
        nodes->running_count++;
    }
    return true;
}

static void report_end(struct dev_nodes *nodes, const char *name, int outcome)
{
    if (nodes->stopping && outcome == 0) {
        return;
    }
    if (WIFSIGNALED(outcome)) {
        fprintf(stderr, "rowboat: %s was ended by signal %d\n", name, WTERMSIG(outcome));
    } else {
        fprintf(stderr, "rowboat: %s exited with code %d\n", name, WEXITSTATUS(outcome));
    }
    /* Killing nodes is what `dev` is for, and the news of one may come after the stop. */
    bool was_killed = WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL;
    nodes->stopped_badly |= nodes->stopping && !was_killed;
}

static void collect_ended(struct dev_nodes *nodes)
{
    for (size_t index = 0; index < nodes->config->node_count; index++) {
        int outcome = 0;
        if (nodes->pids[index] != 0 && waitpid(nodes->pids[index], &outcome, WNOHANG) > 0) {
            nodes->pids[index] = 0;
            nodes->running_count--;
            report_end(nodes, nodes->config->nodes[index].name, outcome);
        }
    }
}

bool dev_nodes_wait(struct dev_nodes *nodes, int64_t timeout_micros)
{
    struct timespec timeout = {timeout_micros / SECOND, timeout_micros % SECOND * 1000};
    int signal_number = sigtimedwait(&nodes->signals, NULL, &timeout);
    if (signal_number == SIGCHLD) {
        collect_ended(nodes);
    } else if (signal_number > 0) {
        nodes->stopping = true;
    }
    return signal_number > 0;
}

static void signal_all(const struct dev_nodes *nodes, int signal_number)
{
    for (size_t index = 0; index < nodes->config->node_count; index++) {
        if (nodes->pids[index] != 0) {
            kill(nodes->pids[index], signal_number);
        }
    }
}

bool dev_nodes_stop(struct dev_nodes *nodes)
{
    nodes->stopping = true;
    signal_all(nodes, SIGTERM);
    signal_all(nodes, SIGCONT); /* Someone may have paused one. */
    while (nodes->running_count > 0) {
        if (!dev_nodes_wait(nodes, STOP_PATIENCE)) {
            nodes->stopped_badly = true;
            signal_all(nodes, SIGKILL);
        }
    }
    return !nodes->stopped_badly;
}
