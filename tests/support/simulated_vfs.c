#include "tests/support/simulated_vfs.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "base/containers.h"
#include "base/memory.h"
#include "base/random.h"

#define JULIAN_DAY 2460000.5

/* The WAL's index. It lasts for as long as a connection has it mapped. */
struct shared_memory {
    void **regions;
    size_t region_count;
    size_t region_capacity;
    size_t users;
};

struct vfs_file {
    sqlite3_file base;
    struct simulated_vfs *vfs;
    struct disk_file *file;
    char *name;
    bool syncs_directory; /* With its first sync, as SQLite does for a journal on Unix. */
    bool deletes_on_close;
    int lock;
    struct shared_memory *memory;
    unsigned shared_slots; /* Locks on `memory`, a bit each. */
    unsigned exclusive_slots;
    TAILQ_ENTRY(vfs_file) link;
};

struct simulated_vfs {
    sqlite3_vfs base;
    char *name;
    struct disk *disk;
    struct random random;
    unsigned temporary_count;
    TAILQ_HEAD(, vfs_file) files;
};

/* What the other connections to a file hold. */
struct rivals {
    int lock; /* The highest. */
    struct shared_memory *memory;
    unsigned shared_slots;
    unsigned exclusive_slots;
};

static struct vfs_file *file_of(sqlite3_file *base)
{
    return CONTAINER_OF(base, struct vfs_file, base);
}

