#include "tests/support/simulated_runtime.h"

#include "base/memory.h"
#include "tests/support/test.h"

#define WALL_CLOCK_START (20000 * DAY)
#define DEFAULT_MAX_RUN_DELAY (2 * MILLISECOND)
#define MAX_FINISH_DELAY (MILLISECOND / 4)

struct simulated_event {
    struct simulator *simulator;
    struct timer timer;
    void (*fire)(void *context, struct bytes data);
    void *context;
    TAILQ_ENTRY(simulated_event) link;
    size_t size;
    uint8_t data[];
};

static struct simulated_runtime *simulated(struct runtime *runtime)
{
    return CONTAINER_OF(runtime, struct simulated_runtime, runtime);
}

static int64_t world_micros(struct runtime *world)
{
    return CONTAINER_OF(world, struct simulator, world)->now;
}

static int64_t monotonic_micros(struct runtime *runtime)
{
    return simulated(runtime)->simulator->now;
}

static int64_t wall_micros(struct runtime *runtime)
{
    return WALL_CLOCK_START + monotonic_micros(runtime) + simulated(runtime)->wall_offset;
}

static void start_unless_armed(struct timer *timer, int64_t max_delay)
{
    if (!timer->armed) {
        timer_start(timer, (int64_t)random_below(&timer->runtime->random, max_delay + 1));
    }
}

static void schedule_lane(struct simulated_lane *lane)
{
    if (!TAILQ_EMPTY(&lane->to_run)) {
        start_unless_armed(&lane->run_timer, lane->max_delay);
    }
    if (!TAILQ_EMPTY(&lane->to_finish)) {
        start_unless_armed(&lane->finish_timer, MAX_FINISH_DELAY);
    }
}

static void run_job(void *context)
{
    struct simulated_lane *lane = context;
    struct job *job = TAILQ_FIRST(&lane->to_run);
    TAILQ_REMOVE(&lane->to_run, job, link);
    job->run(job);
    TAILQ_INSERT_TAIL(&lane->to_finish, job, link);
    schedule_lane(lane);
}

static void finish_job(void *context)
{
    struct simulated_lane *lane = context;
    struct job *job = TAILQ_FIRST(&lane->to_finish);
    TAILQ_REMOVE(&lane->to_finish, job, link);
    schedule_lane(lane);
    job->finish(job);
}

static void submit(struct runtime *runtime, enum lane lane_id, struct job *job)
{
    if (simulated(runtime)->running) {
        struct simulated_lane *lane = &simulated(runtime)->lanes[lane_id];
        TAILQ_INSERT_TAIL(&lane->to_run, job, link);
        schedule_lane(lane);
    }
}

static void halt(struct runtime *runtime)
{
    struct simulator *simulator = simulated(runtime)->simulator;
    CHECK(simulated(runtime)->halted != NULL && simulator->after_halt != NULL,
          "%s halted unexpectedly; its log says why", runtime->logger.name);
    simulator->halting = simulated(runtime);
    longjmp(*simulator->after_halt, 1);
}

void simulated_runtime_start(struct simulated_runtime *runtime, struct simulator *simulator,
                             const char *name)
{
    CHECK(!runtime->running, "%s is already running", name);
    runtime->runtime = (struct runtime){
        .monotonic_micros = monotonic_micros,
        .wall_micros = wall_micros,
        .submit = submit,
        .halt = halt,
        .random = {random_next(&simulator->world.random)},
        .logger = {simulator->world.logger.stream, name},
    };
    for (size_t index = 0; index < LANE_COUNT; index++) {
        struct simulated_lane *lane = &runtime->lanes[index];
        lane->max_delay = DEFAULT_MAX_RUN_DELAY;
        TAILQ_INIT(&lane->to_run);
        TAILQ_INIT(&lane->to_finish);
        timer_init(&lane->run_timer, &simulator->world, run_job, lane);
        timer_init(&lane->finish_timer, &simulator->world, finish_job, lane);
    }
    runtime->simulator = simulator;
    runtime->running = true;
    TAILQ_INSERT_TAIL(&simulator->runtimes, runtime, link);
}

static void stop_lanes(struct simulated_runtime *runtime)
{
    for (size_t index = 0; index < LANE_COUNT; index++) {
        timer_stop(&runtime->lanes[index].run_timer);
        timer_stop(&runtime->lanes[index].finish_timer);
    }
}

