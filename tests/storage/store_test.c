/* store_test.c: what the store costs, what it gives back, and how it fails. */
#include "storage/database.h"
#include "tests/storage/fixture.h"

#define ROW_ZERO LITERAL("00000000")

static int64_t count_blocks(struct host *host)
{
    return host_query(host, "SELECT count(*) FROM blocks");
}

static void add_one(struct host *host, uint64_t tick)
{
    struct item item = {
        .kind = ITEM_INPUT,
        .aggregator = AGGREGATOR_SUM,
        .column = {FAMILIES[SUMS].key, LITERAL("n")},
        .stamp = stamp_at(tick),
        .value = LITERAL("\0\0\0\0\0\0\0\1"),
    };
    host_put(host, 1, ROW_ZERO, &item);
}

static uint64_t read_sum(struct host *host)
{
    struct table table = table_with_id(1);
    struct cell_source *cells = store_read_row(host->store, &table, ROW_ZERO, 0);
    struct reader reader = reader_of(cells->next(cells)->value);
    return reader_uint64(&reader);
}

TEST(store, a_tombstone_stays_until_it_is_stable_and_no_longer)
{
    struct host *host = host_set_up(0);
    host_set_horizon(host, 4);
    host_delete_row(host, ROW_ZERO, 5);
    host_rest(host);
    host_set_cell(host, 1, 0, 0, 10, 4);
    host_rest(host);
    cr_assert_eq(host_count_cells(host, 1, ROW_ZERO), 0);
    cr_assert_eq(count_blocks(host), 1);

    host_crash(host);
    host_start(host);
    host_set_horizon(host, 5);
    simulator_run_for(host->simulator, 10 * SECOND);
    cr_assert_eq(count_blocks(host), 0);
    host_tear_down(host);
}

TEST(store, inputs_kept_through_a_partition_are_folded_after_it)
{
    struct host *host = host_set_up(256 * KIB);
    for (uint64_t tick = 1; tick <= 20000; tick++) {
        add_one(host, tick);
        host_end_entry(host);
    }
    host_rest(host);
    cr_assert_gt(count_blocks(host), 10);
    host_set_horizon(host, 20000);
    host_rest(host);
    cr_assert_eq(read_sum(host), 20000);
    cr_assert_lt(host_query(host, "SELECT sum(size) FROM blocks"), 2 * KIB);
    host_tear_down(host);
}

TEST(store, a_read_that_wades_through_the_buffer_asks_for_a_flush)
{
    struct host *host = host_set_up(0);
    for (uint64_t tick = 1; tick <= 2000; tick++) {
        add_one(host, tick);
        host_end_entry(host);
    }
    cr_assert_eq(read_sum(host), 2000);
    cr_assert_eq(read_sum(host), 2000);
    simulator_run_for(host->simulator, SECOND);
    cr_assert_eq(host->flushed_index, host->index);
    host_tear_down(host);
}

TEST(store, one_cell_of_a_wide_row_rewrites_a_few_pages)
{
    struct host *host = host_set_up(0);
    host_set_horizon(host, 10);
    for (size_t column = 0; column < 20000; column++) {
        host_set_cell(host, 1, 0, column, 100, 1);
    }
    host_rest(host);
    cr_assert_gt(count_blocks(host), 100);
    cr_assert_eq(host_file_size(host, DATABASE_FILE "-wal"), 0);

    host_set_cell(host, 1, 0, 12345, 150, 2);
    host_flush(host);
    cr_assert_lt(host_file_size(host, DATABASE_FILE "-wal"), 12 * DATABASE_PAGE_SIZE);
    cr_assert_eq(host_count_cells(host, 1, ROW_ZERO), 20000);

    host_delete_row(host, ROW_ZERO, 3);
    host_flush(host);
    cr_assert_eq(count_blocks(host), 0);
    host_tear_down(host);
}

