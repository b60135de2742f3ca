#include "bench/runner.h"

#include "base/memory.h"

#define SILENCE_LIMIT_MICROS MINUTE

/* One of the operations in flight, and those that follow it. */
struct slot {
    struct runner *runner;
    void *client;
    struct operation operation;
    struct answer answer;
    int64_t start_micros;
    struct timer due; /* Runs while the operation waits for its time. */
};

struct runner {
    const struct driver *driver;
    struct event_loop *loop;
    struct runtime *runtime;
    struct timer watchdog;
    struct buffer request;
    struct slot *slots;
    size_t slot_count;
    size_t client_count; /* The first so many slots own their clients. */

    /* Of the run under way. */
    struct generator *generator; /* NULL for a lone operation. */
    int64_t start_micros;
    int64_t end_micros;
    int64_t per_second; /* 0 for no timetable. */
    int64_t scheduled_count;
    int64_t last_answer_micros;
    size_t busy_count;
    struct tally tally;
    uint32_t *latencies; /* One for each good operation. */
    size_t latency_capacity;
};

static void start_next(struct slot *slot);

static void count_error(struct tally *tally, const struct status *error)
{
    if (tally->error_count++ == 0) {
        tally->first_error = *error;
    }
}

static void count_good(struct runner *runner, int64_t latency_micros)
{
    runner->latencies = memory_grow(runner->latencies, &runner->latency_capacity,
                                    runner->tally.good_count + 1, sizeof *runner->latencies);
    runner->latencies[runner->tally.good_count++] = (uint32_t)latency_micros;
}

static void on_message(void *context, struct bytes message)
{
    struct slot *slot = context;
    const struct driver_method *method = &slot->runner->driver->methods[slot->operation.kind];
    method->check(&slot->operation, message, &slot->answer);
}

static void on_finished(void *context, const struct status *status, struct bytes details)
{
    (void)details;
    struct slot *slot = context;
    struct runner *runner = slot->runner;
    runner->last_answer_micros = runtime_now(runner->runtime);
    if (status->code != STATUS_OK) {
        count_error(&runner->tally, status);
    } else if (!answer_is_right(&slot->answer, &slot->operation)) {
        count_error(&runner->tally, &(struct status){STATUS_DATA_LOSS, "a wrong answer"});
    } else {
        count_good(runner, runner->last_answer_micros - slot->start_micros);
    }

    runner->busy_count--;
    if (runner->last_answer_micros < runner->end_micros &&
        !runner->driver->transport->is_broken(slot->client)) {
        start_next(slot);
    }
    if (runner->busy_count == 0) {
        event_loop_stop(runner->loop);
    }
}

static void send_operation(struct slot *slot, int64_t start_micros)
{
    static const struct grpc_client_observer observer = {on_message, on_finished};
    struct runner *runner = slot->runner;
    const struct driver_method *method = &runner->driver->methods[slot->operation.kind];
    runner->request.size = 0;
    method->encode(&slot->operation, &runner->request);

    slot->answer = (struct answer){0};
    slot->start_micros = start_micros;
    struct grpc_client_request request = {
        .path = method->path,
        .message = buffer_bytes(&runner->request),
    };
    runner->driver->transport->start(slot->client, &request, &observer, slot);
}

static void on_due(void *context)
{
    struct slot *slot = context;
    send_operation(slot, runtime_now(slot->runner->runtime));
}

static void start_next(struct slot *slot)
{
    struct runner *runner = slot->runner;
    int64_t now = runtime_now(runner->runtime);
    int64_t due = now;
    if (runner->per_second > 0) {
        due = runner->start_micros + runner->scheduled_count++ * SECOND / runner->per_second;
    }
    if (due >= runner->end_micros || !generator_next(runner->generator, &slot->operation)) {
        return;
    }
    runner->busy_count++;
    if (due > now) {
        timer_start(&slot->due, due - now);
    } else {
        send_operation(slot, due);
    }
}

static void check_progress(void *context)
{
    struct runner *runner = context;
    int64_t silence = runtime_now(runner->runtime) - runner->last_answer_micros;
    if (silence < SILENCE_LIMIT_MICROS) {
        timer_start(&runner->watchdog, SILENCE_LIMIT_MICROS - silence);
        return;
    }
    count_error(&runner->tally, &(struct status){STATUS_DEADLINE_EXCEEDED, "the server is silent"});
    event_loop_stop(runner->loop);
}

struct runner *runner_create(const struct driver *driver, const char *const *endpoints,
                             size_t endpoint_count, size_t connections, size_t in_flight)
{
    struct runner *runner = NEW(struct runner);
    runner->driver = driver;
    runner->loop = event_loop_create((struct logger){0});
    runner->runtime = event_loop_runtime(runner->loop);
    timer_init(&runner->watchdog, runner->runtime, check_progress, runner);

    runner->slots = memory_allocate_zeroed(in_flight, sizeof *runner->slots);
    runner->slot_count = in_flight;
    runner->client_count = driver->transport->is_multiplexed
                               ? MIN(endpoint_count * connections, in_flight)
                               : in_flight;
    for (size_t index = 0; index < in_flight; index++) {
        struct slot *slot = &runner->slots[index];
        slot->runner = runner;
        timer_init(&slot->due, runner->runtime, on_due, slot);
        slot->client =
            index < runner->client_count
                ? driver->transport->open(runner->loop, endpoints[index % endpoint_count])
                : runner->slots[index - runner->client_count].client;
    }
    return runner;
}

void runner_destroy(struct runner *runner)
{
    for (size_t index = 0; index < runner->client_count; index++) {
        runner->driver->transport->close(runner->slots[index].client);
    }
    event_loop_destroy(runner->loop);
    buffer_free(&runner->request);
    free(runner->latencies);
    free(runner->slots);
    free(runner);
}

static int compare_latencies(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static struct tally await_answers(struct runner *runner)
{
    runner->last_answer_micros = runner->start_micros;
    timer_start(&runner->watchdog, SILENCE_LIMIT_MICROS);
    event_loop_run(runner->loop);
    timer_stop(&runner->watchdog);
    for (size_t index = 0; index < runner->slot_count; index++) {
        timer_stop(&runner->slots[index].due);
    }

    struct tally tally = runner->tally;
    runner->tally = (struct tally){0};
    tally.elapsed_micros = runtime_now(runner->runtime) - runner->start_micros;
    if (tally.good_count > 0) {
        qsort(runner->latencies, tally.good_count, sizeof *runner->latencies, compare_latencies);
        tally.median_micros = runner->latencies[tally.good_count / 2];
        tally.p99_micros = runner->latencies[tally.good_count * 99 / 100];
    }
    return tally;
}

struct tally runner_run(struct runner *runner, struct generator *generator, int64_t duration_micros,
                        int64_t per_second)
{
    runner->generator = generator;
    runner->start_micros = runtime_now(runner->runtime);
    runner->end_micros = runner->start_micros + duration_micros;
    runner->per_second = per_second;
    runner->scheduled_count = 0;
    for (size_t index = 0; index < runner->slot_count; index++) {
        start_next(&runner->slots[index]);
    }
    return await_answers(runner);
}

struct tally runner_run_one(struct runner *runner, const struct operation *operation)
{
    runner->generator = NULL;
    runner->start_micros = runtime_now(runner->runtime);
    runner->end_micros = runner->start_micros;
    runner->busy_count = 1;
    runner->slots[0].operation = *operation;
    send_operation(&runner->slots[0], runner->start_micros);
    return await_answers(runner);
}