void simulated_runtime_pause(struct simulated_runtime *runtime)
{
    runtime->paused = true;
    stop_lanes(runtime);
}

void simulated_runtime_resume(struct simulated_runtime *runtime)
{
    runtime->paused = false;
    for (size_t index = 0; index < LANE_COUNT; index++) {
        schedule_lane(&runtime->lanes[index]);
    }
}

void simulated_runtime_crash(struct simulated_runtime *runtime)
{
    if (!runtime->running) {
        return;
    }
    runtime->running = false;
    runtime->paused = false;
    TAILQ_REMOVE(&runtime->simulator->runtimes, runtime, link);
    stop_lanes(runtime);
    while (!RB_EMPTY(&runtime->runtime.timers)) {
        timer_stop(RB_ROOT(&runtime->runtime.timers));
    }
}

void simulator_init(struct simulator *simulator, uint64_t seed)
{
    *simulator = (struct simulator){
        .world = {.monotonic_micros = world_micros, .random = {seed}, .logger.name = "test"},
        .now = SECOND,
    };
    TAILQ_INIT(&simulator->runtimes);
    TAILQ_INIT(&simulator->events);
}

void simulator_free(struct simulator *simulator)
{
    struct simulated_event *event;
    struct simulated_event *next;
    TAILQ_FOREACH_SAFE (event, &simulator->events, link, next) {
        timer_stop(&event->timer);
        free(event);
    }
    TAILQ_INIT(&simulator->events);
}

/* The event stays listed while it fires, so that it is not leaked if a halt cuts it short. */
static void fire_event(void *context)
{
    struct simulated_event *event = context;
    event->fire(event->context, bytes_of(event->data, event->size));
    TAILQ_REMOVE(&event->simulator->events, event, link);
    free(event);
}

void simulator_schedule(struct simulator *simulator, int64_t delay,
                        void (*fire)(void *context, struct bytes data), void *context,
                        const struct bytes *parts, size_t part_count)
{
    size_t size = bytes_total_size(parts, part_count);
    struct simulated_event *event = memory_allocate(sizeof *event + size);
    *event = (struct simulated_event){.simulator = simulator, .fire = fire, .context = context};
    for (size_t index = 0; index < part_count; index++) {
        bytes_copy_to(event->data + event->size, parts[index]);
        event->size += parts[index].size;
    }
    TAILQ_INSERT_TAIL(&simulator->events, event, link);
    timer_init(&event->timer, &simulator->world, fire_event, event);
    timer_start(&event->timer, delay);
}

static int64_t first_deadline(const struct runtime *runtime)
{
    int64_t deadline = INT64_MAX;
    for (struct timer *timer = RB_ROOT(&runtime->timers); timer != NULL;
         timer = RB_LEFT(timer, link)) {
        deadline = timer->deadline;
    }
    return deadline;
}

static int64_t next_deadline(const struct simulator *simulator)
{
    int64_t deadline = first_deadline(&simulator->world);
    struct simulated_runtime *runtime;
    TAILQ_FOREACH (runtime, &simulator->runtimes, link) {
        int64_t own = runtime->paused ? INT64_MAX : first_deadline(&runtime->runtime);
        deadline = MIN(deadline, own);
    }
    return deadline;
}

static void fire_all(struct simulator *simulator)
{
    runtime_fire_timers(&simulator->world);
    struct simulated_runtime *runtime;
    TAILQ_FOREACH (runtime, &simulator->runtimes, link) {
        if (!runtime->paused) {
            runtime_fire_timers(&runtime->runtime);
        }
    }
}

static void run_turn(struct simulator *simulator)
{
    jmp_buf after_halt;
    simulator->after_halt = &after_halt;
    if (setjmp(after_halt) == 0) {
        fire_all(simulator);
        simulator->after_halt = NULL;
    } else {
        simulator->after_halt = NULL;
        simulated_runtime_crash(simulator->halting);
        simulator->halting->halted(simulator->halting);
    }
}

bool simulator_run_until(struct simulator *simulator, bool (*done)(void *context), void *context,
                         int64_t limit)
{
    int64_t end = simulator->now + limit;
    while (!done(context)) {
        int64_t deadline = next_deadline(simulator);
        if (deadline > end) {
            simulator->now = end;
            return false;
        }
        simulator->now = MAX(simulator->now, deadline);
        run_turn(simulator);
    }
    return true;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

void simulator_run_for(struct simulator *simulator, int64_t duration)
{
    simulator_run_until(simulator, never, NULL, duration);
}
