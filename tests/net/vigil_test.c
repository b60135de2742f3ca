/* vigil_test.c: how often a thread polls, on a clock that moves only when it is read. */
#include "net/vigil.h"

#include "tests/support/test.h"

enum {
    TURN_COUNT = 10000
};

struct stepping_clock {
    struct runtime runtime;
    int64_t now;
    int64_t step;
    int64_t work_time;
    bool polled;
};

static int64_t step_clock(struct runtime *runtime)
{
    struct stepping_clock *clock = CONTAINER_OF(runtime, struct stepping_clock, runtime);
    clock->now += clock->step;
    return clock->now;
}

static bool work_has_come(void *context)
{
    struct stepping_clock *clock = context;
    clock->polled = true;
    return clock->now >= clock->work_time;
}

/* In how many turns a thread polls, if its work always comes after that delay. */
static size_t count_vigils(int64_t step, int64_t delay)
{
    struct stepping_clock clock = {.runtime.monotonic_micros = step_clock, .step = step};
    struct vigil vigil = {.runtime = &clock.runtime, .has_work = work_has_come, .context = &clock};
    size_t count = 0;
    for (size_t turn = 0; turn < TURN_COUNT; turn++) {
        clock.work_time = clock.now + delay;
        clock.polled = false;
        vigil_keep(&vigil);
        count += clock.polled;
    }
    return count;
}

TEST(vigil, a_busy_thread_always_polls)
{
    cr_assert_eq(count_vigils(50, 100), TURN_COUNT);
}

TEST(vigil, a_quiet_thread_seldom_polls)
{
    size_t count = count_vigils(100, SECOND);
    cr_assert(count > TURN_COUNT / 20 && count < TURN_COUNT / 10);
}

TEST(vigil, a_thread_that_loses_the_processor_hardly_ever_polls)
{
    cr_assert_lt(count_vigils(3 * MILLISECOND, SECOND), TURN_COUNT / 1000);
}
