/* shim.c: preloaded into a node, to give it a wrong clock and a bad disk without privileges.
 *
 * The rig changes the controls while the node runs, through the file that $CHAOS_CONTROLS names.
 * Each function takes its C library name from a label, so that its declaration is its own. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NANOS_PER_SECOND INT64_C(1000000000)

/* rig/controls.go has the same layout. */
struct controls {
    _Atomic int64_t clock_offset_nanos;
    _Atomic int64_t sync_delay_nanos;
    _Atomic int64_t disk_room;    /* An enum disk_room. */
    _Atomic int64_t failing_sync; /* An enum file_kind. */
};

enum disk_room {
    DISK_AS_IT_IS,
    DISK_NEARLY_FULL,
    DISK_FULL,
};

enum file_kind {
    FILE_NONE,
    FILE_LOG,
    FILE_DATABASE,
    FILE_OTHER,
};

enum {
    NEARLY_FULL_FREE_BYTES = 100 << 20
};

int shim_clock_gettime(clockid_t clock, struct timespec *time) __asm__("clock_gettime");
int shim_fstatvfs(int descriptor, struct statvfs *volume) __asm__("fstatvfs");
ssize_t shim_pwrite(int descriptor, const void *data, size_t size, off_t offset) __asm__("pwrite");
ssize_t shim_pwrite64(int descriptor, const void *data, size_t size,
                      off_t offset) __asm__("pwrite64");
int shim_fsync(int descriptor) __asm__("fsync");
int shim_fdatasync(int descriptor) __asm__("fdatasync");

static struct controls no_faults; /* For libraries that start before this one. */
static struct controls *controls = &no_faults;

__attribute__((constructor)) static void map_controls(void)
{
    const char *path = getenv("CHAOS_CONTROLS");
    int descriptor = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
    void *mapped = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED) {
        err(EXIT_FAILURE, "cannot map $CHAOS_CONTROLS");
    }
    controls = mapped;
    close(descriptor);
}

static struct timespec timespec_of(int64_t nanos)
{
    return (struct timespec){nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND};
}

int shim_clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_REALTIME) {
        int64_t nanos = time->tv_sec * NANOS_PER_SECOND + time->tv_nsec;
        *time = timespec_of(nanos + controls->clock_offset_nanos);
    }
    return result;
}

int shim_fstatvfs(int descriptor, struct statvfs *volume)
{
    struct statvfs64 actual;
    if (fstatvfs64(descriptor, &actual) != 0) {
        return -1;
    }
    *volume = (struct statvfs){.f_frsize = actual.f_frsize, .f_bavail = actual.f_bavail};
    int64_t room = controls->disk_room;
    if (room != DISK_AS_IT_IS) {
        volume->f_bavail = room == DISK_FULL ? 0 : NEARLY_FULL_FREE_BYTES / volume->f_frsize;
    }
    return 0;
}

/* A full disk still lets a file be overwritten, up to its end. */
ssize_t shim_pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    struct stat file;
    if (controls->disk_room == DISK_FULL && fstat(descriptor, &file) == 0 &&
        offset + (off_t)size > file.st_size) {
        if (offset >= file.st_size) {
            errno = ENOSPC;
            return -1;
        }
        size = (size_t)(file.st_size - offset);
    }
    return syscall(SYS_pwrite64, descriptor, data, size, offset);
}

ssize_t shim_pwrite64(int descriptor, const void *data, size_t size, off_t offset)
{
    return shim_pwrite(descriptor, data, size, offset);
}

static enum file_kind kind_of(int descriptor)
{
    char link[32];
    char path[PATH_MAX] = "/";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0) {
        return FILE_OTHER;
    }
    const char *name = strrchr(path, '/');
    if (strstr(name, "/raft-") != NULL) {
        return FILE_LOG;
    }
    return strstr(name, "/rowboat.db") != NULL ? FILE_DATABASE : FILE_OTHER;
}

/* Like Linux, reports a failure only once: a second try would seem to succeed. */
static int sync_with_faults(long call, int descriptor)
{
    struct timespec delay = timespec_of(controls->sync_delay_nanos);
    if (delay.tv_sec > 0 || delay.tv_nsec > 0) {
        nanosleep(&delay, NULL);
    }
    int64_t failing = controls->failing_sync;
    if (failing != FILE_NONE && failing == kind_of(descriptor) &&
        atomic_compare_exchange_strong(&controls->failing_sync, &failing, FILE_NONE)) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(call, descriptor);
}

int shim_fsync(int descriptor)
{
    return sync_with_faults(SYS_fsync, descriptor);
}

int shim_fdatasync(int descriptor)
{
    return sync_with_faults(SYS_fdatasync, descriptor);
}
