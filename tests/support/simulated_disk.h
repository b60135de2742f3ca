/* simulated_disk.h: a data directory in memory that keeps only what a real disk promises to.
 * SQLite reaches the same files through `disk.sqlite_vfs`. Used from one thread.
 *
 * To crash a node: simulated_runtime_crash(), simulated_disk_crash(), destroy the node, and later
 * simulated_disk_start(). The disk is off in between, so that closing SQLite saves nothing. */
#ifndef ROWBOAT_TESTS_SUPPORT_SIMULATED_DISK_H
#define ROWBOAT_TESTS_SUPPORT_SIMULATED_DISK_H

#include "base/disk.h"

/* A test may change these at any time. */
struct simulated_disk {
    struct disk disk;
    /* A write that would pass it stores what fits, and fails. Starts at 1 TiB. */
    uint64_t capacity;
    /* If not 0, the sync with this number, from now, fails. As on Linux, the pages that it should
     * have saved stay readable, but no later sync saves them. */
    uint64_t syncs_until_failure;
    /* If not 0, the disk stops just before the write, sync or change of name with this number, from
     * now. This puts a crash in the middle of a job. */
    uint64_t steps_until_stop;
    bool ignores_syncs; /* Claims success. For proving that a checker notices. */
    uint64_t sync_count;
};

/* Empty, and started. `name` appears in messages. */
struct simulated_disk *simulated_disk_create(const char *name, uint64_t seed);

/* Every file must be closed. */
void simulated_disk_destroy(struct simulated_disk *disk);

/* The process is killed: every call fails until the next start, but nothing is lost. */
void simulated_disk_stop(struct simulated_disk *disk);

/* The power fails, which also stops the disk. Each file keeps none, some or all of the sectors and
 * the length that were not synced. The directory keeps some first few of its unsynced changes. */
void simulated_disk_crash(struct simulated_disk *disk);

/* Every file must be closed. Cancels both countdowns. */
void simulated_disk_start(struct simulated_disk *disk);

#endif
