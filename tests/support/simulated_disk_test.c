#include "tests/support/simulated_disk.h"

#include <sqlite3.h>

#include "tests/support/test.h"

enum {
    SEEDS = 100,
    FILE_SIZE = 4096,
};

static struct disk_file *open_file(struct simulated_disk *disk, const char *name, bool create)
{
    struct disk_file *file;
    struct status status;
    return disk->disk.open(&disk->disk, name, create, &file, &status) ? file : NULL;
}

static bool fill(struct disk_file *file, uint8_t value, struct status *status)
{
    uint8_t data[FILE_SIZE];
    memset(data, value, sizeof data);
    return file->write(file, 0, bytes_of(data, sizeof data), status);
}

/* A durable file of ones, overwritten with twos. */
static struct disk_file *open_overwritten(struct simulated_disk *disk)
{
    struct status status;
    struct disk_file *file = open_file(disk, "file", true);
    CHECK(fill(file, 1, &status) && file->sync(file, &status) &&
              disk->disk.sync_directory(&disk->disk, &status) && fill(file, 2, &status),
          "%s", status.message);
    return file;
}

static size_t count_twos_after_crash(struct simulated_disk *disk, struct disk_file *file)
{
    simulated_disk_crash(disk);
    file->close(file);
    simulated_disk_start(disk);
    file = open_file(disk, "file", false);
    uint8_t data[FILE_SIZE];
    struct status status;
    CHECK(file->read(file, 0, data, sizeof data, &status), "%s", status.message);
    file->close(file);
    size_t twos = 0;
    for (size_t index = 0; index < sizeof data; index++) {
        CHECK(data[index] == 1 || data[index] == 2, "synced data is gone");
        twos += data[index] == 2;
    }
    return twos;
}

TEST(simulated_disk, a_crash_loses_tears_or_keeps_unsynced_writes)
{
    size_t lost = 0;
    size_t kept = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct simulated_disk *disk = simulated_disk_create("disk", seed);
        size_t twos = count_twos_after_crash(disk, open_overwritten(disk));
        lost += twos == 0;
        kept += twos == FILE_SIZE;
        simulated_disk_destroy(disk);
    }
    cr_assert(lost > 0 && kept > 0 && lost + kept < SEEDS);
}

TEST(simulated_disk, a_crash_may_lose_the_name_of_a_synced_file)
{
    size_t lost = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct simulated_disk *disk = simulated_disk_create("disk", seed);
        struct disk_file *file = open_file(disk, "file", true);
        struct status status;
        CHECK(fill(file, 1, &status) && file->sync(file, &status), "%s", status.message);
        file->close(file);
        simulated_disk_crash(disk);
        simulated_disk_start(disk);
        lost += !disk->disk.rename(&disk->disk, "file", "other", &status);
        simulated_disk_destroy(disk);
    }
    cr_assert(lost > 0 && lost < SEEDS);
}

TEST(simulated_disk, repeating_a_failed_sync_saves_nothing)
{
    struct simulated_disk *disk = simulated_disk_create("disk", 1);
    struct disk_file *file = open_overwritten(disk);
    struct status status;
    disk->syncs_until_failure = 1;
    cr_assert(!file->sync(file, &status));
    cr_assert(file->sync(file, &status));
    cr_assert_eq(count_twos_after_crash(disk, file), 0);
    simulated_disk_destroy(disk);
}

TEST(simulated_disk, a_full_disk_can_be_overwritten_but_not_added_to)
{
    struct simulated_disk *disk = simulated_disk_create("disk", 1);
    struct disk_file *file = open_overwritten(disk);
    struct status status;
    disk->capacity = FILE_SIZE;
    cr_assert_eq(disk->disk.free_bytes(&disk->disk), 0);
    cr_assert(fill(file, 3, &status));
    cr_assert(!file->write(file, FILE_SIZE, LITERAL("x"), &status));
    cr_assert_eq(status.code, STATUS_RESOURCE_EXHAUSTED);
    file->close(file);
    simulated_disk_destroy(disk);
}

static void execute(sqlite3 *database, const char *sql)
{
    CHECK(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s: %s", sql,
          sqlite3_errmsg(database));
}

static sqlite3 *connect_to(struct simulated_disk *disk)
{
    sqlite3 *database;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    sqlite3_open_v2("/simulated/disk/data.db", &database, flags, disk->disk.sqlite_vfs);
    execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "CREATE TABLE IF NOT EXISTS items (value)");
    return database;
}

static int query(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    CHECK(sqlite3_step(statement) == SQLITE_ROW, "%s: %s", sql, sqlite3_errmsg(database));
    int result = sqlite3_column_int(statement, 0);
    sqlite3_finalize(statement);
    return result;
}

#define INSERT "INSERT INTO items VALUES (zeroblob(5000))"
#define COUNT "SELECT count(*) FROM items"

TEST(simulated_disk, two_connections_share_a_wal)
{
    struct simulated_disk *disk = simulated_disk_create("disk", 1);
    sqlite3 *writer = connect_to(disk);
    sqlite3 *reader = connect_to(disk);
    cr_assert(query(reader, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"));
    execute(reader, "BEGIN");
    cr_assert_eq(query(reader, COUNT), 0);
    execute(writer, INSERT "; PRAGMA wal_checkpoint(TRUNCATE)");
    cr_assert_eq(query(reader, COUNT), 0);
    execute(reader, "COMMIT");
    cr_assert_eq(query(reader, COUNT), 1);

    execute(writer, "BEGIN IMMEDIATE");
    cr_assert_eq(sqlite3_exec(reader, INSERT, NULL, NULL, NULL), SQLITE_BUSY);
    sqlite3_close(reader);
    execute(writer, INSERT "; COMMIT");
    cr_assert_eq(query(writer, COUNT), 2);
    sqlite3_close(writer);
    simulated_disk_destroy(disk);
}

TEST(simulated_disk, sqlite_keeps_its_commits_through_a_crash_at_any_step)
{
    for (uint64_t steps = 1; steps <= SEEDS; steps++) {
        struct simulated_disk *disk = simulated_disk_create("disk", steps);
        sqlite3 *database = connect_to(disk);
        execute(database, "PRAGMA wal_autocheckpoint = 8");
        disk->steps_until_stop = steps;
        int committed = 0;
        while (sqlite3_exec(database, INSERT, NULL, NULL, NULL) == SQLITE_OK) {
            committed++;
        }
        simulated_disk_crash(disk);
        sqlite3_close(database);
        simulated_disk_start(disk);

        database = connect_to(disk);
        int found = query(database, COUNT);
        CHECK(found == committed || found == committed + 1, "%d of %d rows", found, committed);
        CHECK(query(database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
              "the database is damaged");
        sqlite3_close(database);
        simulated_disk_destroy(disk);
    }
}
