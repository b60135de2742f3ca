/* runtime.h: time, randomness and threads, as a node sees them.
 *
 * A node's logic runs on one thread, "the loop". The server supplies a runtime built on libuv and
 * the simulation supplies a seeded one, so the same code runs in both. Unless a comment says
 * otherwise, everything in Rowboat is called on the loop. */
#ifndef ROWBOAT_BASE_RUNTIME_H
#define ROWBOAT_BASE_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/random.h"
#include "base/status.h"

/* Each lane is one thread, which runs its jobs in order. */
enum lane {
    LANE_LOG,      /* Writes and syncs the Raft log. */
    LANE_DATABASE, /* The one SQLite writer. */
    LANE_READ,     /* Reads that may wait for the disk. */
    LANE_COUNT,
};

/* Slow work. The submitter owns the job and keeps it alive until `finish`. */
struct job {
    void (*run)(struct job *job);    /* On the lane's thread. */
    void (*finish)(struct job *job); /* On the loop, afterwards, in the lane's order. */
    TAILQ_ENTRY(job) link;           /* The runtime's. */
};

struct timer {
    struct runtime *runtime;
    void (*fire)(void *context);
    void *context;
    bool armed;
    int64_t deadline;
    uint64_t sequence; /* Orders timers with one deadline. */
    RB_ENTRY(timer) link;
};

/* A provider embeds this struct, zeroes it and sets the fields down to `logger`. It shuts down by
 * waiting for running jobs and dropping the rest, with no further `finish`, and only then are the
 * jobs' owners destroyed. To them a shutdown is the same as a crash. */
struct runtime {
    int64_t (*monotonic_micros)(struct runtime *runtime); /* From any thread. */
    int64_t (*wall_micros)(struct runtime *runtime);
    void (*submit)(struct runtime *runtime, enum lane lane, struct job *job);
    void (*halt)(struct runtime *runtime); /* From any thread. Does not return. */
    struct random random;
    struct logger logger;

    struct metrics metrics; /* The provider frees them. */
    RB_HEAD(timer_tree, timer) timers;
    uint64_t timer_sequence;
};

static inline int64_t runtime_now(struct runtime *runtime)
{
    return runtime->monotonic_micros(runtime);
}

/* Logs why the node cannot go on, and stops it. From any thread. */
__attribute__((noreturn)) void runtime_halt(struct runtime *runtime, const struct status *cause);

/* For the provider, once a turn, after input and before it waits. Fires the timers that are due
 * and returns the monotonic time of the next one, or INT64_MAX. */
int64_t runtime_fire_timers(struct runtime *runtime);

void timer_init(struct timer *timer, struct runtime *runtime, void (*fire)(void *context),
                void *context);

/* Fires once, after `delay_micros` and never in this turn, so 0 lets waiting input go first.
 * Replaces an earlier setting. */
void timer_start(struct timer *timer, int64_t delay_micros);

/* Fires at the end of this turn, which is how work that arrives together is batched. */
void timer_start_this_turn(struct timer *timer);

/* Harmless on a timer that is not armed. Call it before freeing one. */
void timer_stop(struct timer *timer);

#endif
