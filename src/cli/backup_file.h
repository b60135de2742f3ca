/* backup_file.h: the format of a backup. Numbers are big-endian.
 *
 *   16 bytes  "Rowboat backup\n" and a NUL
 *    4 bytes  the version of this format
 *    4 bytes  the version of the database's format
 *    8 bytes  when the backup began, in microseconds since 1970
 *    8 bytes  the size of the database
 *             the database, a SQLite file
 *   32 bytes  the SHA-256 of all that comes before */
#ifndef ROWBOAT_CLI_BACKUP_FILE_H
#define ROWBOAT_CLI_BACKUP_FILE_H

#include <openssl/sha.h>

#include "cli/download.h"

struct backup_summary {
    int64_t time;
    uint64_t database_size;
    uint8_t checksum[SHA256_DIGEST_LENGTH];
};

/* Downloads the database into a new private file, which gets its name once it is whole and synced.
 * The summary's time must be set; the rest is filled in. */
bool backup_file_write(const char *path, struct remote *remote, struct backup_summary *summary,
                       struct status *status);

/* Damage shows only at the end, so after a failure discard what the sink took. */
bool backup_file_read(const char *path, database_sink *sink, void *context,
                      struct backup_summary *summary, struct status *status);

#endif
