/* history_test.c: seeded histories of every kind of change, with crashes, against the reference. */
#include <inttypes.h>

#include "model/fragment.h"
#include "tests/storage/reference.h"

enum {
    TABLE_COUNT = 2,
    KEY_COUNT = 84, /* All strings of one to three of four letters. */
    HOT_KEY_COUNT = 3,
    MAX_FRAGMENT_ITEMS = 60,
    ENTRY_COUNT = 250,
    SEED_COUNT = 10,
    MOMENT_SHIFT = 20, /* A stamp's tick is a moment, then a count that makes it unique. */
    DISORDER = 12,     /* How many moments ahead a stamp may be. */
};

struct name {
    uint8_t data[3];
    size_t size;
};

struct history {
    uint64_t seed;
    struct random *random;
    struct simulator simulator;
    struct host host;
    struct name names[KEY_COUNT + 1]; /* In order. The first is empty: a qualifier, but no key. */
    struct reference_row rows[TABLE_COUNT][KEY_COUNT + 1];
    uint64_t moment;
    uint64_t stamp_count;
    uint64_t horizon_lag;
    size_t qualifier_count;
    int64_t timestamp_count;
};

#define EXPECT(history, condition)                                               \
    CHECK(condition, "seed %" PRIu64 ", entry %" PRIu64 ": %s", (history)->seed, \
          (history)->host.index, #condition)

static uint64_t below(struct history *history, uint64_t limit)
{
    return random_below(history->random, limit);
}

static bool one_in(struct history *history, uint64_t odds)
{
    return below(history, odds) == 0;
}

static struct bytes name_at(const struct history *history, size_t index)
{
    return bytes_of(history->names[index].data, history->names[index].size);
}

/* The letters are those that escaping treats specially. */
static void list_names(struct name **next, struct name name)
{
    *(*next)++ = name;
    static const uint8_t letters[] = {0x00, 0x01, 'k', 0xff};
    for (size_t index = 0; name.size < sizeof name.data && index < sizeof letters; index++) {
        struct name longer = name;
        longer.data[longer.size++] = letters[index];
        list_names(next, longer);
    }
}

static uint64_t make_stamp(uint64_t moment, uint64_t count, uint32_t origin)
{
    return (moment << MOMENT_SHIFT | count) << 12 | origin << 1;
}

static uint64_t next_stamp(struct history *history)
{
    return make_stamp(history->moment + below(history, DISORDER), ++history->stamp_count,
                      1 + (uint32_t)below(history, 2));
}

static size_t pick_key(struct history *history)
{
    return one_in(history, 2) ? 1 + below(history, KEY_COUNT)
                              : 1 + 21 * below(history, HOT_KEY_COUNT);
}

static enum item_kind pick_kind(struct history *history, size_t family)
{
    if (one_in(history, 1500)) {
        return ITEM_ROW_TOMBSTONE;
    }
    if (one_in(history, 700)) {
        return ITEM_FAMILY_TOMBSTONE;
    }
    if (one_in(history, 15)) {
        return ITEM_CELLS_TOMBSTONE;
    }
    return family == SUMS ? ITEM_INPUT : ITEM_VALUE;
}

static struct fact pick_fact(struct history *history, uint64_t stamp)
{
    struct fact fact = {.entry = history->host.index + 1, .stamp = stamp, .timestamp = INT64_MAX};
    fact.family = below(history, FAMILY_COUNT);
    fact.kind = pick_kind(history, fact.family);
    if (fact.kind >= ITEM_CELLS_TOMBSTONE) {
        fact.qualifier = below(history, history->qualifier_count);
        fact.timestamp = (int64_t)below(history, history->timestamp_count) - 2;
    }
    if (fact.kind == ITEM_CELLS_TOMBSTONE) {
        int64_t length = (int64_t)below(history, history->timestamp_count / 4 + 1);
        fact.oldest_timestamp = one_in(history, 20) ? INT64_MIN : fact.timestamp - length;
    }
    fact.amount = below(history, one_in(history, 25) ? 9000 : 500);
    return fact;
}

static struct item item_of(const struct history *history, const struct fact *fact, uint64_t *input)
{
    struct item item = {
        .kind = fact->kind,
        .timestamp = fact->timestamp,
        .oldest_timestamp = fact->oldest_timestamp,
        .stamp = fact->stamp,
    };
    if (fact->kind != ITEM_ROW_TOMBSTONE) {
        item.column =
            (struct column){FAMILIES[fact->family].key, name_at(history, fact->qualifier)};
    }
    if (fact->kind == ITEM_VALUE) {
        item.value = filler(fact->stamp, fact->amount);
    } else if (fact->kind == ITEM_INPUT) {
        *input = htobe64(fact->amount);
        item.aggregator = AGGREGATOR_SUM;
        item.value = bytes_of(input, sizeof *input);
    }
    return item;
}

static int compare_items(const void *left, const void *right)
{
    return item_compare(left, right);
}

static void put_fragment(struct history *history)
{
    size_t table = below(history, TABLE_COUNT);
    size_t key = pick_key(history);
    size_t count = 1 + below(history, one_in(history, 5) ? MAX_FRAGMENT_ITEMS : 3);
    struct item items[MAX_FRAGMENT_ITEMS];
    uint64_t inputs[MAX_FRAGMENT_ITEMS];
    for (size_t index = 0; index < count; index++) {
        struct fact fact = pick_fact(history, next_stamp(history));
        reference_add(&history->rows[table][key], &fact);
        items[index] = item_of(history, &fact, &inputs[index]);
    }
    qsort(items, count, sizeof *items, compare_items);
    struct buffer fragment = {0};
    struct fragment_writer writer = fragment_writer_of(&fragment);
    for (size_t index = 0; index < count; index++) {
        fragment_put(&writer, &items[index]);
    }
    EXPECT(history, fragment_is_valid(buffer_bytes(&fragment)));
    store_put_fragment(history->host.store, table + 1, name_at(history, key),
                       buffer_bytes(&fragment));
    buffer_free(&fragment);
}

static void erase_rows(struct history *history, size_t table, struct bytes prefix)
{
    struct fact fact = {
        .entry = history->host.index + 1, .kind = ITEM_ROW_TOMBSTONE, .stamp = next_stamp(history)};
    store_erase_rows(history->host.store, table + 1, prefix, fact.stamp);
    for (size_t key = 1; key <= KEY_COUNT; key++) {
        if (bytes_starts_with(name_at(history, key), prefix)) {
            reference_add(&history->rows[table][key], &fact);
        }
    }
}

/* Stamps from this moment on are still to come. */
static void move_horizon(struct history *history)
{
    struct horizon horizon = {.count = 2};
    for (uint32_t index = 0; index < horizon.count; index++) {
        uint64_t moment = history->moment - history->horizon_lag * (index + 1);
        horizon.origins[index].cluster_id = index + 1;
        horizon.origins[index].stamp = make_stamp(moment, 0, index + 1);
    }
    store_set_horizon(history->host.store, &horizon);
}

static void check_cell(struct history *history, struct cell_source *cells, const struct cell *cell,
                       const struct fact *expected)
{
    uint64_t input;
    struct item item = item_of(history, expected, &input);
    EXPECT(history, cell != NULL);
    EXPECT(history, bytes_equal(cell->family, FAMILIES[expected->family].name));
    EXPECT(history, bytes_equal(cell->qualifier, item.column.qualifier));
    EXPECT(history, cell->timestamp == item.timestamp);
    EXPECT(history, bytes_equal(cells->load_value(cells), item.value));
}

static size_t first_from(const struct reference_row *row, size_t index, size_t family,
                         size_t qualifier)
{
    while (index < row->count &&
           (row->facts[index].family < family ||
            (row->facts[index].family == family && row->facts[index].qualifier < qualifier))) {
        index++;
    }
    return index;
}

static void check_pass(struct history *history, struct cell_source *cells,
                       const struct reference_row *expected, bool jumping)
{
    for (size_t index = 0;;) {
        if (jumping && one_in(history, 6)) {
            size_t family = below(history, FAMILY_COUNT);
            size_t qualifier = below(history, history->qualifier_count + 1);
            cells->seek(cells, FAMILIES[family].name, name_at(history, qualifier));
            index = first_from(expected, index, family, qualifier);
        }
        if (index == expected->count) {
            break;
        }
        const struct fact *fact = &expected->facts[index++];
        check_cell(history, cells, cells->next(cells), fact);
        if (jumping && one_in(history, 3)) {
            cells->skip_column(cells);
            index = first_from(expected, index, fact->family, fact->qualifier + 1);
        }
    }
    EXPECT(history, cells->next(cells) == NULL);
}

/* `cells` is NULL for a row that a scan left out. */
static void check_row(struct history *history, struct cell_source *cells, size_t table, size_t key)
{
    struct reference_row expected = reference_cells(&history->rows[table][key]);
    if (cells == NULL) {
        EXPECT(history, expected.count == 0);
    } else if (!one_in(history, 8)) {
        check_pass(history, cells, &expected, true);
        cells->rewind(cells);
        check_pass(history, cells, &expected, false);
    }
    free(expected.facts);
}

static void check_point_read(struct history *history)
{
    size_t table = below(history, TABLE_COUNT);
    size_t key = pick_key(history);
    struct table schema = table_with_id(table + 1);
    check_row(history, store_read_row(history->host.store, &schema, name_at(history, key), 0),
              table, key);
}

/* An `end` past the last key stands for no end. */
static void check_scan(struct history *history, size_t table, size_t start, size_t end)
{
    struct store *store = history->host.store;
    struct table schema = table_with_id(table + 1);
    struct key_range range = {name_at(history, start),
                              end > KEY_COUNT ? BYTES_EMPTY : name_at(history, end)};
    bool reversed = one_in(history, 2);
    store_begin_scan(store, &schema, range, reversed, 0);
    struct bytes found;
    struct cell_source *cells = store_next_row(store, &found);
    for (size_t step = 0; step < end - start; step++) {
        size_t key = reversed ? end - 1 - step : start + step;
        bool present = cells != NULL && bytes_equal(found, name_at(history, key));
        check_row(history, present ? cells : NULL, table, key);
        cells = present ? store_next_row(store, &found) : cells;
    }
    EXPECT(history, cells == NULL);
}

static void check_everything(struct history *history)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        check_scan(history, table, 0, KEY_COUNT + 1);
    }
}

