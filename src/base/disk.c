/* disk.c: small files that are replaced whole, on any disk.
 *
 * Such a file is a version byte, the contents, and a big-endian XXH3-64 of all that precedes. */
#include "base/disk.h"

#include <limits.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/assert.h"
#include "base/reader.h"

#define MAX_FILE_SIZE (16 * MIB)

enum {
    FORMAT_VERSION = 1,
    CHECKSUM_SIZE = 8,
};

static bool write_synced(struct disk *disk, const char *name, struct bytes image,
                         struct status *status)
{
    struct disk_file *file;
    if (!disk->open(disk, name, true, &file, status)) {
        return false;
    }
    bool written = file->truncate(file, 0, status) && file->write(file, 0, image, status) &&
                   file->sync(file, status);
    file->close(file);
    return written;
}

bool disk_replace(struct disk *disk, const char *name, struct bytes contents, struct status *status)
{
    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof draft, "%s" DISK_DRAFT_SUFFIX, name);
    return write_synced(disk, draft, contents, status) && disk->rename(disk, draft, name, status) &&
           disk->sync_directory(disk, status);
}

bool disk_save(struct disk *disk, const char *name, struct bytes contents, struct status *status)
{
    struct buffer image = {0};
    buffer_put_byte(&image, FORMAT_VERSION);
    buffer_append(&image, contents);
    buffer_put_uint64(&image, XXH3_64bits(image.data, image.size));
    ASSERT(image.size <= MAX_FILE_SIZE);

    bool saved = disk_replace(disk, name, buffer_bytes(&image), status);
    buffer_free(&image);
    return saved;
}

static bool read_whole(struct disk_file *file, struct buffer *image, struct status *status)
{
    uint64_t size;
    if (!file->size(file, &size, status)) {
        return false;
    }
    size = MIN(size, MAX_FILE_SIZE); /* A longer file fails its checksum. */
    if (!file->read(file, 0, buffer_reserve(image, size), size, status)) {
        return false;
    }
    image->size = size;
    return true;
}

static bool unwrap(const struct disk *disk, const char *name, struct bytes image,
                   struct buffer *contents, struct status *status)
{
    struct reader reader = reader_of(image);
    struct bytes covered = reader_take(&reader, image.size - CHECKSUM_SIZE);
    uint64_t checksum = reader_uint64(&reader);
    if (covered.size == 0 || checksum != XXH3_64bits(covered.data, covered.size)) {
        return FAIL(status, STATUS_DATA_LOSS, "%s/%s is damaged. " DISK_DAMAGE_ADVICE, disk->path,
                    name);
    }
    if (covered.data[0] != FORMAT_VERSION) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "%s/%s has format version %d, which this release cannot read", disk->path, name,
                    covered.data[0]);
    }
    buffer_assign(contents, bytes_skip(covered, 1));
    return true;
}

bool disk_load(struct disk *disk, const char *name, struct buffer *contents, struct status *status)
{
    struct disk_file *file;
    if (!disk->open(disk, name, false, &file, status)) {
        return false;
    }
    struct buffer image = {0};
    bool loaded = read_whole(file, &image, status) &&
                  unwrap(disk, name, buffer_bytes(&image), contents, status);
    buffer_free(&image);
    file->close(file);
    return loaded;
}
