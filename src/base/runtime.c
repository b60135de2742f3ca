#include "base/runtime.h"

#include "base/assert.h"

#define THIS_TURN INT64_MIN

static int compare_timers(const struct timer *left, const struct timer *right)
{
    if (left->deadline != right->deadline) {
        return COMPARE(left->deadline, right->deadline);
    }
    return COMPARE(left->sequence, right->sequence);
}

RB_DEFINE(timer_tree, timer, link, compare_timers)

void runtime_halt(struct runtime *runtime, const struct status *cause)
{
    LOG_ERROR(&runtime->logger, "stopping: %s", cause->message);
    runtime->halt(runtime);
    UNREACHABLE();
}

int64_t runtime_fire_timers(struct runtime *runtime)
{
    int64_t now = runtime_now(runtime);
    for (;;) {
        struct timer *timer = RB_MIN(timer_tree, &runtime->timers);
        if (timer == NULL) {
            return INT64_MAX;
        }
        if (timer->deadline > now) {
            return timer->deadline;
        }
        timer_stop(timer);
        timer->fire(timer->context);
    }
}

void timer_init(struct timer *timer, struct runtime *runtime, void (*fire)(void *context),
                void *context)
{
    *timer = (struct timer){.runtime = runtime, .fire = fire, .context = context};
}

static void arm(struct timer *timer, int64_t deadline)
{
    timer_stop(timer);
    timer->armed = true;
    timer->deadline = deadline;
    timer->sequence = timer->runtime->timer_sequence++;
    RB_INSERT(timer_tree, &timer->runtime->timers, timer);
}

void timer_start(struct timer *timer, int64_t delay_micros)
{
    arm(timer, runtime_now(timer->runtime) + MAX(delay_micros, 1));
}

void timer_start_this_turn(struct timer *timer)
{
    if (!timer->armed || timer->deadline != THIS_TURN) {
        arm(timer, THIS_TURN);
    }
}

void timer_stop(struct timer *timer)
{
    if (timer->armed) {
        RB_REMOVE(timer_tree, &timer->runtime->timers, timer);
        timer->armed = false;
    }
}