static void crash(struct history *history)
{
    host_crash(&history->host);
    host_start(&history->host);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        for (size_t key = 0; key <= KEY_COUNT; key++) {
            reference_forget_after(&history->rows[table][key], history->host.index);
        }
    }
}

static void crash_while_writing(struct history *history)
{
    history->host.disk->steps_until_stop = 1 + below(history, 40);
    host_expect_halt(&history->host);
    simulator_run_for(&history->simulator, 10 * SECOND);
    crash(history);
}

static void apply_entry(struct history *history)
{
    for (size_t count = below(history, 8); count > 0; count--) {
        put_fragment(history);
    }
    if (one_in(history, 12)) {
        erase_rows(history, below(history, TABLE_COUNT),
                   name_at(history, below(history, KEY_COUNT + 1)));
    }
    history->moment++;
    if (one_in(history, 4)) {
        move_horizon(history);
    }
    host_end_entry(&history->host);
}

static void take_step(struct history *history)
{
    apply_entry(history);
    if (one_in(history, 3)) {
        simulator_run_for(&history->simulator, (int64_t)below(history, 3 * MILLISECOND));
    } else if (one_in(history, 50)) {
        simulator_run_for(&history->simulator, 10 * SECOND);
    } else if (one_in(history, 50)) {
        crash_while_writing(history);
    } else if (one_in(history, 100)) {
        crash(history);
    }
    check_point_read(history);
    if (one_in(history, 10)) {
        size_t start = below(history, KEY_COUNT);
        size_t end = start + 1 + below(history, 25);
        check_scan(history, below(history, TABLE_COUNT), start, MIN(end, KEY_COUNT + 1));
    }
}

