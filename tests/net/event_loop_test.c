#include "tests/net/fixture.h"

struct trace {
    char text[16];
    size_t length;
};

struct step {
    struct trace *trace;
    char letter;
    struct timer timer;
};

struct numbered_job {
    struct job job;
    size_t number;
    size_t *finished_count;
    uv_thread_t ran_on;
};

static void record(void *context)
{
    struct step *step = context;
    step->trace->text[step->trace->length++] = step->letter;
}

static void note_thread(struct job *job)
{
    CONTAINER_OF(job, struct numbered_job, job)->ran_on = uv_thread_self();
}

static void count_in_order(struct job *job)
{
    struct numbered_job *numbered = CONTAINER_OF(job, struct numbered_job, job);
    uv_thread_t loop_thread = uv_thread_self();
    CHECK(!uv_thread_equal(&numbered->ran_on, &loop_thread), "the job ran on the loop");
    CHECK(numbered->number == *numbered->finished_count, "job %zu is early", numbered->number);
    ++*numbered->finished_count;
}

static void submit_jobs(struct fixture *fixture, enum lane lane, size_t count, size_t *finished)
{
    struct runtime *runtime = event_loop_runtime(fixture->loop);
    struct numbered_job *jobs = ARENA_ARRAY(&fixture->arena, struct numbered_job, count);
    for (size_t index = 0; index < count; index++) {
        jobs[index].job = (struct job){.run = note_thread, .finish = count_in_order};
        jobs[index].number = index;
        jobs[index].finished_count = finished;
        runtime->submit(runtime, lane, &jobs[index].job);
    }
}

TEST(event_loop, timers_fire_in_order_unless_stopped)
{
    struct fixture fixture;
    fixture_open(&fixture);
    struct trace trace = {0};
    struct step steps[4];
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        steps[index] = (struct step){.trace = &trace, .letter = (char)('a' + index)};
        timer_init(&steps[index].timer, event_loop_runtime(fixture.loop), record, &steps[index]);
    }
    timer_start(&steps[0].timer, 0);
    timer_start(&steps[1].timer, MILLISECOND);
    timer_start(&steps[2].timer, 5 * MILLISECOND);
    timer_start_this_turn(&steps[3].timer);
    timer_stop(&steps[1].timer);
    RUN_UNTIL(&fixture, trace.length == 3);
    cr_assert_str_eq(trace.text, "dac");
    fixture_close(&fixture);
}

TEST(event_loop, each_lane_finishes_its_jobs_in_order)
{
    struct fixture fixture;
    fixture_open(&fixture);
    size_t finished[LANE_COUNT] = {0};
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        submit_jobs(&fixture, lane, 1000, &finished[lane]);
    }
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        RUN_UNTIL(&fixture, finished[lane] == 1000);
    }
    fixture_close(&fixture);
}

TEST(event_loop, no_job_finishes_after_the_lanes_stop)
{
    struct fixture fixture;
    fixture_open(&fixture);
    size_t finished = 0;
    submit_jobs(&fixture, LANE_LOG, 1000, &finished);
    event_loop_stop_lanes(fixture.loop);
    submit_jobs(&fixture, LANE_LOG, 1, &finished);
    fixture_turn(&fixture);
    fixture_close(&fixture);
    cr_assert_eq(finished, 0);
}
