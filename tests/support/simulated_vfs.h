/* simulated_vfs.h: lets SQLite keep its files on any `struct disk`. Locks and the WAL's index are
 * in memory, shared among the connections of one thread. */
#ifndef ROWBOAT_TESTS_SUPPORT_SIMULATED_VFS_H
#define ROWBOAT_TESTS_SUPPORT_SIMULATED_VFS_H

#include "base/disk.h"

struct simulated_vfs;

/* Registers it with SQLite. Only the last part of a path counts. */
struct simulated_vfs *simulated_vfs_create(struct disk *disk);
void simulated_vfs_destroy(struct simulated_vfs *vfs);

const char *simulated_vfs_name(const struct simulated_vfs *vfs);

#endif