static void make_all_stable(struct history *history)
{
    history->moment += DISORDER;
    store_set_horizon(history->host.store, &(struct horizon){0});
    host_rest(&history->host);
    EXPECT(history, host_query(&history->host, "SELECT count(*) FROM erasures") == 0);
    EXPECT(history, host_query(&history->host, "SELECT count(*) FROM recent_blocks") == 0);
    EXPECT(history, host_query(&history->host, "SELECT count(*) FROM blocks WHERE due > x''") == 0);
}

static void check_that_nothing_leaks(struct history *history)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        erase_rows(history, table, BYTES_EMPTY);
    }
    make_all_stable(history);
    EXPECT(history, host_query(&history->host, "SELECT count(*) FROM blocks") == 0);
    EXPECT(history, host_query(&history->host, "SELECT count(*) FROM chunks") == 0);
}

static void run_history(uint64_t seed)
{
    struct history *history = NEW(struct history);
    simulator_init(&history->simulator, seed);
    history->seed = seed;
    history->random = &history->simulator.world.random;
    list_names(&(struct name *){history->names}, (struct name){0});
    history->moment = 1000;
    history->horizon_lag = one_in(history, 2) ? 0 : below(history, 60);
    history->qualifier_count = one_in(history, 2) ? 3 : KEY_COUNT;
    history->timestamp_count = one_in(history, 2) ? 4 : 300;
    host_create(&history->host, &history->simulator, "history", KIB << below(history, 9));

    for (size_t step = 0; step < ENTRY_COUNT; step++) {
        take_step(history);
    }
    check_everything(history);
    crash(history);
    make_all_stable(history);
    check_everything(history);
    check_that_nothing_leaks(history);

    host_destroy(&history->host);
    simulator_free(&history->simulator);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        for (size_t key = 0; key <= KEY_COUNT; key++) {
            free(history->rows[table][key].facts);
        }
    }
    free(history);
}

/* ROWBOAT_SEEDS asks for a longer run. */
TEST(history, matches_the_reference)
{
    const char *wanted = getenv("ROWBOAT_SEEDS");
    uint64_t count = wanted != NULL ? strtoull(wanted, NULL, 10) : SEED_COUNT;
    for (uint64_t seed = 1; seed <= count; seed++) {
        run_history(seed);
    }
}
