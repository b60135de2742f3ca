/* database.h: one SQLite connection, used from one thread at a time.
 *
 * Failure is sticky: after one, every query finds nothing and changes nothing. A long piece of work
 * can therefore run to its end and check once. */
#ifndef ROWBOAT_STORAGE_DATABASE_H
#define ROWBOAT_STORAGE_DATABASE_H

#include <sqlite3.h>

#include "base/disk.h"
#include "base/runtime.h"

#define DATABASE_FILE "rowboat.db"
#define DATABASE_PAGE_SIZE (16 * KIB)

enum {
    DATABASE_FORMAT_VERSION = 2,
    DATABASE_MAX_STATEMENTS = 48,
};

static inline bool database_version_is_known(uint64_t version)
{
    return version >= 1 && version <= DATABASE_FORMAT_VERSION;
}

/* Rows lie in two tables of one shape. levels.h says why. */
enum level {
    LEVEL_MAIN,
    LEVEL_RECENT,
    LEVEL_COUNT,
};

/* Constant text, with the name of the level's table between its two parts. */
#define LEVEL_TEXT(level, before, after) \
    ((level) == LEVEL_MAIN ? before "blocks" after : before "recent_blocks" after)

struct database {
    bool failed;
    struct status failure;   /* RESOURCE_EXHAUSTED if the disk is full. */
    struct runtime *halting; /* If set, a failure halts it. */
    int wal_page_count;      /* As of this connection's last commit. */

    /* The rest is private. */
    const char *directory;
    sqlite3 *connection;
    struct {
        const char *sql;
        sqlite3_stmt *prepared;
    } statements[DATABASE_MAX_STATEMENTS];
    sqlite3_stmt *current;
    sqlite3_blob *block_handles[LEVEL_COUNT];
};

struct argument {
    bool is_number;
    uint64_t number;
    struct bytes blob;
};

#define NUMBER(value) ((struct argument){.is_number = true, .number = (value)})
#define BLOB(value) ((struct argument){.blob = (value)})

/* Ends the last query, runs `sql`, which is a constant, and returns whether it gave a row. Blobs
 * are borrowed for as long as rows are fetched. */
#define QUERY(database, sql, ...) database_query(database, sql, (struct argument[]){__VA_ARGS__})

/* These fill a zeroed struct, which must be closed even if they fail. The writer comes first: it
 * creates the database if it is missing, and migrates an old one. */
bool database_open_writer(struct database *database, const struct disk *disk);
bool database_open_reader(struct database *database, const struct disk *disk);

/* Leaves the files as a crash would, and the struct zeroed. */
void database_close(struct database *database);

bool database_query(struct database *database, const char *sql, const struct argument *arguments);
bool database_next(struct database *database);

/* The first number that a constant query gives, or 0. */
uint64_t database_query_number(struct database *database, const char *sql);

/* Columns of the current row. A blob lasts until the next row or query. */
uint64_t database_number(struct database *database, int column);
struct bytes database_blob(struct database *database, int column);

/* The blob in `column`, which must have the checksum that is in the column after it. */
struct bytes database_checked_blob(struct database *database, int column);
uint64_t database_checksum(struct bytes data);

uint64_t database_inserted_id(struct database *database);

/* Replaces `image` with a block's data, which a query would copy twice. */
void database_read_block(struct database *database, enum level level, uint64_t id,
                         struct buffer *image);

/* Fails because `what` is not as it was written. */
void database_report_damage(struct database *database, const char *what);

/* For a reader: moves to the latest commit and stays there. Returns the entry at which it stands.
 */
uint64_t database_renew_snapshot(struct database *database);

/* For the writer. Beginning forgets an earlier failure; a commit that fails rolls back. */
void database_begin(struct database *database);
bool database_commit(struct database *database, uint64_t index);

/* In a transaction: if free pages exceed `spare_size`, cuts up to 4 MiB of them from the file at
 * the next checkpoint. Returns whether it did. */
bool database_shrink(struct database *database, size_t spare_size);

/* Copies the WAL into the main file, and forgets an earlier failure. With `truncate`, it also tries
 * to empty the WAL, which succeeds if readers have renewed since the last checkpoint. Returns
 * whether it did all that was asked. */
bool database_checkpoint(struct database *database, bool truncate);

/* With what is in the WAL. */
uint64_t database_size(struct database *database);

void database_release_memory(struct database *database);

/* The main file, through SQLite's own handle: closing any other would drop the process's locks. */
uint64_t database_file_size(struct database *database);
void database_read_file(struct database *database, uint64_t offset, void *data, size_t size);

#endif
