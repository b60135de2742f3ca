/* event_loop.c: a turn is libuv's input callbacks, then the runtime's timers, then a wait. */
#include "net/event_loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/memory.h"
#include "net/vigil.h"

#define READ_BUFFER_SIZE (128 * KIB)

TAILQ_HEAD(job_queue, job);

struct worker {
    struct event_loop *loop;
    uv_thread_t thread;
    uv_cond_t wake;
    struct job_queue waiting;
    struct vigil vigil; /* Zeroed if it keeps none. */
};

struct event_loop {
    struct runtime runtime;
    uv_loop_t uv;
    uv_prepare_t end_of_turn;
    uv_timer_t alarm; /* Ends the wait when the next of the runtime's timers is due. */
    uv_async_t jobs_ran;
    char *read_buffer;
    struct vigil vigil; /* Zeroed if it keeps none. */

    uv_mutex_t lock; /* Guards the job queues, and changes to `lanes_stopped`. */
    struct worker workers[LANE_COUNT];
    struct job_queue ran;
    bool lanes_stopped;
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* CLOCK_BOOTTIME goes on counting while the machine is suspended, as the other nodes' clocks do. */
static int64_t monotonic_micros(struct runtime *runtime)
{
    (void)runtime;
    return read_clock(CLOCK_BOOTTIME);
}

static int64_t wall_micros(struct runtime *runtime)
{
    (void)runtime;
    return read_clock(CLOCK_REALTIME);
}

/* Skips the exit handlers, because other threads are still running. */
static void halt(struct runtime *runtime)
{
    (void)runtime;
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

static void submit(struct runtime *runtime, enum lane lane, struct job *job)
{
    struct event_loop *loop = CONTAINER_OF(runtime, struct event_loop, runtime);
    struct worker *worker = &loop->workers[lane];
    if (loop->lanes_stopped) {
        return;
    }
    uv_mutex_lock(&loop->lock);
    TAILQ_INSERT_TAIL(&worker->waiting, job, link);
    uv_mutex_unlock(&loop->lock);
    uv_cond_signal(&worker->wake);
}

/* Returns NULL once the lanes have stopped. */
static struct job *await_job(struct worker *worker)
{
    struct event_loop *loop = worker->loop;
    uv_mutex_lock(&loop->lock);
    while (!loop->lanes_stopped && TAILQ_EMPTY(&worker->waiting)) {
        uv_cond_wait(&worker->wake, &loop->lock);
    }
    struct job *job = loop->lanes_stopped ? NULL : TAILQ_FIRST(&worker->waiting);
    if (job != NULL) {
        TAILQ_REMOVE(&worker->waiting, job, link);
    }
    uv_mutex_unlock(&loop->lock);
    return job;
}

static void run_lane(void *context)
{
    struct worker *worker = context;
    struct event_loop *loop = worker->loop;
    for (struct job *job = await_job(worker); job != NULL; job = await_job(worker)) {
        job->run(job);
        uv_mutex_lock(&loop->lock);
        TAILQ_INSERT_TAIL(&loop->ran, job, link);
        uv_mutex_unlock(&loop->lock);
        uv_async_send(&loop->jobs_ran);
        if (worker->vigil.has_work != NULL) {
            vigil_keep(&worker->vigil);
        }
    }
}

static void finish_jobs(uv_async_t *jobs_ran)
{
    struct event_loop *loop = CONTAINER_OF(jobs_ran, struct event_loop, jobs_ran);
    if (loop->lanes_stopped) {
        return;
    }
    struct job_queue ran = TAILQ_HEAD_INITIALIZER(ran);
    uv_mutex_lock(&loop->lock);
    TAILQ_CONCAT(&ran, &loop->ran, link);
    uv_mutex_unlock(&loop->lock);

    while (!loop->lanes_stopped && !TAILQ_EMPTY(&ran)) {
        struct job *job = TAILQ_FIRST(&ran);
        TAILQ_REMOVE(&ran, job, link);
        job->finish(job);
    }
}

static void start_lane(struct event_loop *loop, enum lane lane, const char *name)
{
    struct worker *worker = &loop->workers[lane];
    worker->loop = loop;
    TAILQ_INIT(&worker->waiting);
    int error = uv_cond_init(&worker->wake) || uv_thread_create(&worker->thread, run_lane, worker);
    ASSERT(error == 0);
    pthread_setname_np(worker->thread, name);
}

static void on_alarm(uv_timer_t *alarm)
{
    (void)alarm;
}

static void set_alarm(struct event_loop *loop, int64_t next)
{
    if (next == INT64_MAX) {
        uv_timer_stop(&loop->alarm);
        return;
    }
    /* Rounded up, except for the single microsecond that stands for "next turn". */
    int64_t delay = next - runtime_now(&loop->runtime);
    uv_update_time(&loop->uv);
    uv_timer_start(&loop->alarm, on_alarm, delay <= 1 ? 0 : howmany(delay, MILLISECOND), 0);
}

static void end_turn(uv_prepare_t *end_of_turn)
{
    struct event_loop *loop = CONTAINER_OF(end_of_turn, struct event_loop, end_of_turn);
    set_alarm(loop, runtime_fire_timers(&loop->runtime));
    if (loop->vigil.has_work != NULL && uv_backend_timeout(&loop->uv) != 0) {
        vigil_keep(&loop->vigil);
    }
}

struct event_loop *event_loop_create(struct logger logger)
{
    signal(SIGPIPE, SIG_IGN);

    struct event_loop *loop = NEW(struct event_loop);
    loop->runtime = (struct runtime){
        .monotonic_micros = monotonic_micros,
        .wall_micros = wall_micros,
        .submit = submit,
        .halt = halt,
        .logger = logger,
    };
    loop->read_buffer = memory_allocate(READ_BUFFER_SIZE);
    TAILQ_INIT(&loop->ran);

    struct random *seed = &loop->runtime.random;
    int error = uv_random(NULL, NULL, seed, sizeof *seed, 0, NULL) || uv_loop_init(&loop->uv) ||
                uv_mutex_init(&loop->lock) ||
                uv_async_init(&loop->uv, &loop->jobs_ran, finish_jobs);
    ASSERT(error == 0);
    uv_timer_init(&loop->uv, &loop->alarm);
    uv_prepare_init(&loop->uv, &loop->end_of_turn);
    uv_prepare_start(&loop->end_of_turn, end_turn);

    start_lane(loop, LANE_LOG, "log");
    start_lane(loop, LANE_DATABASE, "database");
    start_lane(loop, LANE_READ, "read");
    return loop;
}

struct runtime *event_loop_runtime(struct event_loop *loop)
{
    return &loop->runtime;
}

uv_loop_t *event_loop_uv(struct event_loop *loop)
{
    return &loop->uv;
}

uv_buf_t event_loop_read_buffer(struct event_loop *loop)
{
    return uv_buf_init(loop->read_buffer, READ_BUFFER_SIZE);
}

static bool has_input(void *context)
{
    struct event_loop *loop = context;
    return poll(&(struct pollfd){.fd = uv_backend_fd(&loop->uv), .events = POLLIN}, 1, 0) != 0;
}

static bool has_job(void *context)
{
    struct worker *worker = context;
    uv_mutex_lock(&worker->loop->lock);
    bool found = !TAILQ_EMPTY(&worker->waiting);
    uv_mutex_unlock(&worker->loop->lock);
    return found;
}

void event_loop_be_vigilant(struct event_loop *loop)
{
    struct worker *writer = &loop->workers[LANE_LOG];
    loop->vigil = (struct vigil){.runtime = &loop->runtime, .has_work = has_input, .context = loop};
    writer->vigil =
        (struct vigil){.runtime = &loop->runtime, .has_work = has_job, .context = writer};
}

void event_loop_run(struct event_loop *loop)
{
    uv_run(&loop->uv, UV_RUN_DEFAULT);
}

void event_loop_stop(struct event_loop *loop)
{
    uv_stop(&loop->uv);
}

void event_loop_stop_lanes(struct event_loop *loop)
{
    if (loop->lanes_stopped) {
        return;
    }
    uv_mutex_lock(&loop->lock);
    loop->lanes_stopped = true;
    uv_mutex_unlock(&loop->lock);
    for (struct worker *worker = loop->workers; worker < loop->workers + LANE_COUNT; worker++) {
        uv_cond_signal(&worker->wake);
        uv_thread_join(&worker->thread);
        uv_cond_destroy(&worker->wake);
    }
}

void event_loop_destroy(struct event_loop *loop)
{
    event_loop_stop_lanes(loop);
    uv_close((uv_handle_t *)&loop->end_of_turn, NULL);
    uv_close((uv_handle_t *)&loop->alarm, NULL);
    uv_close((uv_handle_t *)&loop->jobs_ran, NULL);
    while (uv_loop_alive(&loop->uv)) { /* A pending event_loop_stop() cuts the first run short. */
        event_loop_run(loop);
    }
    int error = uv_loop_close(&loop->uv);
    ASSERT(error == 0);
    uv_mutex_destroy(&loop->lock);
    metrics_free(&loop->runtime.metrics);
    free(loop->read_buffer);
    free(loop);
}
