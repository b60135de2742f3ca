/* state_test.c: the state map against an array, through flushes and crashes. */
#include "tests/storage/fixture.h"

enum {
    KEY_COUNT = 40,
    ENTRY_COUNT = 1500,
};

/* For each key, 0 if it is absent, or one more than the size of its value. */
struct map {
    size_t values[KEY_COUNT];
};

struct walk {
    const struct map *map;
    size_t key;
    size_t remaining;
};

static struct bytes value_of(size_t value)
{
    return filler(value, value - 1);
}

static void skip_absent(struct walk *walk, size_t end)
{
    while (walk->key < end && walk->map->values[walk->key] == 0) {
        walk->key++;
    }
}

static bool check_pair(void *context, struct bytes key, struct bytes value)
{
    struct walk *walk = context;
    skip_absent(walk, KEY_COUNT);
    CHECK(walk->key < KEY_COUNT && walk->remaining > 0, "a pair too many");
    CHECK_BYTES(key, bytes_of_string(numbered(walk->key).text));
    CHECK_BYTES(value, value_of(walk->map->values[walk->key++]));
    return --walk->remaining > 0;
}

struct span {
    size_t start;
    size_t end;
    struct numbered names[2];
};

static struct key_range pick_range(struct random *random, struct span *span, size_t longest)
{
    span->start = random_below(random, KEY_COUNT);
    size_t end = span->start + random_below(random, longest);
    span->end = MIN(end, KEY_COUNT);
    span->names[0] = numbered(span->start);
    span->names[1] = numbered(span->end);
    return (struct key_range){bytes_of_string(span->names[0].text),
                              span->end == KEY_COUNT ? BYTES_EMPTY
                                                     : bytes_of_string(span->names[1].text)};
}

static void change(struct store *store, struct random *random, struct map *map)
{
    struct span span;
    struct key_range range = pick_range(random, &span, 8);
    uint64_t choice = random_below(random, 10);
    if (choice == 0) {
        store_delete_state_range(store, range);
        memset(&map->values[span.start], 0, (span.end - span.start) * sizeof(size_t));
    } else if (choice < 3) {
        store_delete_state(store, range.start);
        map->values[span.start] = 0;
    } else {
        map->values[span.start] = 1 + random_below(random, choice == 3 ? 2 : 400);
        store_put_state(store, range.start, value_of(map->values[span.start]));
    }
}

static void check(struct store *store, struct random *random, const struct map *map)
{
    struct span span;
    struct key_range range = pick_range(random, &span, KEY_COUNT);
    struct bytes value;
    bool found = store_get_state(store, range.start, &value);
    CHECK(found == (map->values[span.start] != 0), "key %zu", span.start);
    if (found) {
        CHECK_BYTES(value, value_of(map->values[span.start]));
    }
    struct walk walk = {map, span.start, 1 + random_below(random, KEY_COUNT)};
    store_visit_state(store, range, check_pair, &walk);
    skip_absent(&walk, span.end);
    CHECK(walk.remaining == 0 ? walk.key <= span.end : walk.key == span.end, "a wrong end");
}

TEST(state, matches_an_array)
{
    struct simulator simulator;
    struct host host;
    simulator_init(&simulator, 1);
    host_create(&host, &simulator, "state", 2 * KIB);
    struct random *random = &simulator.world.random;
    struct map *after_entry = memory_allocate_zeroed(ENTRY_COUNT + 1, sizeof *after_entry);
    while (host.index < ENTRY_COUNT) {
        struct map *map = &after_entry[host.index + 1];
        *map = after_entry[host.index];
        for (size_t count = random_below(random, 5); count > 0; count--) {
            change(host.store, random, map);
        }
        host_end_entry(&host);
        if (random_below(random, 8) == 0) {
            simulator_run_for(&simulator, MILLISECOND);
        } else if (random_below(random, 100) == 0) {
            host_crash(&host);
            host_start(&host);
        }
        check(host.store, random, &after_entry[host.index]);
    }
    cr_assert(host.flush_count > 50);
    free(after_entry);
    host_destroy(&host);
    simulator_free(&simulator);
}

TEST(state, a_log_that_is_trimmed_in_time_costs_no_flush)
{
    struct simulator simulator;
    struct host host;
    simulator_init(&simulator, 1);
    host_create(&host, &simulator, "state", 64 * KIB);
    for (size_t record = 0; record < 2000; record++) {
        struct numbered key = numbered(record);
        store_put_state(host.store, bytes_of_string(key.text), filler(record, KIB));
        store_delete_state_range(host.store,
                                 (struct key_range){LITERAL("0"), bytes_of_string(key.text)});
        host_end_entry(&host);
    }
    simulator_run_for(&simulator, SECOND);
    cr_assert_eq(host.flush_count, 0);
    host_flush(&host);
    cr_assert_eq(host_query(&host, "SELECT count(*) FROM state"), 1);
    host_destroy(&host);
    simulator_free(&simulator);
}