static struct simulated_vfs *vfs_of(sqlite3_vfs *base)
{
    return CONTAINER_OF(base, struct simulated_vfs, base);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static struct rivals rivals_of(const struct vfs_file *file)
{
    struct rivals rivals = {0};
    struct vfs_file *other;
    TAILQ_FOREACH (other, &file->vfs->files, link) {
        if (other != file && strcmp(other->name, file->name) == 0) {
            rivals.lock = MAX(rivals.lock, other->lock);
            rivals.memory = other->memory != NULL ? other->memory : rivals.memory;
            rivals.shared_slots |= other->shared_slots;
            rivals.exclusive_slots |= other->exclusive_slots;
        }
    }
    return rivals;
}

/* Contents */

static int file_close(sqlite3_file *base)
{
    struct vfs_file *file = file_of(base);
    struct status ignored;
    file->file->close(file->file);
    if (file->deletes_on_close) {
        file->vfs->disk->remove(file->vfs->disk, file->name, &ignored);
    }
    TAILQ_REMOVE(&file->vfs->files, file, link);
    free(file->name);
    return SQLITE_OK;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size_out)
{
    struct disk_file *file = file_of(base)->file;
    struct status status;
    uint64_t size = 0;
    bool measured = file->size(file, &size, &status);
    *size_out = (sqlite3_int64)size;
    return measured ? SQLITE_OK : SQLITE_IOERR_FSTAT;
}

static int file_read(sqlite3_file *base, void *data, int wanted, sqlite3_int64 offset)
{
    struct disk_file *file = file_of(base)->file;
    struct status status;
    sqlite3_int64 size;
    if (file_size(base, &size) != SQLITE_OK) {
        return SQLITE_IOERR_READ;
    }
    sqlite3_int64 present = MIN(wanted, MAX(size - offset, 0));
    memset((uint8_t *)data + present, 0, wanted - present);
    if (!file->read(file, offset, data, present, &status)) {
        return SQLITE_IOERR_READ;
    }
    return present == wanted ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *base, const void *data, int size, sqlite3_int64 offset)
{
    struct disk_file *file = file_of(base)->file;
    struct status status;
    if (file->write(file, offset, bytes_of(data, size), &status)) {
        return SQLITE_OK;
    }
    return status.code == STATUS_RESOURCE_EXHAUSTED ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
    struct disk_file *file = file_of(base)->file;
    struct status status;
    return file->truncate(file, size, &status) ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int file_sync(sqlite3_file *base, int flags)
{
    (void)flags;
    struct vfs_file *file = file_of(base);
    struct disk *disk = file->vfs->disk;
    struct status status;
    bool synced = file->file->sync(file->file, &status) &&
                  (!file->syncs_directory || disk->sync_directory(disk, &status));
    file->syncs_directory = false;
    return synced ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

static int file_control(sqlite3_file *base, int operation, void *argument)
{
    (void)base, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int file_sector_size(sqlite3_file *base)
{
    (void)base;
    return 512;
}

static int file_characteristics(sqlite3_file *base)
{
    (void)base;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

/* Locks */

static int file_lock(sqlite3_file *base, int lock)
{
    static const int highest_tolerated[] = {
        [SQLITE_LOCK_SHARED] = SQLITE_LOCK_RESERVED,
        [SQLITE_LOCK_RESERVED] = SQLITE_LOCK_SHARED,
        [SQLITE_LOCK_EXCLUSIVE] = SQLITE_LOCK_NONE,
    };
    struct vfs_file *file = file_of(base);
    if (lock > file->lock && rivals_of(file).lock > highest_tolerated[lock]) {
        return SQLITE_BUSY;
    }
    file->lock = MAX(file->lock, lock);
    return SQLITE_OK;
}

static int file_unlock(sqlite3_file *base, int lock)
{
    file_of(base)->lock = MIN(file_of(base)->lock, lock);
    return SQLITE_OK;
}

static int file_check_reserved(sqlite3_file *base, int *reserved_out)
{
    int highest = rivals_of(file_of(base)).lock;
    *reserved_out = MAX(highest, file_of(base)->lock) >= SQLITE_LOCK_RESERVED;
    return SQLITE_OK;
}

/* Shared memory */

static struct shared_memory *attach_memory(struct vfs_file *file)
{
    if (file->memory == NULL) {
        struct shared_memory *existing = rivals_of(file).memory;
        file->memory = existing != NULL ? existing : NEW(struct shared_memory);
        file->memory->users++;
    }
    return file->memory;
}

static int memory_map(sqlite3_file *base, int region, int size, int extend,
                      void volatile **region_out)
{
    struct shared_memory *memory = attach_memory(file_of(base));
    while (extend && memory->region_count <= (size_t)region) {
        memory->regions = memory_grow(memory->regions, &memory->region_capacity,
                                      memory->region_count + 1, sizeof *memory->regions);
        memory->regions[memory->region_count++] = memory_allocate_zeroed(1, size);
    }
    *region_out = (size_t)region < memory->region_count ? memory->regions[region] : NULL;
    return SQLITE_OK;
}

static int memory_lock(sqlite3_file *base, int first, int count, int flags)
{
    struct vfs_file *file = file_of(base);
    unsigned slots = ((1U << count) - 1) << first;
    if (flags & SQLITE_SHM_UNLOCK) {
        file->shared_slots &= ~slots;
        file->exclusive_slots &= ~slots;
        return SQLITE_OK;
    }
    bool is_exclusive = (flags & SQLITE_SHM_EXCLUSIVE) != 0;
    struct rivals rivals = rivals_of(file);
    if (slots & (rivals.exclusive_slots | (is_exclusive ? rivals.shared_slots : 0))) {
        return SQLITE_BUSY;
    }
    *(is_exclusive ? &file->exclusive_slots : &file->shared_slots) |= slots;
    return SQLITE_OK;
}

static void memory_barrier(sqlite3_file *base)
{
    (void)base;
}

static int memory_unmap(sqlite3_file *base, int deletes)
{
    (void)deletes;
    struct vfs_file *file = file_of(base);
    struct shared_memory *memory = file->memory;
    file->memory = NULL;
    file->shared_slots = 0;
    file->exclusive_slots = 0;
    if (memory != NULL && --memory->users == 0) {
        for (size_t index = 0; index < memory->region_count; index++) {
            free(memory->regions[index]);
        }
        free(memory->regions);
        free(memory);
    }
    return SQLITE_OK;
}

static const sqlite3_io_methods file_methods = {
    .iVersion = 2,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_sync,
    .xFileSize = file_size,
    .xLock = file_lock,
    .xUnlock = file_unlock,
    .xCheckReservedLock = file_check_reserved,
    .xFileControl = file_control,
    .xSectorSize = file_sector_size,
    .xDeviceCharacteristics = file_characteristics,
    .xShmMap = memory_map,
    .xShmLock = memory_lock,
    .xShmBarrier = memory_barrier,
    .xShmUnmap = memory_unmap,
};

/* The directory */

static int vfs_open(sqlite3_vfs *base, const char *path, sqlite3_file *file_base, int flags,
                    int *flags_out)
{
    struct simulated_vfs *vfs = vfs_of(base);
    struct vfs_file *file = file_of(file_base);
    *file = (struct vfs_file){
        .vfs = vfs,
        .name = path != NULL ? memory_copy_string(last_part(path))
                             : memory_format("temporary-%u", vfs->temporary_count++),
        .syncs_directory = (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)) != 0,
        .deletes_on_close = (flags & SQLITE_OPEN_DELETEONCLOSE) != 0,
    };
    struct status status;
    if (!vfs->disk->open(vfs->disk, file->name, flags & SQLITE_OPEN_CREATE, &file->file, &status)) {
        free(file->name);
        return SQLITE_CANTOPEN;
    }
    file->base.pMethods = &file_methods;
    TAILQ_INSERT_TAIL(&vfs->files, file, link);
    if (flags_out != NULL) {
        *flags_out = flags;
    }
    return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *base, const char *path, int syncs_directory)
{
    struct disk *disk = vfs_of(base)->disk;
    struct status status;
    bool deleted = disk->remove(disk, last_part(path), &status) &&
                   (!syncs_directory || disk->sync_directory(disk, &status));
    return deleted ? SQLITE_OK : SQLITE_IOERR_DELETE;
}

/* As on Unix, an empty file counts as missing. */
static int vfs_access(sqlite3_vfs *base, const char *path, int flags, int *exists_out)
{
    (void)flags;
    struct disk *disk = vfs_of(base)->disk;
    struct disk_file *file;
    struct status status;
    *exists_out = false;
    if (!disk->open(disk, last_part(path), false, &file, &status)) {
        return status.code == STATUS_NOT_FOUND ? SQLITE_OK : SQLITE_IOERR_ACCESS;
    }
    uint64_t size;
    *exists_out = file->size(file, &size, &status) && size > 0;
    file->close(file);
    return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *base, const char *path, int size, char *full_path)
{
    (void)base;
    return snprintf(full_path, size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_randomness(sqlite3_vfs *base, int size, char *output)
{
    for (int index = 0; index < size; index++) {
        output[index] = (char)random_next(&vfs_of(base)->random);
    }
    return size;
}

static int vfs_sleep(sqlite3_vfs *base, int micros)
{
    (void)base;
    return micros;
}

static int vfs_current_time(sqlite3_vfs *base, double *day_out)
{
    (void)base;
    *day_out = JULIAN_DAY;
    return SQLITE_OK;
}

struct simulated_vfs *simulated_vfs_create(struct disk *disk)
{
    struct simulated_vfs *vfs = NEW(struct simulated_vfs);
    vfs->name = memory_format("simulated-%p", (void *)vfs);
    vfs->disk = disk;
    TAILQ_INIT(&vfs->files);
    vfs->base = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct vfs_file),
        .mxPathname = PATH_MAX,
        .zName = vfs->name,
        .xOpen = vfs_open,
        .xDelete = vfs_delete,
        .xAccess = vfs_access,
        .xFullPathname = vfs_full_path,
        .xRandomness = vfs_randomness,
        .xSleep = vfs_sleep,
        .xCurrentTime = vfs_current_time,
    };
    sqlite3_vfs_register(&vfs->base, false);
    return vfs;
}

void simulated_vfs_destroy(struct simulated_vfs *vfs)
{
    sqlite3_vfs_unregister(&vfs->base);
    free(vfs->name);
    free(vfs);
}

const char *simulated_vfs_name(const struct simulated_vfs *vfs)
{
    return vfs->name;
}
