/* runner.h: keeps a number of operations in flight, and times and checks each. */
#ifndef ROWBOAT_BENCH_RUNNER_H
#define ROWBOAT_BENCH_RUNNER_H

#include "base/status.h"
#include "bench/driver.h"
#include "bench/workload.h"

struct runner;

/* An operation that fails, or whose answer is wrong, counts as an error and as nothing else. */
struct tally {
    uint64_t good_count;
    uint64_t error_count;
    struct status first_error;
    int64_t elapsed_micros;
    int64_t median_micros;
    int64_t p99_micros;
};

/* Spreads the operations evenly over so many connections to each endpoint, or gives each its own if
 * the transport cannot multiplex. */
struct runner *runner_create(const struct driver *driver, const char *const *endpoints,
                             size_t endpoint_count, size_t connections, size_t in_flight);
void runner_destroy(struct runner *runner);

/* Starts operations until the time is up or the workload ends, and waits for their answers. A
 * server that stops answering ends the run with an error, and the runner can only be destroyed.
 *
 * If `per_second` is 0, each answer starts the next operation. Otherwise operations follow a
 * timetable, and one that earlier ones hold up counts the wait in its latency. */
struct tally runner_run(struct runner *runner, struct generator *generator, int64_t duration_micros,
                        int64_t per_second);

struct tally runner_run_one(struct runner *runner, const struct operation *operation);

#endif
