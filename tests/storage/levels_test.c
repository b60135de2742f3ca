/* levels_test.c: scattered writes to a database that is far larger than its write buffer. */
#include "storage/database.h"
#include "tests/storage/fixture.h"

#define WRITE_BUFFER_SIZE (64 * KIB)

enum {
    ROW_COUNT = 4000,
    VALUE_SIZE = 2000,
    SCATTERED_COUNT = 40, /* Rows, each in a block of its own. */
    SPACING = ROW_COUNT / SCATTERED_COUNT,
};

static int64_t count_recent_blocks(struct host *host)
{
    return host_query(host, "SELECT count(*) FROM recent_blocks");
}

static struct host *set_up_large_table(void)
{
    struct host *host = host_set_up(WRITE_BUFFER_SIZE);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        host_set_cell(host, 1, row, 0, VALUE_SIZE, 1);
        host_end_entry(host);
    }
    host_flush(host);
    cr_assert_eq(count_recent_blocks(host), 0, "rows in order took the long way");
    host_rest(host);
    return host;
}

/* Gives scattered rows a second cell, and flushes it with whatever else is buffered. */
static void flush_scattered(struct host *host, uint64_t tick)
{
    for (size_t row = 0; row < ROW_COUNT; row += SPACING) {
        host_set_cell(host, 1, row, 1, 10, tick);
    }
    host_flush(host);
    cr_assert_gt(count_recent_blocks(host), 0);
}

static size_t count_cells(struct host *host, size_t row)
{
    return host_count_cells(host, 1, bytes_of_string(numbered(row).text));
}

TEST(levels, scattered_writes_keep_the_wal_and_the_recent_level_small)
{
    struct host *host = set_up_large_table();
    for (size_t step = 0; step < 3 * ROW_COUNT; step++) {
        host_set_cell(host, 1, step * 7919 % ROW_COUNT, 1, 10, 2 + step);
        host_end_entry(host);
    }
    cr_assert_gt(count_recent_blocks(host), 0);
    cr_assert_leq(count_recent_blocks(host), 4 * WRITE_BUFFER_SIZE / DATABASE_PAGE_SIZE);
    cr_assert_lt(host_file_size(host, DATABASE_FILE "-wal"), 5 * MIB);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        CHECK(count_cells(host, row) == 2, "row %zu lacks a cell", row);
    }
    host_tear_down(host);
}

TEST(levels, the_recent_level_drains_when_writes_stop_or_are_no_longer_scattered)
{
    struct host *host = set_up_large_table();
    flush_scattered(host, 2);
    host_rest(host);
    cr_assert_eq(count_recent_blocks(host), 0);

    flush_scattered(host, 3);
    host_set_cell(host, 1, 1, 1, 10, 4);
    host_flush(host);
    simulator_run_for(host->simulator, SECOND);
    cr_assert_eq(count_recent_blocks(host), 0);
    cr_assert_eq(count_cells(host, SPACING), 2);
    host_tear_down(host);
}

TEST(levels, a_tombstone_is_not_forgotten_while_its_victim_is_recent)
{
    for (int sweeping = 0; sweeping <= 1; sweeping++) {
        struct host *host = set_up_large_table();
        host_delete_row(host, bytes_of_string(numbered(SPACING).text), 9);
        host_flush(host);
        flush_scattered(host, 8);
        cr_assert_eq(count_cells(host, SPACING), 0);

        host_set_horizon(host, 9);
        if (sweeping) {
            store_erase_dropped(host->store, 1, FAMILIES[OTHER].key);
        }
        host_rest(host);
        cr_assert_eq(count_cells(host, SPACING), 0);
        cr_assert_eq(host_query(host, "SELECT count(*) FROM blocks WHERE due > x''"), 0);
        host_tear_down(host);
    }
}

TEST(levels, a_stable_tombstone_waits_in_the_recent_level_for_its_victims)
{
    struct host *host = set_up_large_table();
    host_set_horizon(host, 9);
    host_delete_row(host, bytes_of_string(numbered(1).text), 9);
    flush_scattered(host, 2);
    cr_assert_eq(count_cells(host, 1), 0);
    host_rest(host);
    cr_assert_eq(count_cells(host, 1), 0);
    host_tear_down(host);
}

