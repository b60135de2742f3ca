/* Three clusters write to one row, exchange their changes in random causal orders, and forget what
 * has become stable. After every step, each must read what the reference model reads. */
#include "model/fragment.h"
#include "model/row_change.h"
#include "model/row_view.h"
#include "tests/model/merge_reference.h"
#include "tests/model/random_mutations.h"
#include "tests/support/test.h"

enum {
    CLUSTER_COUNT = 3,
    HISTORY_COUNT = 400,
    STEP_COUNT = 120,
    MAX_TEST_VALUE_SIZE = 20,
};

#define START_TIME (20300 * DAY) /* In 2025, so that clocks take part in stamps. */

/* How many changes of each cluster have been applied. */
struct counts {
    size_t of[CLUSTER_COUNT];
};

struct change {
    struct stamped_change plain;
    struct bytes fragment;
    struct counts causes;
};

struct cluster {
    struct change log[STEP_COUNT];
    struct counts applied;
    struct counts acknowledged[CLUSTER_COUNT];
    uint64_t latest_stamp;
    struct bytes stored;
    struct bytes buffered;
    struct plain_row reference;
};

struct history {
    uint64_t seed;
    struct random random;
    struct arena arena;
    struct table table;
    struct cluster clusters[CLUSTER_COUNT];
};

static void draw_table(struct history *history)
{
    struct family families[RANDOM_FAMILY_COUNT];
    for (uint32_t index = 0; index < RANDOM_FAMILY_COUNT; index++) {
        families[index] = random_family(&history->random, index, index + 1);
    }
    struct table table = {
        .id = 1,
        .granularity_micros = MILLISECOND,
        .families = families,
        .family_count = RANDOM_FAMILY_COUNT,
    };
    struct buffer encoded = {0};
    table_encode(&table, &encoded);
    CHECK(table_decode(buffer_bytes(&encoded), &history->arena, &history->table), "a bad table");
    buffer_free(&encoded);
}

static struct bytes merge_pair(struct history *history, struct bytes left, struct bytes right,
                               const struct horizon *horizon)
{
    struct fragment_reader readers[2];
    fragment_reader_init(&readers[0], left);
    fragment_reader_init(&readers[1], right);
    struct item_source *sources[] = {&readers[0].source, &readers[1].source};
    struct merge merge = {0};
    merge_begin(&merge, sources, COUNT_OF(sources),
                &(struct merge_rules){.forget_tombstones = horizon, .fold_inputs = horizon});
    struct buffer output = {0};
    struct fragment_writer writer = fragment_writer_of(&output);
    for (const struct item *item; (item = merge_next(&merge)) != NULL;) {
        fragment_put(&writer, item);
    }
    merge_free(&merge);
    return arena_keep(&history->arena, &output);
}

static bool covers(const struct counts *whole, const struct counts *part)
{
    for (size_t origin = 0; origin < CLUSTER_COUNT; origin++) {
        if (whole->of[origin] < part->of[origin]) {
            return false;
        }
    }
    return true;
}

/* Applies the origin's next change, if there is one and its causes are here. */
static void deliver(struct history *history, struct cluster *cluster, size_t origin)
{
    const struct cluster *source = &history->clusters[origin];
    size_t position = cluster->applied.of[origin];
    const struct change *change = &source->log[position];
    if (change->plain.stamp == 0 || !covers(&cluster->applied, &change->causes)) {
        return;
    }
    cluster->applied.of[origin]++;
    cluster->latest_stamp = MAX(cluster->latest_stamp, change->plain.stamp);
    cluster->buffered = merge_pair(history, cluster->buffered, change->fragment, NULL);
    plain_row_receive(&cluster->reference, change->plain);
}

/* Clocks are wild, and often agree exactly. */
static void write_row(struct history *history, size_t origin)
{
    struct cluster *cluster = &history->clusters[origin];
    int64_t now = START_TIME + (int64_t)random_below(&history->random, 4) * MILLISECOND;
    uint64_t stamp = stamp_next(cluster->latest_stamp, now, origin + 1);
    struct mutation_list list =
        random_mutations(&history->random, MAX_TEST_VALUE_SIZE, &history->arena);

    struct row_change change = {0};
    row_change_begin(&change, &history->table, now);
    for (size_t index = 0; index < list.count; index++) {
        struct status failure;
        CHECK(row_change_add(&change, &list.mutations[index], &failure), "%s", failure.message);
    }
    struct buffer fragment = {0};
    row_change_finish(&change, stamp, &fragment);
    row_change_free(&change);
    CHECK(fragment_is_valid(buffer_bytes(&fragment)), "a peer would refuse this write");

    cluster->log[cluster->applied.of[origin]] = (struct change){
        .plain = {stamp, plain_list_resolve(list, &history->table, now, &history->arena)},
        .fragment = arena_keep(&history->arena, &fragment),
        .causes = cluster->applied,
    };
    deliver(history, cluster, origin);
}

