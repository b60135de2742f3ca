/* vigil_test.c: how long a loop polls, on a clock that moves only when it is read. */
#include "net/vigil.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/support/test.h"

enum {
    TURN_COUNT = 10000
};

struct stepping_clock {
    struct runtime runtime;
    int64_t now;
    int64_t step;
};

static int64_t step_clock(struct runtime *runtime)
{
    struct stepping_clock *clock = CONTAINER_OF(runtime, struct stepping_clock, runtime);
    clock->now += clock->step;
    return clock->now;
}

/* In how many turns a loop with no input polls, if its next timer is `timer_delay` away. */
static size_t count_vigils(int64_t step, int64_t timer_delay)
{
    struct stepping_clock clock = {.runtime.monotonic_micros = step_clock, .step = step};
    struct vigil vigil = {0};
    int descriptor = eventfd(0, 0);
    size_t count = 0;
    for (size_t turn = 0; turn < TURN_COUNT; turn++) {
        int64_t start = clock.now;
        vigil_keep(&vigil, &clock.runtime, descriptor, start + timer_delay);
        count += clock.now - start > step;
    }
    close(descriptor);
    return count;
}

TEST(vigil, a_quiet_loop_seldom_polls)
{
    size_t count = count_vigils(100, SECOND);
    cr_assert(count > TURN_COUNT / 20 && count < TURN_COUNT / 10);
}

TEST(vigil, a_loop_that_loses_the_processor_hardly_ever_polls)
{
    cr_assert_lt(count_vigils(3 * MILLISECOND, SECOND), TURN_COUNT / 1000);
}

TEST(vigil, a_timer_is_not_kept_waiting)
{
    cr_assert_eq(count_vigils(10, 100), 0);
}
