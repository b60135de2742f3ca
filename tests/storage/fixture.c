#include "tests/storage/fixture.h"

#include "model/fragment.h"
#include "storage/database.h"

#define CONSTANT(text)                            \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

enum {
    FILLER_SHIFTS = 4093
};

const struct family FAMILIES[FAMILY_COUNT] = {
    [PLAIN] = {.name = CONSTANT("a"), .id = 1, .key = CONSTANT("a\0\1")},
    [OTHER] = {.name = CONSTANT("ab"), .id = 2, .key = CONSTANT("ab\0\2")},
    [SUMS] = {.name = CONSTANT("s"),
              .id = 3,
              .key = CONSTANT("s\0\3"),
              .aggregator = AGGREGATOR_SUM},
};

struct table table_with_id(uint32_t id)
{
    return (struct table){.id = id, .families = FAMILIES, .family_count = FAMILY_COUNT};
}

static void on_freezing(void *context)
{
    (void)context;
}

static void on_flushed(void *context, uint64_t index)
{
    struct host *host = context;
    CHECK(index >= host->flushed_index, "the flushed index went back");
    host->flushed_index = index;
    host->flush_count++;
}

bool host_try_start(struct host *host, struct status *status)
{
    static const struct store_handlers handlers = {on_freezing, on_flushed};
    simulated_runtime_start(&host->runtime, host->simulator, host->disk->disk.path);
    host->halted = false;
    host->runtime.halted = NULL;
    struct store_options options = {
        .runtime = &host->runtime.runtime,
        .disk = &host->disk->disk,
        .handlers = &handlers,
        .context = host,
        .write_buffer_size = host->write_buffer_size,
    };
    if (!store_open(&options, &host->store, status)) {
        simulated_runtime_crash(&host->runtime);
        return false;
    }
    host->index = store_flushed_index(host->store);
    CHECK(host->index >= host->flushed_index, "a flush that was reported is lost");
    return true;
}

void host_start(struct host *host)
{
    struct status status;
    CHECK(host_try_start(host, &status), "%s", status.message);
}

void host_create(struct host *host, struct simulator *simulator, const char *name,
                 size_t write_buffer_size)
{
    *host = (struct host){
        .simulator = simulator,
        .disk = simulated_disk_create(name, random_next(&simulator->world.random)),
        .write_buffer_size = write_buffer_size,
    };
    host_start(host);
}

void host_crash(struct host *host)
{
    simulated_runtime_crash(&host->runtime);
    simulated_disk_crash(host->disk);
    if (host->store != NULL) {
        store_close(host->store);
        host->store = NULL;
    }
    simulated_disk_start(host->disk);
}

void host_destroy(struct host *host)
{
    host_crash(host);
    simulated_disk_destroy(host->disk);
}

static void note_halt(struct simulated_runtime *runtime)
{
    CONTAINER_OF(runtime, struct host, runtime)->halted = true;
}

void host_expect_halt(struct host *host)
{
    host->runtime.halted = note_halt;
}

static bool has_room(void *context)
{
    struct host *host = context;
    return store_has_room(host->store);
}

void host_end_entry(struct host *host)
{
    store_end_entry(host->store, ++host->index, 0);
    CHECK(has_room(host) || simulator_run_until(host->simulator, has_room, host, MINUTE),
          "no room was made");
}

static bool is_flushed(void *context)
{
    struct host *host = context;
    return host->flushed_index == host->index;
}

void host_flush(struct host *host)
{
    host_end_entry(host);
    store_flush_soon(host->store);
    CHECK(simulator_run_until(host->simulator, is_flushed, host, MINUTE), "no flush");
}

void host_rest(struct host *host)
{
    host_end_entry(host);
    simulator_run_for(host->simulator, 20 * SECOND);
    CHECK(is_flushed(host), "an idle store did not flush");
}

void host_put(struct host *host, uint32_t table_id, struct bytes key, const struct item *item)
{
    struct buffer fragment = {0};
    struct fragment_writer writer = fragment_writer_of(&fragment);
    fragment_put(&writer, item);
    store_put_fragment(host->store, table_id, key, buffer_bytes(&fragment));
    buffer_free(&fragment);
}

