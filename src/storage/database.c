#include "storage/database.h"

#include <errno.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/assert.h"
#include "base/memory.h"

enum {
    APPLICATION_ID = 0x526f7742 /* "RowB" */
};

/* docs/storage-formats.md describes these. */
static const char VERSION_1[] =
    "CREATE TABLE progress (applied_index INTEGER NOT NULL);"
    "INSERT INTO progress VALUES (0);"
    "CREATE TABLE blocks (id INTEGER PRIMARY KEY, key BLOB, size INTEGER, due BLOB, data BLOB);"
    "CREATE INDEX blocks_by_key ON blocks (key, size, due);"
    "CREATE INDEX blocks_by_due ON blocks (due) WHERE due > x'';"
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, checksum INTEGER, data BLOB);"
    "CREATE TABLE erasures (prefix BLOB, family BLOB, stamp INTEGER, resume BLOB,"
    "    PRIMARY KEY (prefix, family));"
    "CREATE TABLE state (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);";

static const char VERSION_2[] =
    "CREATE TABLE recent_blocks (id INTEGER PRIMARY KEY, key BLOB, size INTEGER, due BLOB,"
    "    data BLOB);"
    "CREATE INDEX recent_blocks_by_key ON recent_blocks (key, size, due);";

/* Each leads from the version of its index to the next. A new database takes them all. */
static const char *const MIGRATIONS[DATABASE_FORMAT_VERSION] = {VERSION_1, VERSION_2};

static const char WRITER_SETTINGS[] = "PRAGMA journal_mode = WAL;"
                                      "PRAGMA synchronous = FULL;"
                                      "PRAGMA secure_delete = OFF;"
                                      "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA cache_size = -4096;";

static const char READER_SETTINGS[] = "PRAGMA query_only = ON;"
                                      "PRAGMA cache_size = -2048;"
                                      "PRAGMA mmap_size = 1099511627776;";

static void fail(struct database *database, enum status_code code, const char *cause,
                 const char *advice)
{
    if (database->failed) {
        return;
    }
    database->failed = true;
    status_set(&database->failure, code, "%s/" DATABASE_FILE ": %s%s", database->directory, cause,
               advice);
    if (database->halting != NULL) {
        runtime_halt(database->halting, &database->failure);
    }
}

void database_report_damage(struct database *database, const char *what)
{
    fail(database, STATUS_DATA_LOSS, what, ". The database is damaged. " DISK_DAMAGE_ADVICE);
}

/* A failed sync is never taken for a full disk, since it must not be tried again. */
static bool means_disk_full(struct database *database, int result)
{
    int cause = sqlite3_system_errno(database->connection);
    bool while_growing = result == SQLITE_IOERR_WRITE || result == SQLITE_IOERR_SHMSIZE;
    return result == SQLITE_FULL || (while_growing && (cause == ENOSPC || cause == EDQUOT));
}

static bool check(struct database *database, int result)
{
    int primary = result & 0xff;
    if (primary == SQLITE_OK || primary == SQLITE_ROW || primary == SQLITE_DONE) {
        return !database->failed;
    }
    const char *cause = sqlite3_errstr(result);
    if (means_disk_full(database, result)) {
        fail(database, STATUS_RESOURCE_EXHAUSTED, "the disk is full", "");
    } else if (primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB || primary == SQLITE_ERROR) {
        database_report_damage(database, cause);
    } else {
        fail(database, STATUS_INTERNAL, cause, ". Check the disk, then start the node again");
    }
    return false;
}

