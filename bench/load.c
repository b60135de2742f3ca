/* load.c: the load generator's command line. It runs one workload and prints one line of JSON. */
#include <bsd/stdlib.h>
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "bench/runner.h"

enum {
    EXIT_USAGE = 2,
    MAX_ENDPOINTS = 16,
    MAX_ROWS = 400 * 1000 * 1000, /* Ten cells for each can still be numbered in 32 bits. */
    MAX_IN_FLIGHT = 10000,
    MAX_SECONDS = 3600,
    MAX_RATE = 10 * 1000 * 1000,
};

struct options {
    const struct driver *driver;
    const struct workload *workload;
    const char *endpoints[MAX_ENDPOINTS];
    size_t endpoint_count;
    struct row_span span;
    size_t connections;
    size_t in_flight;
    int64_t duration_micros;
    int64_t per_second;
};

static void print_usage(FILE *stream)
{
    fputs("Usage: load [OPTION...] WORKLOAD HOST:PORT...\n\n"
          "  --driver NAME   bigtable (the default), etcd or tablestore\n"
          "  --rows N        rows to use, a multiple of 1000 (10000)\n"
          "  --first-row N   the first of them, likewise (0)\n"
          "  --rate N        operations to start each second (as many as are answered)\n"
          "  --in-flight N   operations under way at once (64)\n"
          "  --connections N for gRPC, to each endpoint (4)\n"
          "  --seconds N     how long to run (2)\n\n"
          "Workloads; the others need `fill` first:\n",
          stream);
    for (const struct workload *workload = WORKLOADS; workload->name != NULL; workload++) {
        fprintf(stream, "  %-15s %s\n", workload->name, workload->summary);
    }
}

static int64_t parse_number(const char *option, const char *text, int64_t least, int64_t most)
{
    const char *problem = NULL;
    int64_t number = strtonum(text, least, most, &problem);
    if (problem != NULL) {
        errx(EXIT_USAGE, "%s %s is %s", option, text, problem);
    }
    return number;
}

static const struct driver *parse_driver(const char *name)
{
    const struct driver *drivers[] = {&BIGTABLE_DRIVER, &ETCD_DRIVER, &TABLESTORE_DRIVER};
    for (size_t index = 0; index < COUNT_OF(drivers); index++) {
        if (strcmp(drivers[index]->name, name) == 0) {
            return drivers[index];
        }
    }
    errx(EXIT_USAGE, "there is no driver %s", name);
}

static void apply_option(struct options *options, int letter, const char *text)
{
    switch (letter) {
    case 'd':
        options->driver = parse_driver(text);
        break;
    case 'r':
        options->span.count = (uint32_t)parse_number("--rows", text, 1, MAX_ROWS);
        break;
    case 'f':
        options->span.first = (uint32_t)parse_number("--first-row", text, 0, MAX_ROWS);
        break;
    case 'p':
        options->per_second = parse_number("--rate", text, 1, MAX_RATE);
        break;
    case 'i':
        options->in_flight = (size_t)parse_number("--in-flight", text, 1, MAX_IN_FLIGHT);
        break;
    case 'c':
        options->connections = (size_t)parse_number("--connections", text, 1, MAX_IN_FLIGHT);
        break;
    case 's':
        options->duration_micros = parse_number("--seconds", text, 1, MAX_SECONDS) * SECOND;
        break;
    case 'h':
        print_usage(stdout);
        exit(EXIT_SUCCESS);
    default:
        exit(EXIT_USAGE);
    }
}

static void parse_operands(struct options *options, int count, char **operands)
{
    if (count < 2 || count - 1 > MAX_ENDPOINTS) {
        print_usage(stderr);
        exit(EXIT_USAGE);
    }
    options->workload = workload_find(operands[0]);
    if (options->workload == NULL) {
        errx(EXIT_USAGE, "there is no workload %s", operands[0]);
    }
    for (int index = 1; index < count; index++) {
        options->endpoints[options->endpoint_count++] = operands[index];
    }
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"driver", required_argument, NULL, 'd'},
        {"rows", required_argument, NULL, 'r'},
        {"first-row", required_argument, NULL, 'f'},
        {"rate", required_argument, NULL, 'p'},
        {"in-flight", required_argument, NULL, 'i'},
        {"connections", required_argument, NULL, 'c'},
        {"seconds", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {
        .driver = &BIGTABLE_DRIVER,
        .span.count = 10000,
        .connections = 4, /* The size of the official Go client's pool. */
        .in_flight = 64,
        .duration_micros = 2 * SECOND,
    };
    for (int letter = 0; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        apply_option(&options, letter, optarg);
    }
    parse_operands(&options, argc - optind, argv + optind);
    if (options.span.count % SCAN_ROWS != 0 || options.span.first % SCAN_ROWS != 0) {
        errx(EXIT_USAGE, "--rows and --first-row must be multiples of %d", SCAN_ROWS);
    }
    if (options.span.first + options.span.count > MAX_ROWS) {
        errx(EXIT_USAGE, "a table has at most %d rows", MAX_ROWS);
    }
    if (options.driver->methods[options.workload->kind].path == NULL) {
        errx(EXIT_USAGE, "%s cannot run %s", options.driver->name, options.workload->name);
    }
    return options;
}

static void require(struct runner *runner, const struct operation *operation, const char *purpose)
{
    struct tally tally = runner_run_one(runner, operation);
    if (tally.error_count > 0) {
        errx(EXIT_FAILURE, "%s: %s", purpose, tally.first_error.message);
    }
}

static struct tally run_workload(const struct options *options, struct runner *runner,
                                 struct generator *generator)
{
    enum row_choice row_choice = options->workload->row_choice;
    bool fills = row_choice == ROWS_EACH_ONCE;
    bool creates = fills && options->span.first == 0;
    if (creates && options->driver->methods[OPERATION_CREATE_TABLE].path != NULL) {
        require(runner, &(struct operation){.kind = OPERATION_CREATE_TABLE}, "creating the table");
    }
    struct tally tally =
        runner_run(runner, generator, fills ? DAY : options->duration_micros, options->per_second);
    if (row_choice == ROWS_ONE && tally.error_count == 0) {
        struct operation audit = {
            .kind = OPERATION_READ_COUNTER,
            .rows = {generator->hot_row},
            .counter_total = tally.good_count,
        };
        require(runner, &audit, "reading the counter's total");
    }
    return tally;
}

static void print_tally(const struct tally *tally)
{
    printf("{\"operations\": %" PRIu64 ", \"errors\": %" PRIu64 ", \"elapsed_micros\": %" PRId64
           ", \"p50_micros\": %" PRId64 ", \"p99_micros\": %" PRId64 "}\n",
           tally->good_count, tally->error_count, tally->elapsed_micros, tally->median_micros,
           tally->p99_micros);
    if (tally->error_count > 0) {
        warnx("%" PRIu64 " errors; the first was: %s", tally->error_count,
              tally->first_error.message);
    }
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    signal(SIGPIPE, SIG_IGN);

    /* Each run needs rows and values of its own: a repeat would find its counter in use. */
    uint64_t seed = 0;
    arc4random_buf(&seed, sizeof seed);
    struct generator generator;
    generator_init(&generator, options.workload, options.span, seed);
    struct runner *runner = runner_create(options.driver, options.endpoints, options.endpoint_count,
                                          options.connections, options.in_flight);

    struct tally tally = run_workload(&options, runner, &generator);
    print_tally(&tally);

    runner_destroy(runner);
    generator_free(&generator);
    return tally.error_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