TEST(store, new_versions_do_not_shred_a_row)
{
    struct host *host = host_set_up(0);
    for (int64_t version = 1; version <= 300; version++) {
        struct item item = {
            .kind = ITEM_VALUE,
            .column = {FAMILIES[PLAIN].key, LITERAL("q")},
            .timestamp = version,
            .stamp = stamp_at(version),
            .value = filler(0, 100),
        };
        host_put(host, 1, ROW_ZERO, &item);
        host_flush(host);
    }
    cr_assert_lt(host_query(host, "SELECT sum(size) FROM blocks"), 300 * 130);
    host_tear_down(host);
}

TEST(store, thinned_blocks_are_joined)
{
    struct host *host = host_set_up(0);
    host_set_horizon(host, 10);
    host_load_rows(host, 1, 5000, 100);
    host_flush(host);
    for (size_t row = 0; row < 5000; row++) {
        if (row % 50 != 0) {
            host_delete_row(host, bytes_of_string(numbered(row).text), 2);
        }
    }
    host_flush(host);
    cr_assert_eq(host_count_rows(host, 1), 100);
    cr_assert_eq(count_blocks(host), 1);
    host_tear_down(host);
}

TEST(store, a_dropped_table_is_swept_and_its_space_is_given_back)
{
    struct host *host = host_set_up(MIB);
    host_load_rows(host, 1, 100, 10);
    host_load_rows(host, 2, 3000, 3000);
    host_rest(host);
    uint64_t size = host_file_size(host, DATABASE_FILE);

    store_erase_dropped(host->store, 2, BYTES_EMPTY);
    host_flush(host);
    cr_assert_gt(count_blocks(host), 100, "one transaction swept it all");
    host_crash(host);
    host_start(host);
    simulator_run_for(host->simulator, SECOND);
    cr_assert_eq(count_blocks(host), 1);
    cr_assert_eq(host_count_rows(host, 1), 100);
    host_rest(host);
    cr_assert_lt(host_file_size(host, DATABASE_FILE), size / 4);

    host_load_rows(host, 3, 3000, 3000);
    host_rest(host);
    cr_assert_lt(host_file_size(host, DATABASE_FILE), size + size / 10);
    host_tear_down(host);
}

TEST(store, a_dropped_family_takes_its_large_values_and_nothing_else)
{
    struct host *host = host_set_up(0);
    host_set_cell(host, 1, 0, 0, 50 * KIB, 1);
    host_set_cell(host, 2, 0, 0, 10, 1);
    add_one(host, 2);
    host_flush(host);
    store_erase_dropped(host->store, 1, FAMILIES[PLAIN].key);
    host_rest(host);
    cr_assert_eq(host_count_cells(host, 1, ROW_ZERO), 1);
    cr_assert_eq(host_count_cells(host, 2, ROW_ZERO), 1);
    cr_assert_eq(host_query(host, "SELECT count(*) FROM chunks"), 0);
    cr_assert_eq(host_query(host, "SELECT count(*) FROM erasures"), 0);
    host_tear_down(host);
}

TEST(store, a_large_value_is_loaded_on_demand_and_deleted_when_replaced)
{
    struct host *host = host_set_up(0);
    host_set_cell(host, 1, 0, 0, 2 * MIB + 1, 1);
    host_flush(host);
    struct table table = table_with_id(1);
    struct cell_source *cells = store_read_row(host->store, &table, ROW_ZERO, 0);
    cr_assert_null(cells->next(cells)->value.data);
    CHECK_BYTES(cells->load_value(cells), filler(1, 2 * MIB + 1));

    host_set_cell(host, 1, 0, 0, 10, 2);
    host_flush(host);
    cr_assert_eq(host_query(host, "SELECT count(*) FROM chunks"), 0);
    host_tear_down(host);
}

TEST(store, takes_the_longest_keys_and_qualifiers)
{
    static const uint8_t nuls[16 * KIB];
    struct host *host = host_set_up(256 * KIB);
    for (size_t cell = 0; cell < 60; cell++) {
        struct item item = {
            .kind = ITEM_VALUE,
            .column = {FAMILIES[PLAIN].key, bytes_of(nuls, sizeof nuls - cell)},
            .stamp = stamp_at(1),
        };
        host_put(host, 1, bytes_of(nuls, 4 * KIB - cell % 6), &item);
        host_end_entry(host);
    }
    host_flush(host);
    cr_assert_eq(host_count_rows(host, 1), 6);
    cr_assert_eq(host_count_cells(host, 1, bytes_of(nuls, 4 * KIB)), 10);
    host_tear_down(host);
}

