#include "base/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Closes the descriptor. Root may edit a file that the node's own user has to read. */
static bool fill(int descriptor, const char *path, struct bytes contents)
{
    struct stat earlier;
    bool filled = (stat(path, &earlier) != 0 || fchown(descriptor, earlier.st_uid, -1) == 0) &&
                  write(descriptor, contents.data, contents.size) == (ssize_t)contents.size &&
                  fsync(descriptor) == 0;
    close(descriptor);
    return filled;
}

static bool sync_folder_of(const char *path)
{
    char *copy = memory_copy_string(path);
    int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (descriptor < 0) {
        return false;
    }
    bool synced = fsync(descriptor) == 0;
    close(descriptor);
    return synced;
}

static bool publish(const char *path, struct bytes contents,
                    int (*give_name)(const char *from, const char *to), struct status *status)
{
    char *draft = memory_format("%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    bool published = (descriptor >= 0 && fill(descriptor, path, contents) &&
                      give_name(draft, path) == 0 && sync_folder_of(path)) ||
                     FAIL(status, errno == EEXIST ? STATUS_ALREADY_EXISTS : STATUS_INTERNAL,
                          "cannot write %s: %m", path);
    if (descriptor >= 0) {
        unlink(draft);
    }
    free(draft);
    return published;
}

bool private_file_create(const char *path, struct bytes contents, struct status *status)
{
    return publish(path, contents, link, status);
}

bool private_file_replace(const char *path, struct bytes contents, struct status *status)
{
    return publish(path, contents, rename, status);
}