TEST(levels, a_dropped_table_leaves_nothing_in_either_level)
{
    struct host *host = set_up_large_table();
    host_set_cell(host, 2, 0, 0, 10, 2);
    flush_scattered(host, 2);
    store_erase_dropped(host->store, 2, BYTES_EMPTY);
    host_rest(host);
    cr_assert_eq(host_count_rows(host, 2), 0);
    cr_assert_eq(host_count_rows(host, 1), ROW_COUNT);
    host_tear_down(host);
}

/* Row 1 fills many blocks, which a sweep passes in one step if it leaves little of the first. */
TEST(levels, a_sweep_finds_the_recent_rows_just_after_a_wide_one)
{
    struct host *host = set_up_large_table();
    for (size_t column = 0; column < 100; column++) {
        host_set_cell(host, 2, 1, column, column == 0 ? 10 : VALUE_SIZE, column == 0 ? 9 : 1);
    }
    host_rest(host);
    host_set_cell(host, 2, 2, 0, 10, 2);
    flush_scattered(host, 2);
    store_erase_rows(host->store, 2, BYTES_EMPTY, stamp_at(5));
    host_set_horizon(host, 9);
    host_rest(host);
    cr_assert_eq(host_query(host, "SELECT count(*) FROM erasures"), 0);
    cr_assert_eq(host_count_rows(host, 2), 1);
    host_tear_down(host);
}

TEST(levels, a_flush_that_does_not_fit_is_made_smaller)
{
    for (size_t recent_count = 0; recent_count <= 1000; recent_count += 1000) {
        struct host *host = host_set_up(MIB);
        host_load_rows(host, 1, ROW_COUNT, VALUE_SIZE);
        host_rest(host);
        for (size_t row = 0; row < recent_count; row++) {
            host_set_cell(host, 1, row * 7919 % ROW_COUNT, 0, VALUE_SIZE, 2);
        }
        host_flush(host);
        cr_assert_eq(count_recent_blocks(host) > 100, recent_count > 0);
        host_crash(host);
        host_query(host, "PRAGMA wal_checkpoint(TRUNCATE)");
        host_start(host);

        host->disk->capacity = host_file_size(host, DATABASE_FILE) + 3 * MIB / 2;
        for (size_t row = 0; row < ROW_COUNT; row += ROW_COUNT / (recent_count > 0 ? 400 : 160)) {
            host_set_cell(host, 1, row, 1, 10, 3);
        }
        host_flush(host);
        cr_assert_eq(count_cells(host, 0), 2);
        host_tear_down(host);
    }
}

TEST(levels, a_large_row_goes_straight_down_with_what_was_recent_of_it)
{
    struct host *host = set_up_large_table();
    host_set_cell(host, 1, 1, 1, 10, 2);
    flush_scattered(host, 2);
    host_set_horizon(host, 9);
    host_delete_row(host, bytes_of_string(numbered(1).text), 3);
    host_set_cell(host, 1, 1, 2, 8 * KIB, 4);
    flush_scattered(host, 5);
    cr_assert_eq(host_query(host, "SELECT count(*) FROM recent_blocks WHERE due > x''"), 0);
    cr_assert_eq(count_cells(host, 1), 1);
    host_tear_down(host);
}

TEST(levels, a_drain_waits_out_a_full_disk)
{
    struct host *host = set_up_large_table();
    flush_scattered(host, 2);
    host->disk->capacity = host_file_size(host, DATABASE_FILE) + 64 * KIB;
    simulator_run_for(host->simulator, 10 * SECOND);
    cr_assert(store_is_full(host->store));
    cr_assert_eq(count_cells(host, SPACING), 2);

    host->disk->capacity = 100 * MIB;
    simulator_run_for(host->simulator, 10 * SECOND);
    cr_assert_not(store_is_full(host->store));
    cr_assert_eq(count_recent_blocks(host), 0);
    cr_assert_eq(count_cells(host, SPACING), 2);
    host_tear_down(host);
}