static bool execute(struct database *database, const char *script)
{
    return !database->failed &&
           check(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

static void end_query(struct database *database)
{
    sqlite3_reset(database->current);
    database->current = NULL;
}

static void release_pages(struct database *database)
{
    end_query(database);
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        sqlite3_blob_close(database->block_handles[level]);
        database->block_handles[level] = NULL;
    }
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    size_t index = 0;
    while (database->statements[index].sql != NULL && database->statements[index].sql != sql) {
        index++;
        ASSERT(index < DATABASE_MAX_STATEMENTS);
    }
    sqlite3_stmt **prepared = &database->statements[index].prepared;
    if (*prepared == NULL &&
        check(database, sqlite3_prepare_v2(database->connection, sql, -1, prepared, NULL))) {
        database->statements[index].sql = sql;
    }
    return *prepared;
}

static int bind(sqlite3_stmt *statement, int place, const struct argument *argument)
{
    if (argument->is_number) {
        return sqlite3_bind_int64(statement, place, (int64_t)argument->number);
    }
    const void *data = argument->blob.size > 0 ? (const void *)argument->blob.data : "";
    return sqlite3_bind_blob64(statement, place, data, argument->blob.size, SQLITE_STATIC);
}

bool database_query(struct database *database, const char *sql, const struct argument *arguments)
{
    end_query(database);
    if (database->failed) {
        return false;
    }
    database->current = prepare(database, sql);
    int count = sqlite3_bind_parameter_count(database->current);
    for (int index = 0; arguments != NULL && index < count; index++) {
        check(database, bind(database->current, index + 1, &arguments[index]));
    }
    return database_next(database);
}

bool database_next(struct database *database)
{
    if (database->failed) {
        return false;
    }
    int result = sqlite3_step(database->current);
    return check(database, result) && result == SQLITE_ROW;
}

uint64_t database_number(struct database *database, int column)
{
    return (uint64_t)sqlite3_column_int64(database->current, column);
}

struct bytes database_blob(struct database *database, int column)
{
    const void *data = sqlite3_column_blob(database->current, column);
    return bytes_of(data, (size_t)sqlite3_column_bytes(database->current, column));
}

uint64_t database_checksum(struct bytes data)
{
    return XXH3_64bits(data.data, data.size);
}

struct bytes database_checked_blob(struct database *database, int column)
{
    struct bytes blob = database_blob(database, column);
    if (database_checksum(blob) != database_number(database, column + 1)) {
        database_report_damage(database, "a value fails its checksum");
        return BYTES_EMPTY;
    }
    return blob;
}

uint64_t database_inserted_id(struct database *database)
{
    return (uint64_t)sqlite3_last_insert_rowid(database->connection);
}

void database_read_block(struct database *database, enum level level, uint64_t id,
                         struct buffer *image)
{
    sqlite3_blob **handle = &database->block_handles[level];
    const char *table = LEVEL_TEXT(level, "", "");
    image->size = 0;
    int result = *handle != NULL ? sqlite3_blob_reopen(*handle, (int64_t)id)
                                 : sqlite3_blob_open(database->connection, "main", table, "data",
                                                     (int64_t)id, 0, handle);
    if (!check(database, result)) {
        return;
    }
    int size = sqlite3_blob_bytes(*handle);
    if (check(database, sqlite3_blob_read(*handle, buffer_reserve(image, (size_t)size), size, 0))) {
        image->size = (size_t)size;
    }
}

uint64_t database_query_number(struct database *database, const char *sql)
{
    uint64_t number = database_query(database, sql, NULL) ? database_number(database, 0) : 0;
    end_query(database);
    return number;
}

static bool turn_on(struct database *database, int option)
{
    return check(database, sqlite3_db_config(database->connection, option, 1, NULL));
}

/* Without stable plans (QPSG), SQLite compiles a query on a partial index anew at each use. */
static bool open_connection(struct database *database, const struct disk *disk, int flags)
{
    database->directory = disk->path;
    /* The dot keeps a directory named "file:..." from being read as a URI. */
    char *path = memory_format("%s%s/" DATABASE_FILE, disk->path[0] == '/' ? "" : "./", disk->path);
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    int result = sqlite3_open_v2(path, &database->connection, flags, disk->sqlite_vfs);
    free(path);
    return check(database, result) && turn_on(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE) &&
           turn_on(database, SQLITE_DBCONFIG_ENABLE_QPSG);
}

static bool choose_page_layout(struct database *database)
{
    char *script = memory_format("PRAGMA page_size = %zu; PRAGMA auto_vacuum = INCREMENTAL;",
                                 DATABASE_PAGE_SIZE);
    bool chosen = execute(database, script);
    free(script);
    return chosen;
}

static bool check_format(struct database *database, uint64_t version)
{
    if (database_query_number(database, "PRAGMA application_id") != APPLICATION_ID) {
        fail(database, STATUS_FAILED_PRECONDITION, "this is not a Rowboat database",
             ". Choose another data directory");
    }
    if (!database_version_is_known(version)) {
        char cause[80];
        snprintf(cause, sizeof cause, "this release cannot read format version %" PRIu64, version);
        fail(database, STATUS_FAILED_PRECONDITION, cause, ". Run the release that wrote it");
    }
    return !database->failed;
}

static bool migrate(struct database *database, uint64_t version)
{
    for (; version < DATABASE_FORMAT_VERSION && !database->failed; version++) {
        char *script = memory_format("BEGIN; %s PRAGMA application_id = %d;"
                                     "PRAGMA user_version = %" PRIu64 "; COMMIT;",
                                     MIGRATIONS[version], APPLICATION_ID, version + 1);
        execute(database, script);
        free(script);
    }
    return !database->failed;
}

/* Also keeps SQLite from checkpointing by itself. */
static int note_wal_size(void *context, sqlite3 *connection, const char *name, int page_count)
{
    (void)connection;
    (void)name;
    struct database *database = context;
    database->wal_page_count = page_count;
    return SQLITE_OK;
}

bool database_open_writer(struct database *database, const struct disk *disk)
{
    if (!open_connection(database, disk, SQLITE_OPEN_CREATE)) {
        return false;
    }
    sqlite3_wal_hook(database->connection, note_wal_size, database);
    bool is_new = database_query_number(database, "SELECT count(*) FROM sqlite_schema") == 0;
    uint64_t version = is_new ? 0 : database_query_number(database, "PRAGMA user_version");
    return (is_new ? choose_page_layout(database) : check_format(database, version)) &&
           execute(database, WRITER_SETTINGS) && migrate(database, version);
}

bool database_open_reader(struct database *database, const struct disk *disk)
{
    return open_connection(database, disk, 0) && execute(database, READER_SETTINGS);
}

void database_close(struct database *database)
{
    release_pages(database);
    for (size_t index = 0; index < DATABASE_MAX_STATEMENTS; index++) {
        sqlite3_finalize(database->statements[index].prepared);
    }
    sqlite3_close(database->connection);
    *database = (struct database){0};
}

static void roll_back(struct database *database)
{
    release_pages(database);
    if (!sqlite3_get_autocommit(database->connection)) {
        check(database, sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL));
    }
}

