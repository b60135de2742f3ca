/* disk_directory.c: the real disk, as one directory of a POSIX file system. */
#include "base/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"

struct directory {
    struct disk disk;
    char *path;
    int descriptor; /* Holds the lock. */
};

struct file {
    struct disk_file file;
    char *path;
    int descriptor;
};

static struct directory *directory_of(struct disk *disk)
{
    return CONTAINER_OF(disk, struct directory, disk);
}

static struct file *file_of(struct disk_file *file)
{
    return CONTAINER_OF(file, struct file, file);
}

static enum status_code code_of(int error)
{
    if (error == ENOSPC || error == EDQUOT) {
        return STATUS_RESOURCE_EXHAUSTED;
    }
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_INTERNAL;
}

static const char *advice_on(int error)
{
    if (code_of(error) == STATUS_RESOURCE_EXHAUSTED) {
        return ". Make room on the disk";
    }
    return error == EIO || error == EROFS ? ". Check the disk, then start the node again" : "";
}

static bool fail_on_path(const char *action, const char *path, struct status *status)
{
    return FAIL(status, code_of(errno), "cannot %s %s: %m%s", action, path, advice_on(errno));
}

static bool fail_on_name(const char *action, const struct disk *disk, const char *name,
                         struct status *status)
{
    return FAIL(status, code_of(errno), "cannot %s %s/%s: %m%s", action, disk->path, name,
                advice_on(errno));
}

static bool file_read(struct disk_file *base, uint64_t offset, void *data, size_t size,
                      struct status *status)
{
    struct file *file = file_of(base);
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return FAIL(status, STATUS_INTERNAL, "cannot read %s: it ends too soon", file->path);
        }
        if (count < 0 && errno != EINTR) {
            return fail_on_path("read", file->path, status);
        }
        done += MAX(count, 0);
    }
    return true;
}

static bool file_write(struct disk_file *base, uint64_t offset, struct bytes data,
                       struct status *status)
{
    struct file *file = file_of(base);
    for (size_t done = 0; done < data.size;) {
        ssize_t count =
            pwrite(file->descriptor, data.data + done, data.size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) {
            return fail_on_path("write", file->path, status);
        }
        done += MAX(count, 0);
    }
    return true;
}

static bool file_sync(struct disk_file *base, struct status *status)
{
    struct file *file = file_of(base);
    return fdatasync(file->descriptor) == 0 || fail_on_path("sync", file->path, status);
}

static bool file_truncate(struct disk_file *base, uint64_t size, struct status *status)
{
    struct file *file = file_of(base);
    return ftruncate(file->descriptor, (off_t)size) == 0 ||
           fail_on_path("resize", file->path, status);
}

static bool file_size(struct disk_file *base, uint64_t *size_out, struct status *status)
{
    struct file *file = file_of(base);
    struct stat details;
    if (fstat(file->descriptor, &details) != 0) {
        return fail_on_path("measure", file->path, status);
    }
    *size_out = (uint64_t)details.st_size;
    return true;
}

static void file_close(struct disk_file *base)
{
    struct file *file = file_of(base);
    close(file->descriptor);
    free(file->path);
    free(file);
}

static bool directory_open(struct disk *disk, const char *name, bool create,
                           struct disk_file **file_out, struct status *status)
{
    int flags = O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0);
    int descriptor = openat(directory_of(disk)->descriptor, name, flags, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return fail_on_name("open", disk, name, status);
    }
    struct file *file = NEW(struct file);
    file->file = (struct disk_file){
        .read = file_read,
        .write = file_write,
        .sync = file_sync,
        .truncate = file_truncate,
        .size = file_size,
        .close = file_close,
    };
    file->path = memory_format("%s/%s", disk->path, name);
    file->descriptor = descriptor;
    *file_out = &file->file;
    return true;
}

static bool directory_remove(struct disk *disk, const char *name, struct status *status)
{
    return unlinkat(directory_of(disk)->descriptor, name, 0) == 0 || errno == ENOENT ||
           fail_on_name("remove", disk, name, status);
}

static bool directory_rename(struct disk *disk, const char *from, const char *to,
                             struct status *status)
{
    int descriptor = directory_of(disk)->descriptor;
    return renameat(descriptor, from, descriptor, to) == 0 ||
           fail_on_name("rename", disk, from, status);
}

static bool directory_sync(struct disk *disk, struct status *status)
{
    return fsync(directory_of(disk)->descriptor) == 0 || fail_on_path("sync", disk->path, status);
}

static bool directory_list(struct disk *disk, void (*visit)(void *context, const char *name),
                           void *context, struct status *status)
{
    struct dirent **entries;
    int count = scandirat(directory_of(disk)->descriptor, ".", &entries, NULL, NULL);
    if (count < 0) {
        return fail_on_path("list", disk->path, status);
    }
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            visit(context, name);
        }
        free(entries[index]);
    }
    free(entries);
    return true;
}

static uint64_t directory_free_bytes(struct disk *disk)
{
    struct statvfs volume;
    if (fstatvfs(directory_of(disk)->descriptor, &volume) != 0) {
        return 0;
    }
    return (uint64_t)volume.f_bavail * volume.f_frsize;
}

static bool sync_folder(const char *path, struct status *status)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return fail_on_path("open", path, status);
    }
    bool synced = fsync(descriptor) == 0 || fail_on_path("sync", path, status);
    close(descriptor);
    return synced;
}

bool disk_sync_name(const char *path, struct status *status)
{
    char *copy = memory_copy_string(path);
    bool synced = sync_folder(dirname(copy), status);
    free(copy);
    return synced;
}

/* Creates a missing directory and its missing parents, so that they outlive a power cut. */
static bool create_durably(const char *path, struct status *status)
{
    if (access(path, F_OK) == 0 || errno != ENOENT) {
        return true; /* Opening it will name any other problem. */
    }
    char *copy = memory_copy_string(path);
    const char *parent = dirname(copy);
    bool created =
        (strcmp(parent, path) == 0 || create_durably(parent, status)) &&
        (mkdir(path, S_IRWXU) == 0 || errno == EEXIST || fail_on_path("create", path, status)) &&
        sync_folder(parent, status);
    free(copy);
    return created;
}

static bool lock(int descriptor, const char *path, struct status *status)
{
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "%s is in use by another process", path);
    }
    return fail_on_path("lock", path, status);
}

bool disk_open_directory(const char *path, struct disk **disk_out, struct status *status)
{
    if (!create_durably(path, status)) {
        return false;
    }
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return fail_on_path("open", path, status);
    }
    if (!lock(descriptor, path, status)) {
        close(descriptor);
        return false;
    }

    struct directory *directory = NEW(struct directory);
    directory->path = memory_copy_string(path);
    directory->descriptor = descriptor;
    directory->disk = (struct disk){
        .path = directory->path,
        .open = directory_open,
        .remove = directory_remove,
        .rename = directory_rename,
        .sync_directory = directory_sync,
        .list = directory_list,
        .free_bytes = directory_free_bytes,
    };
    *disk_out = &directory->disk;
    return true;
}

void disk_close_directory(struct disk *disk)
{
    struct directory *directory = directory_of(disk);
    close(directory->descriptor);
    free(directory->path);
    free(directory);
}
