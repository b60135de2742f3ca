#include "base/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/memory.h"

bool private_file_check(const char *path, struct status *status)
{
    struct stat file;
    if (stat(path, &file) != 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "cannot use %s: %m", path);
    }
    return (file.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "%s is open to other users; run: chmod 600 %s",
                path, path);
}

static bool fail_to_write(const char *path, struct status *status)
{
    return FAIL(status, errno == EEXIST ? STATUS_ALREADY_EXISTS : STATUS_INTERNAL,
                "cannot write %s: %m", path);
}

/* Closes the descriptor. Root may edit a file that the node's own user has to read. */
static bool fill(int descriptor, const char *path, private_file_writer *writer, void *context,
                 struct status *status)
{
    FILE *stream = fdopen(descriptor, "w");
    struct stat earlier;
    bool filled = (stat(path, &earlier) != 0 || fchown(descriptor, earlier.st_uid, -1) == 0 ||
                   fail_to_write(path, status)) &&
                  writer(context, stream, status) &&
                  ((fflush(stream) == 0 && !ferror(stream) && fsync(descriptor) == 0) ||
                   fail_to_write(path, status));
    fclose(stream);
    return filled;
}

/* Claims the name with an empty file, and then replaces that. Unlike link() and RENAME_NOREPLACE,
 * this works on every file system. */
static int rename_to_new(const char *from, const char *to)
{
    int descriptor = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return -1;
    }
    close(descriptor);
    if (rename(from, to) == 0) {
        return 0;
    }
    int cause = errno;
    unlink(to);
    errno = cause;
    return -1;
}

static bool publish(const char *path, private_file_writer *writer, void *context,
                    int (*give_name)(const char *from, const char *to), struct status *status)
{
    char *draft = memory_format("%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    bool published = (descriptor >= 0 || fail_to_write(path, status)) &&
                     fill(descriptor, path, writer, context, status) &&
                     (give_name(draft, path) == 0 || fail_to_write(path, status)) &&
                     disk_sync_name(path, status);
    if (!published && descriptor >= 0) {
        unlink(draft);
    }
    free(draft);
    return published;
}

/* The stream remembers a failure. */
static bool write_bytes(void *context, FILE *stream, struct status *status)
{
    (void)status;
    const struct bytes *contents = context;
    if (contents->size > 0) {
        fwrite(contents->data, contents->size, 1, stream);
    }
    return true;
}

bool private_file_create(const char *path, struct bytes contents, struct status *status)
{
    return publish(path, write_bytes, &contents, rename_to_new, status);
}

bool private_file_replace(const char *path, struct bytes contents, struct status *status)
{
    return publish(path, write_bytes, &contents, rename, status);
}

bool private_file_create_by(const char *path, private_file_writer *writer, void *context,
                            struct status *status)
{
    return publish(path, writer, context, rename_to_new, status);
}