struct samples {
    struct buffer last_key;
    size_t count;
    uint64_t size;
};

static void note_sample(void *context, struct bytes key, uint64_t size)
{
    struct samples *samples = context;
    CHECK(bytes_compare(key, buffer_bytes(&samples->last_key)) > 0, "samples out of order");
    buffer_assign(&samples->last_key, key);
    samples->count++;
    samples->size += size;
}

static void check_samples(struct host *host, uint32_t table_id, uint64_t size)
{
    struct samples samples = {0};
    store_sample_keys(host->store, table_id, note_sample, &samples);
    cr_assert(samples.size > size * 8 / 10 && samples.size < size * 12 / 10);
    cr_assert(samples.count > size / (512 * KIB) && samples.count <= size / (200 * KIB));
    buffer_free(&samples.last_key);
}

TEST(store, samples_cover_buffered_rows_stored_rows_and_large_values)
{
    struct host *host = host_set_up(0);
    host_load_rows(host, 1, 4000, 1000);
    host_load_rows(host, 2, 100, 40000);
    check_samples(host, 1, 4000 * 1000);
    host_flush(host);
    check_samples(host, 1, 4000 * 1000);
    check_samples(host, 2, 100 * 40000);
    host_tear_down(host);
}

TEST(store, the_wal_starts_afresh_under_steady_writes)
{
    struct host *host = host_set_up(256 * KIB);
    for (size_t row = 0; row < 8000; row++) {
        host_set_cell(host, 1, row, 0, 3000, 1);
        host_end_entry(host);
        CHECK(host_count_cells(host, 1, ROW_ZERO) == 1, "a row is missing");
    }
    cr_assert_lt(host_file_size(host, DATABASE_FILE "-wal"), 6 * MIB);
    host_tear_down(host);
}

TEST(store, a_full_disk_is_waited_out)
{
    for (uint64_t capacity = MIB; capacity <= 9 * MIB; capacity += 4 * MIB) {
        struct host *host = host_set_up(0);
        host->disk->capacity = capacity;
        host_load_rows(host, 1, 2000, 3000);
        simulator_run_for(host->simulator, 8 * SECOND);
        cr_assert(store_is_full(host->store));
        cr_assert_eq(host_count_rows(host, 1), 2000);

        host->disk->capacity = 100 * MIB;
        host_rest(host);
        cr_assert_not(store_is_full(host->store));
        host_crash(host);
        host_start(host);
        cr_assert_eq(host_count_rows(host, 1), 2000);
        host_tear_down(host);
    }
}

static struct host *set_up_halted_by_failed_sync(void)
{
    struct host *host = host_set_up(0);
    host_expect_halt(host);
    host->disk->syncs_until_failure = 1;
    host_load_rows(host, 1, 10, 10);
    simulator_run_for(host->simulator, 10 * SECOND);
    cr_assert(host->halted);
    return host;
}

TEST(store, a_failed_sync_halts)
{
    struct host *host = set_up_halted_by_failed_sync();
    cr_assert_eq(host->flushed_index, 0);
    host_tear_down(host);
}

TEST(store, what_a_failed_sync_left_in_the_cache_is_saved_at_the_next_start)
{
    struct host *host = set_up_halted_by_failed_sync();
    simulated_disk_stop(host->disk);
    store_close(host->store);
    simulated_disk_start(host->disk);

    host_start(host);
    cr_assert_eq(host_count_rows(host, 1), 10);
    host_crash(host);
    host_start(host);
    cr_assert_eq(host_count_rows(host, 1), 10);
    host_tear_down(host);
}

static void read_everything(void *context, struct bytes unused)
{
    (void)unused;
    struct host *host = context;
    struct table table = table_with_id(1);
    struct cell_source *cells = store_read_row(host->store, &table, ROW_ZERO, 0);
    cells->next(cells);
    cells->load_value(cells);
    store_get_state(host->store, LITERAL("key"), &unused);
}

