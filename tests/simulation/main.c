/* main.c: runs a range of seeds, each in a process of its own. scripts/simulate explains its use.
 */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "tests/simulation/simulation.h"

enum {
    CPU_SECONDS_PER_SEED = 60, /* Ends a seed that spins. */
    MAX_FAILURES = 20,
    EXIT_USAGE = 2,
};

static bool passes(uint64_t seed, FILE *trace, struct summary *summary)
{
    fflush(stdout);
    pid_t child = fork();
    ASSERT(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS_PER_SEED, CPU_SECONDS_PER_SEED});
        simulation_run(seed, trace, summary);
        exit(EXIT_SUCCESS);
    }
    int outcome = 0;
    ASSERT(waitpid(child, &outcome, 0) == child);
    if (outcome != 0) {
        printf("FAIL: seed %" PRIu64 "\n", seed);
    }
    return outcome == 0;
}

static void print_summary(const struct summary *summary)
{
    printf("%12" PRId64 " simulated seconds\n", summary->duration / SECOND);
    for (enum feat feat = 0; feat < FEAT_COUNT; feat++) {
        printf("%12" PRIu64 " %s\n", summary->feats[feat], feat_name(feat));
    }
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0';
}

int main(int argument_count, char **arguments)
{
    uint64_t count = 0;
    uint64_t first = 0;
    const char *option = argument_count == 4 ? arguments[3] : "";
    bool traces = strcmp(option, "--trace") == 0;
    bool stops = strcmp(option, "--stop") == 0;
    if (argument_count != 3 + (traces || stops) || !parse_number(arguments[1], &count) ||
        !parse_number(arguments[2], &first) || count == 0) {
        fprintf(stderr, "Usage: %s COUNT FIRST_SEED [--trace | --stop]\n", arguments[0]);
        return EXIT_USAGE;
    }
    struct summary *summary =
        mmap(NULL, sizeof *summary, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT(summary != MAP_FAILED);

    uint64_t tried = 0;
    uint64_t failed = 0;
    while (tried < count && failed < (stops ? 1 : MAX_FAILURES)) {
        failed += !passes(first + tried++, traces ? stdout : NULL, summary);
    }
    print_summary(summary);
    printf("%s: %" PRIu64 " of %" PRIu64 " seeds, from %" PRIu64 " on, broke a promise\n",
           failed == 0 ? "PASS" : "FAIL", failed, tried, first);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
