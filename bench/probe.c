/* probe.c: times replication as a client sees it, in the table that `load fill` made. It prints one
 * line for each sample, in microseconds. */
#include <bsd/stdlib.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/bigtable_messages.h"
#include "bench/grpc_client.h"

#define LAG_INTERVAL (5 * MILLISECOND)
#define PATIENCE (10 * MINUTE)

enum {
    EXIT_USAGE = 2,
    MAX_SAMPLES = 1000 * 1000,
    SHORTEST_POLL_MICROS = 250,
    POLLS_PER_WAIT = 50, /* A long wait is polled less often, and overstated by 2% at most. */

    /* Field numbers, each after the name of its message. */
    GENERATE_RESPONSE_TOKEN = 1,
    CHECK_REQUEST_TOKEN = 2,
    CHECK_RESPONSE_CONSISTENT = 1,
};

struct probe {
    struct event_loop *loop;
    struct grpc_client *origin;
    struct grpc_client *other;
    struct buffer request;
    struct buffer response; /* The messages of the last call, joined. */
};

static int64_t now(const struct probe *probe)
{
    return runtime_now(event_loop_runtime(probe->loop));
}

static void on_message(void *context, struct bytes message)
{
    struct probe *probe = context;
    buffer_append(&probe->response, message);
}

static void on_finished(void *context, const struct status *status, struct bytes details)
{
    (void)details;
    struct probe *probe = context;
    if (status->code != STATUS_OK) {
        errx(EXIT_FAILURE, "%s", status->message);
    }
    event_loop_stop(probe->loop);
}

/* Sends probe->request, and waits. The response lasts until the next call. */
static struct bytes call(struct probe *probe, struct grpc_client *client, const char *path)
{
    static const struct grpc_client_observer observer = {on_message, on_finished};
    struct grpc_client_request request = {
        .path = path,
        .message = buffer_bytes(&probe->request),
        .timeout_micros = PATIENCE,
    };
    probe->response.size = 0;
    grpc_client_start(client, &request, &observer, probe);
    event_loop_run(probe->loop);
    return buffer_bytes(&probe->response);
}

static void pause_between_polls(const struct probe *probe, int64_t start_micros)
{
    int64_t waited = now(probe) - start_micros;
    if (waited > PATIENCE) {
        errx(EXIT_FAILURE, "the other cluster has not caught up");
    }
    usleep((useconds_t)MAX(waited / POLLS_PER_WAIT, SHORTEST_POLL_MICROS));
}

static bool has_value(struct bytes response, struct bytes value)
{
    struct reader reader = reader_of(response);
    struct chunk chunk;
    return bigtable_next_chunk(&reader, &chunk) && bytes_equal(chunk.value, value);
}

/* From the origin's acknowledgement of a write until the other cluster returns it. */
static int64_t time_write(struct probe *probe)
{
    char mark[16];
    arc4random_buf(mark, sizeof mark);
    struct bytes value = bytes_of(mark, sizeof mark);
    struct bytes key = bytes_of_string("probe");

    probe->request.size = 0;
    bigtable_put_row(&probe->request, key);
    bigtable_put_set_cell(&probe->request, MUTATE_ROW_MUTATIONS, "a", BYTES_EMPTY, value);
    call(probe, probe->origin, BIGTABLE_DATA "MutateRow");

    int64_t start_micros = now(probe);
    probe->request.size = 0;
    bigtable_put_read(&probe->request, key);
    while (!has_value(call(probe, probe->other, BIGTABLE_DATA "ReadRows"), value)) {
        pause_between_polls(probe, start_micros);
    }
    return now(probe) - start_micros;
}

/* From asking for a token until hearing that it is consistent. */
static int64_t time_token(struct probe *probe)
{
    int64_t start_micros = now(probe);
    probe->request.size = 0;
    bigtable_put_table_name(&probe->request);
    struct bytes response = call(probe, probe->origin, BIGTABLE_ADMIN "GenerateConsistencyToken");

    struct bytes token = message_find(response, GENERATE_RESPONSE_TOKEN).bytes;
    wire_put_bytes(&probe->request, CHECK_REQUEST_TOKEN, token);
    for (;;) {
        response = call(probe, probe->origin, BIGTABLE_ADMIN "CheckConsistency");
        if (message_find(response, CHECK_RESPONSE_CONSISTENT).varint != 0) {
            return now(probe) - start_micros;
        }
        pause_between_polls(probe, start_micros);
    }
}

/* One write at a time would meet a long stall only once. So the writes that were due during a wait
 * are samples too: replication keeps order, and none could have arrived before the awaited one. */
static void sample_lag(struct probe *probe, int64_t seconds)
{
    for (int64_t end_micros = now(probe) + seconds * SECOND; now(probe) < end_micros;) {
        int64_t next_micros = now(probe) + LAG_INTERVAL;
        for (int64_t lag = time_write(probe); lag > 0; lag -= LAG_INTERVAL) {
            printf("%" PRId64 "\n", lag);
        }
        int64_t rest = next_micros - now(probe);
        usleep((useconds_t)MAX(rest, 0));
    }
}

static void sample_tokens(struct probe *probe, int64_t count)
{
    for (int64_t index = 0; index < count; index++) {
        if (index > 0) {
            usleep(50 * MILLISECOND); /* So that each finds the clusters idle. */
        }
        printf("%" PRId64 "\n", time_token(probe));
    }
}

int main(int argc, char **argv)
{
    bool of_lag = argc == 5 && strcmp(argv[1], "lag") == 0;
    bool of_tokens = argc == 4 && strcmp(argv[1], "tokens") == 0;
    int64_t amount = of_lag || of_tokens ? strtonum(argv[2], 1, MAX_SAMPLES, NULL) : 0;
    if (amount == 0) {
        fputs("Usage: probe lag SECONDS ORIGIN:PORT OTHER:PORT\n"
              "       probe tokens COUNT ORIGIN:PORT\n",
              stderr);
        return EXIT_USAGE;
    }

    struct probe probe = {.loop = event_loop_create((struct logger){0})};
    probe.origin = grpc_client_open(probe.loop, argv[3]);
    if (of_lag) {
        probe.other = grpc_client_open(probe.loop, argv[4]);
        sample_lag(&probe, amount);
        grpc_client_close(probe.other);
    } else {
        sample_tokens(&probe, amount);
    }

    grpc_client_close(probe.origin);
    event_loop_destroy(probe.loop);
    buffer_free(&probe.request);
    buffer_free(&probe.response);
    return EXIT_SUCCESS;
}