uint64_t database_renew_snapshot(struct database *database)
{
    roll_back(database);
    execute(database, "BEGIN");
    if (!database_query(database, "SELECT applied_index FROM progress", NULL)) {
        database_report_damage(database, "the applied position is missing");
        return 0;
    }
    return database_number(database, 0);
}

void database_begin(struct database *database)
{
    database->failed = false;
    execute(database, "BEGIN IMMEDIATE");
}

bool database_shrink(struct database *database, size_t spare_size)
{
    static const char count_free_pages[] = "PRAGMA freelist_count";

    uint64_t free_count = database_query_number(database, count_free_pages);
    if (free_count * DATABASE_PAGE_SIZE <= spare_size) {
        return false;
    }
    release_pages(database);
    return execute(database, "PRAGMA incremental_vacuum(256)") &&
           database_query_number(database, count_free_pages) < free_count;
}

bool database_commit(struct database *database, uint64_t index)
{
    QUERY(database, "UPDATE progress SET applied_index = ?", NUMBER(index));
    release_pages(database);
    if (!execute(database, "COMMIT")) {
        roll_back(database);
    }
    return !database->failed;
}

bool database_checkpoint(struct database *database, bool truncate)
{
    database->failed = false;
    int mode = truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE;
    int total = 0;
    int copied = 0;
    int result = sqlite3_wal_checkpoint_v2(database->connection, NULL, mode, &total, &copied);
    if ((result & 0xff) != SQLITE_BUSY && !check(database, result)) {
        return false;
    }
    database->wal_page_count = total - copied;
    return result == SQLITE_OK && copied == total;
}

uint64_t database_size(struct database *database)
{
    return database_query_number(database, "PRAGMA page_count") * DATABASE_PAGE_SIZE;
}

void database_release_memory(struct database *database)
{
    release_pages(database);
    sqlite3_db_release_memory(database->connection);
}

static sqlite3_file *main_file(struct database *database)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    ASSERT(file != NULL);
    return file;
}

uint64_t database_file_size(struct database *database)
{
    sqlite3_file *file = main_file(database);
    sqlite3_int64 size = 0;
    check(database, file->pMethods->xFileSize(file, &size));
    return (uint64_t)size;
}

void database_read_file(struct database *database, uint64_t offset, void *data, size_t size)
{
    sqlite3_file *file = main_file(database);
    /* SQLite's files expect no more than a page at a time. */
    for (size_t done = 0; done < size && !database->failed; done += DATABASE_PAGE_SIZE) {
        int part = (int)MIN(size - done, DATABASE_PAGE_SIZE);
        check(database,
              file->pMethods->xRead(file, (uint8_t *)data + done, part, (int64_t)(offset + done)));
    }
}