static void check_damage_halts(const char *sql)
{
    struct host *host = host_set_up(0);
    host_set_cell(host, 1, 0, 0, MIB + 1, 1);
    store_put_state(host->store, LITERAL("key"), LITERAL("value"));
    host_flush(host);
    host_crash(host);
    host_query(host, sql);

    char *log = NULL;
    size_t log_size = 0;
    host->simulator->world.logger.stream = open_memstream(&log, &log_size);
    host_start(host);
    host_expect_halt(host);
    simulator_schedule(host->simulator, 0, read_everything, host, NULL, 0);
    simulator_run_for(host->simulator, SECOND);
    fclose(host->simulator->world.logger.stream);
    cr_assert(host->halted, "%s", sql);
    cr_assert_not_null(strstr(log, "replace this node"), "%s", log);
    free(log);
    host_tear_down(host);
}

TEST(store, damage_halts_with_advice)
{
    check_damage_halts("UPDATE blocks SET data = substr(data, 1, 20) || x'ee' || substr(data, 22)");
    check_damage_halts("UPDATE blocks SET data = x''");
    check_damage_halts("UPDATE blocks SET key = x'00'");
    check_damage_halts("UPDATE chunks SET data = zeroblob(length(data))");
    check_damage_halts("DELETE FROM chunks WHERE id = 2");
    check_damage_halts("UPDATE state SET value = x'00'");
}

static void check_refused(struct host *host, enum status_code code, const char *words)
{
    struct status status;
    cr_assert_not(host_try_start(host, &status));
    cr_assert_eq(status.code, code);
    cr_assert_not_null(strstr(status.message, words), "%s", status.message);
    host_tear_down(host);
}

static struct host *stopped_host(void)
{
    struct host *host = host_set_up(0);
    host_rest(host);
    host_crash(host);
    return host;
}

TEST(store, migrates_a_database_of_version_1)
{
    struct host *host = host_set_up(0);
    host_load_rows(host, 1, 10, 10);
    host_rest(host);
    host_crash(host);
    host_query(host, "DROP TABLE recent_blocks");
    host_query(host, "PRAGMA user_version = 1");
    host_start(host); /* Halts unless it finds the table again. */
    cr_assert_eq(host_count_rows(host, 1), 10);
    host_crash(host);
    host_start(host); /* Fails if it migrates twice. */
    host_tear_down(host);
}

TEST(store, refuses_a_file_that_it_cannot_trust)
{
    struct host *host = stopped_host();
    host_query(host, "PRAGMA user_version = 3");
    check_refused(host, STATUS_FAILED_PRECONDITION, "format version 3");

    host = stopped_host();
    host_query(host, "PRAGMA application_id = 7");
    check_refused(host, STATUS_FAILED_PRECONDITION, "not a Rowboat database");

    host = stopped_host();
    struct status status;
    cr_assert(host->disk->disk.remove(&host->disk->disk, DATABASE_FILE "-wal", &status));
    cr_assert(disk_save(&host->disk->disk, DATABASE_FILE, filler(0, 64 * KIB), &status));
    check_refused(host, STATUS_DATA_LOSS, "damaged");
}

TEST(store, overwriting_a_buffered_cell_takes_no_memory)
{
    struct host *host = host_set_up(0);
    host_set_cell(host, 1, 0, 0, 100, 1);
    size_t size = store_buffered_size(host->store);
    for (uint64_t tick = 2; tick < 1000; tick++) {
        host_set_cell(host, 1, 0, 0, 100 - tick % 7, tick);
    }
    host_set_cell(host, 1, 0, 0, 50, 500); /* Late, as from another cluster. */
    cr_assert_eq(store_buffered_size(host->store), size);

    struct table table = table_with_id(1);
    struct cell_source *cells = store_read_row(host->store, &table, ROW_ZERO, 0);
    CHECK_BYTES(cells->next(cells)->value, filler(999, 100 - 999 % 7));
    cr_assert_null(cells->next(cells));
    host_tear_down(host);
}
