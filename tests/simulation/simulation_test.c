#include "tests/simulation/simulation.h"

#include "tests/support/test.h"

enum {
    SLICE_SEED_COUNT = 60
};

TEST(simulation, a_slice_of_seeds_keeps_every_promise_and_meets_every_kind_of_event)
{
    struct summary summary = {0};
    for (uint64_t seed = 1; seed <= SLICE_SEED_COUNT; seed++) {
        simulation_run(seed, NULL, &summary);
    }
    for (enum feat feat = 0; feat < FEAT_COUNT; feat++) {
        cr_expect(summary.feats[feat] > 0, "no %s", feat_name(feat));
    }
}

TEST(simulation, a_seed_replays_exactly_with_or_without_a_trace)
{
    FILE *trace = fopen("/dev/null", "we");
    uint64_t previous_digest = 0;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct summary first = {0};
        struct summary second = {0};
        simulation_run(seed, NULL, &first);
        simulation_run(seed, trace, &second);
        cr_assert(memcmp(&first, &second, sizeof first) == 0, "seed %d differs", (int)seed);
        cr_assert(first.digest != previous_digest);
        previous_digest = first.digest;
    }
    fclose(trace);
}
