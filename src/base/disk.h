/* disk.h: the files of one data directory. The simulation supplies a disk that loses what was not
 * synced. Any thread may call these, one at a time for each file. */
#ifndef ROWBOAT_BASE_DISK_H
#define ROWBOAT_BASE_DISK_H

#include "base/buffer.h"
#include "base/status.h"

/* Ends every message about a damaged file of a node. */
#define DISK_DAMAGE_ADVICE                                                                        \
    "Check the disk, then replace this node: `rowboat member remove`, empty its data directory, " \
    "`rowboat member add`. If it is the only one, restore a backup"

/* What a crash in disk_replace() may leave has this after the file's name. */
#define DISK_DRAFT_SUFFIX ".new"

struct disk_file;

/* Failures are NOT_FOUND for a missing file, RESOURCE_EXHAUSTED for a full disk, and otherwise
 * INTERNAL. Messages name the file. */
struct disk {
    const char *path;       /* Of the directory, for SQLite and for messages. */
    const char *sqlite_vfs; /* NULL for SQLite's own. */

    bool (*open)(struct disk *disk, const char *name, bool create, struct disk_file **file_out,
                 struct status *status);
    /* Removing a missing file succeeds. Names are durable only after sync_directory. */
    bool (*remove)(struct disk *disk, const char *name, struct status *status);
    bool (*rename)(struct disk *disk, const char *from, const char *to, struct status *status);
    bool (*sync_directory)(struct disk *disk, struct status *status);
    bool (*list)(struct disk *disk, void (*visit)(void *context, const char *name), void *context,
                 struct status *status);
    uint64_t (*free_bytes)(struct disk *disk);
};

struct disk_file {
    /* Reads exactly `size` bytes, or fails. */
    bool (*read)(struct disk_file *file, uint64_t offset, void *data, size_t size,
                 struct status *status);
    bool (*write)(struct disk_file *file, uint64_t offset, struct bytes data,
                  struct status *status);
    /* Never retry a failed sync: the kernel reports lost pages only once. */
    bool (*sync)(struct disk_file *file, struct status *status);
    bool (*truncate)(struct disk_file *file, uint64_t size, struct status *status);
    bool (*size)(struct disk_file *file, uint64_t *size_out, struct status *status);
    void (*close)(struct disk_file *file);
};

/* Replaces a small file durably. A crash leaves the old contents or the new. */
bool disk_replace(struct disk *disk, const char *name, struct bytes contents,
                  struct status *status);

/* The same, with a checksum. */
bool disk_save(struct disk *disk, const char *name, struct bytes contents, struct status *status);

/* Reads what disk_save() wrote. Fails with NOT_FOUND, or with DATA_LOSS if the file is damaged. */
bool disk_load(struct disk *disk, const char *name, struct buffer *contents, struct status *status);

/* The real disk. Creates the directory, private to its owner, if it is missing, and locks it until
 * disk_close_directory(). Fails with FAILED_PRECONDITION if another process holds it. */
bool disk_open_directory(const char *path, struct disk **disk_out, struct status *status);
void disk_close_directory(struct disk *disk);

/* Makes the name of any real file durable, by syncing the directory that holds it. */
bool disk_sync_name(const char *path, struct status *status);

#endif