int64_t host_query(struct host *host, const char *sql)
{
    struct database database = {0};
    database_open_writer(&database, &host->disk->disk);
    int64_t number = database_query(&database, sql, NULL) ? database_number(&database, 0) : 0;
    CHECK(!database.failed, "%s: %s", sql, database.failure.message);
    database_close(&database);
    return number;
}

size_t host_count_cells(struct host *host, uint32_t table_id, struct bytes key)
{
    struct table table = table_with_id(table_id);
    struct cell_source *cells = store_read_row(host->store, &table, key, 0);
    size_t count = 0;
    while (cells->next(cells) != NULL) {
        count++;
    }
    return count;
}

size_t host_count_rows(struct host *host, uint32_t table_id)
{
    struct table table = table_with_id(table_id);
    store_begin_scan(host->store, &table, (struct key_range){0}, false, 0);
    size_t count = 0;
    struct bytes key;
    for (struct cell_source *cells; (cells = store_next_row(host->store, &key)) != NULL;) {
        count += cells->next(cells) != NULL;
    }
    return count;
}

uint64_t stamp_at(uint64_t tick)
{
    return tick << 12 | 1 << 1;
}

void host_set_horizon(struct host *host, uint64_t tick)
{
    store_set_horizon(host->store, &(struct horizon){.origins = {{1, stamp_at(tick)}}, .count = 1});
}

struct bytes filler(uint64_t seed, size_t size)
{
    static uint64_t noise[(3 * MIB + FILLER_SHIFTS) / sizeof(uint64_t) + 1];
    if (noise[0] == 0) {
        struct random random = {1};
        for (size_t index = 0; index < COUNT_OF(noise); index++) {
            noise[index] = random_next(&random);
        }
    }
    return bytes_of((const uint8_t *)noise + seed % FILLER_SHIFTS, size);
}

struct numbered numbered(size_t number)
{
    struct numbered result;
    snprintf(result.text, sizeof result.text, "%08zu", number);
    return result;
}

void host_set_cell(struct host *host, uint32_t table_id, size_t row, size_t column, size_t size,
                   uint64_t tick)
{
    struct numbered qualifier = numbered(column);
    struct item item = {
        .kind = ITEM_VALUE,
        .column = {FAMILIES[PLAIN].key, bytes_of_string(qualifier.text)},
        .stamp = stamp_at(tick),
        .value = filler(row + column + tick, size),
    };
    host_put(host, table_id, bytes_of_string(numbered(row).text), &item);
}

struct rig {
    struct simulator simulator;
    struct host host;
};

struct host *host_set_up(size_t write_buffer_size)
{
    struct rig *rig = NEW(struct rig);
    simulator_init(&rig->simulator, 1);
    host_create(&rig->host, &rig->simulator, "store", write_buffer_size);
    return &rig->host;
}

void host_tear_down(struct host *host)
{
    host_destroy(host);
    simulator_free(host->simulator);
    free(CONTAINER_OF(host, struct rig, host));
}

void host_load_rows(struct host *host, uint32_t table_id, size_t count, size_t size)
{
    for (size_t row = 0; row < count; row++) {
        host_set_cell(host, table_id, row * 7919 % count, 0, size, 1);
        host_end_entry(host);
    }
}

uint64_t host_file_size(struct host *host, const char *name)
{
    struct status status;
    struct disk_file *file;
    uint64_t size = 0;
    CHECK(host->disk->disk.open(&host->disk->disk, name, false, &file, &status), "%s",
          status.message);
    CHECK(file->size(file, &size, &status), "%s", status.message);
    file->close(file);
    return size;
}

void host_delete_row(struct host *host, struct bytes key, uint64_t tick)
{
    struct item item = {
        .kind = ITEM_ROW_TOMBSTONE, .timestamp = INT64_MAX, .stamp = stamp_at(tick)};
    host_put(host, 1, key, &item);
}
