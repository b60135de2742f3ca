/* simulated_runtime.h: any number of runtimes on one thread and one clock, driven by a seed.
 *
 * Code takes no simulated time. A job runs after one seeded delay and finishes after another, so a
 * crash can fall before it, or between its effects and their report. */
#ifndef ROWBOAT_TESTS_SUPPORT_SIMULATED_RUNTIME_H
#define ROWBOAT_TESTS_SUPPORT_SIMULATED_RUNTIME_H

#include <setjmp.h>

#include "base/bytes.h"
#include "base/runtime.h"

struct simulated_event;

struct simulator {
    /* The test's own runtime, which never crashes: use its timers and its generator. It has no
     * lanes. Set its logger's stream before starting the other runtimes to see their logs. */
    struct runtime world;
    int64_t now;

    /* The rest is private. */
    TAILQ_HEAD(, simulated_runtime) runtimes;
    TAILQ_HEAD(, simulated_event) events;
    jmp_buf *after_halt;
    struct simulated_runtime *halting;
};

struct simulated_lane {
    int64_t max_delay; /* Before a job runs. A test may change it at any time. */

    /* The rest is private. */
    TAILQ_HEAD(, job) to_run;
    TAILQ_HEAD(, job) to_finish;
    struct timer run_timer;
    struct timer finish_timer;
};

struct simulated_runtime {
    struct runtime runtime;
    int64_t wall_offset; /* A test may step the wall clock at any time. */
    /* Called once the runtime has halted and crashed. If NULL, a halt fails the test. */
    void (*halted)(struct simulated_runtime *runtime);
    bool running;
    bool paused;
    struct simulated_lane lanes[LANE_COUNT];

    /* The rest is private. */
    struct simulator *simulator;
    TAILQ_ENTRY(simulated_runtime) link;
};

void simulator_init(struct simulator *simulator, uint64_t seed);

/* Drops the events that have not fired. */
void simulator_free(struct simulator *simulator);

/* Calls `fire` after `delay`, with a copy of the parts joined together. */
void simulator_schedule(struct simulator *simulator, int64_t delay,
                        void (*fire)(void *context, struct bytes data), void *context,
                        const struct bytes *parts, size_t part_count);

void simulator_run_for(struct simulator *simulator, int64_t duration);

/* Asks `done` after every turn. Returns false if it still says no after `limit` has passed. */
bool simulator_run_until(struct simulator *simulator, bool (*done)(void *context), void *context,
                         int64_t limit);

/* Starts a zeroed or crashed runtime, keeping `wall_offset` and `halted`. `name` is borrowed. */
void simulated_runtime_start(struct simulated_runtime *runtime, struct simulator *simulator,
                             const char *name);

/* As SIGSTOP and SIGCONT do: in between, the runtime's timers and jobs wait. */
void simulated_runtime_pause(struct simulated_runtime *runtime);
void simulated_runtime_resume(struct simulated_runtime *runtime);

/* Drops the runtime's jobs and timers, after which their owners may be destroyed. Harmless if it
 * is not running. Not for use from the runtime's own callbacks. */
void simulated_runtime_crash(struct simulated_runtime *runtime);

#endif