/* An acknowledgement counts only once its receiver has all that it names. */
static void hear_acknowledgements(struct history *history, struct cluster *cluster)
{
    for (size_t peer = 0; peer < CLUSTER_COUNT; peer++) {
        if (covers(&cluster->applied, &history->clusters[peer].applied)) {
            cluster->acknowledged[peer] = history->clusters[peer].applied;
        }
    }
}

static void flush(struct history *history, struct cluster *cluster)
{
    hear_acknowledgements(history, cluster);
    struct horizon horizon = {.count = CLUSTER_COUNT};
    for (size_t origin = 0; origin < CLUSTER_COUNT; origin++) {
        size_t stable = SIZE_MAX;
        for (size_t peer = 0; peer < CLUSTER_COUNT; peer++) {
            stable = MIN(stable, cluster->acknowledged[peer].of[origin]);
        }
        horizon.origins[origin].cluster_id = origin + 1;
        horizon.origins[origin].stamp =
            stable == 0 ? 0 : history->clusters[origin].log[stable - 1].plain.stamp;
    }
    cluster->stored = merge_pair(history, cluster->stored, cluster->buffered, &horizon);
    cluster->buffered = BYTES_EMPTY;
}

static void check_read(struct history *history, struct cluster *cluster)
{
    struct fragment_reader readers[2];
    fragment_reader_init(&readers[0], cluster->stored);
    fragment_reader_init(&readers[1], cluster->buffered);
    struct item_source *sources[] = {&readers[0].source, &readers[1].source};
    struct row_view view;
    row_view_init(&view, NULL, NULL);
    row_view_begin(&view, &history->table, sources, COUNT_OF(sources), START_TIME);
    plain_row_read(&cluster->reference, &history->table, START_TIME);
    struct status difference;
    CHECK(plain_row_matches(&cluster->reference, 0, &view.cells, &difference), "seed %d: %s",
          (int)history->seed, difference.message);
    row_view_free(&view);
}

static void take_step(struct history *history)
{
    size_t index = random_below(&history->random, CLUSTER_COUNT);
    struct cluster *cluster = &history->clusters[index];
    uint64_t roll = random_below(&history->random, 10);
    if (roll < 2) {
        write_row(history, index);
    } else if (roll < 8) {
        for (uint64_t count = roll - 1; count > 0; count--) {
            deliver(history, cluster, random_below(&history->random, CLUSTER_COUNT));
        }
    } else {
        flush(history, cluster);
    }
    check_read(history, cluster);
}

static void deliver_everything(struct history *history)
{
    for (size_t round = 0; round < STEP_COUNT; round++) {
        for (size_t pair = 0; pair < (size_t)CLUSTER_COUNT * CLUSTER_COUNT; pair++) {
            deliver(history, &history->clusters[pair / CLUSTER_COUNT], pair % CLUSTER_COUNT);
        }
    }
}

static void check_no_tombstones(struct bytes fragment)
{
    struct fragment_reader reader;
    fragment_reader_init(&reader, fragment);
    for (const struct item *item; (item = fragment_next(&reader)) != NULL;) {
        CHECK(!item_is_tombstone(item), "a stable tombstone remains");
    }
}

static void run_history(uint64_t seed)
{
    struct history history = {.seed = seed, .random = {seed}};
    draw_table(&history);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        take_step(&history);
    }
    deliver_everything(&history);
    for (size_t index = 0; index < CLUSTER_COUNT; index++) {
        struct cluster *cluster = &history.clusters[index];
        flush(&history, cluster);
        check_read(&history, cluster);
        check_no_tombstones(cluster->stored);
        CHECK(bytes_equal(cluster->stored, history.clusters[0].stored),
              "seed %d: the clusters end with different bytes", (int)seed);
        plain_row_free(&cluster->reference);
    }
    arena_free(&history.arena);
}

TEST(merge, three_clusters_equal_the_reference_in_any_causal_order)
{
    for (uint64_t seed = 1; seed <= HISTORY_COUNT; seed++) {
        run_history(seed);
    }
}
