#include "tests/support/simulated_disk.h"

#include "base/assert.h"
#include "base/containers.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/support/simulated_vfs.h"

#define SECTOR_SIZE ((size_t)512)
#define DEFAULT_CAPACITY ((uint64_t)MIB * MIB)

/* Everything exists twice: as programs see it, and as a crash is sure to leave it. */
enum view {
    VISIBLE,
    DURABLE,
    VIEW_COUNT,
};

struct file_name {
    char text[256]; /* Empty for none. */
};

struct inode {
    struct file_name names[VIEW_COUNT];
    struct buffer contents[VIEW_COUNT];
    size_t *dirty_sectors; /* May repeat. */
    size_t dirty_count;
    size_t dirty_capacity;
    size_t references; /* From handles and from unsynced namings. */
    TAILQ_ENTRY(inode) link;
};

struct naming {
    struct inode *inode;
    struct file_name name;
};

struct volume {
    struct simulated_disk simulated;
    char *path;
    struct simulated_vfs *vfs;
    struct random random;
    bool stopped;
    size_t handle_count;
    TAILQ_HEAD(, inode) inodes;
    struct naming *namings; /* Since the directory's last sync. */
    size_t naming_count;
    size_t naming_capacity;
};

struct handle {
    struct disk_file file;
    struct volume *volume;
    struct inode *inode;
};

static struct volume *volume_of(struct disk *disk)
{
    return CONTAINER_OF(disk, struct volume, simulated.disk);
}

static struct handle *handle_of(struct disk_file *file)
{
    return CONTAINER_OF(file, struct handle, file);
}

/* Faults */

static bool fail(const struct volume *volume, const char *name, enum status_code code,
                 const char *cause, struct status *status)
{
    return FAIL(status, code, "cannot use %s/%s: %s", volume->path, name, cause);
}

static bool check_running(const struct volume *volume, const char *name, struct status *status)
{
    return !volume->stopped || fail(volume, name, STATUS_INTERNAL, "the disk has stopped", status);
}

static bool expires(uint64_t *countdown)
{
    return *countdown != 0 && --*countdown == 0;
}

static bool take_step(struct volume *volume, const char *name, struct status *status)
{
    volume->stopped |= expires(&volume->simulated.steps_until_stop);
    return check_running(volume, name, status);
}

static bool count_sync(struct volume *volume, const char *name, struct status *status)
{
    volume->simulated.sync_count++;
    return !expires(&volume->simulated.syncs_until_failure) ||
           fail(volume, name, STATUS_INTERNAL, "a sync failed", status);
}

static uint64_t free_bytes(struct disk *disk)
{
    struct volume *volume = volume_of(disk);
    uint64_t left = volume->simulated.capacity;
    struct inode *inode;
    TAILQ_FOREACH (inode, &volume->inodes, link) {
        if (inode->names[VISIBLE].text[0] != '\0') {
            left -= MIN(left, inode->contents[VISIBLE].size);
        }
    }
    return left;
}

/* Contents */

static void resize(struct buffer *contents, size_t size)
{
    if (size > contents->size) {
        memset(buffer_reserve(contents, size - contents->size), 0, size - contents->size);
    }
    contents->size = size;
}

static void mark_dirty(struct inode *inode, size_t start, size_t end)
{
    for (size_t sector = start / SECTOR_SIZE; sector * SECTOR_SIZE < end; sector++) {
        inode->dirty_sectors = memory_grow(inode->dirty_sectors, &inode->dirty_capacity,
                                           inode->dirty_count + 1, sizeof *inode->dirty_sectors);
        inode->dirty_sectors[inode->dirty_count++] = sector;
    }
}

static void save_sector(struct inode *inode, size_t sector)
{
    size_t start = sector * SECTOR_SIZE;
    size_t end = MIN(inode->contents[VISIBLE].size, inode->contents[DURABLE].size);
    if (start < end) {
        memcpy(inode->contents[DURABLE].data + start, inode->contents[VISIBLE].data + start,
               MIN(end - start, SECTOR_SIZE));
    }
}

static void save_contents(struct inode *inode)
{
    resize(&inode->contents[DURABLE], inode->contents[VISIBLE].size);
    for (size_t index = 0; index < inode->dirty_count; index++) {
        save_sector(inode, inode->dirty_sectors[index]);
    }
}

static void tear_contents(struct inode *inode, struct random *random)
{
    size_t low = MIN(inode->contents[VISIBLE].size, inode->contents[DURABLE].size);
    size_t high = MAX(inode->contents[VISIBLE].size, inode->contents[DURABLE].size);
    size_t sizes[] = {low, high, low + random_below(random, high - low + 1)};
    /* A file system shortens a file in one step, and SQLite's WAL relies on that. */
    bool has_grown = high == inode->contents[VISIBLE].size;
    resize(&inode->contents[DURABLE], sizes[random_below(random, has_grown ? 3 : 2)]);
    for (size_t index = 0; index < inode->dirty_count; index++) {
        if (random_below(random, 2) == 0) {
            save_sector(inode, inode->dirty_sectors[index]);
        }
    }
}

static void crash_contents(struct inode *inode, struct random *random)
{
    uint64_t fate = random_below(random, 4);
    if (fate == 0) {
        save_contents(inode);
    } else if (fate == 1) {
        tear_contents(inode, random);
    }
    inode->dirty_count = 0;
    buffer_assign(&inode->contents[VISIBLE], buffer_bytes(&inode->contents[DURABLE]));
}

/* Names */

static struct inode *find(const struct volume *volume, enum view view, const char *name)
{
    struct inode *inode;
    TAILQ_FOREACH (inode, &volume->inodes, link) {
        if (name[0] != '\0' && strcmp(inode->names[view].text, name) == 0) {
            return inode;
        }
    }
    return NULL;
}

static void apply_naming(struct volume *volume, enum view view, const struct naming *naming)
{
    struct inode *replaced = find(volume, view, naming->name.text);
    if (replaced != NULL) {
        replaced->names[view].text[0] = '\0';
    }
    naming->inode->names[view] = naming->name;
}

static void give_name(struct volume *volume, struct inode *inode, const char *name)
{
    struct naming naming = {.inode = inode};
    ASSERT(strlen(name) < sizeof naming.name.text);
    bytes_copy_to(naming.name.text, bytes_of_string(name));
    apply_naming(volume, VISIBLE, &naming);
    volume->namings = memory_grow(volume->namings, &volume->naming_capacity,
                                  volume->naming_count + 1, sizeof *volume->namings);
    volume->namings[volume->naming_count++] = naming;
    inode->references++;
}

/* Saves the first few, and forgets the rest. */
static void save_namings(struct volume *volume, size_t count)
{
    for (size_t index = 0; index < volume->naming_count; index++) {
        if (index < count) {
            apply_naming(volume, DURABLE, &volume->namings[index]);
        }
        volume->namings[index].inode->references--;
    }
    volume->naming_count = 0;
}

static void free_inode(struct inode *inode)
{
    buffer_free(&inode->contents[VISIBLE]);
    buffer_free(&inode->contents[DURABLE]);
    free(inode->dirty_sectors);
    free(inode);
}

static void free_unreachable(struct volume *volume)
{
    struct inode *inode;
    struct inode *next;
    TAILQ_FOREACH_SAFE (inode, &volume->inodes, link, next) {
        if (inode->references == 0 && inode->names[DURABLE].text[0] == '\0') {
            TAILQ_REMOVE(&volume->inodes, inode, link);
            free_inode(inode);
        }
    }
}

/* Files */

static const char *name_of(const struct handle *handle)
{
    return handle->inode->names[VISIBLE].text;
}

static bool file_read(struct disk_file *file, uint64_t offset, void *data, size_t size,
                      struct status *status)
{
    struct handle *handle = handle_of(file);
    const struct buffer *contents = &handle->inode->contents[VISIBLE];
    if (!check_running(handle->volume, name_of(handle), status)) {
        return false;
    }
    if (size > 0 && offset + size > contents->size) {
        return fail(handle->volume, name_of(handle), STATUS_INTERNAL, "it ends too soon", status);
    }
    if (size > 0) {
        memcpy(data, contents->data + offset, size);
    }
    return true;
}

static bool file_write(struct disk_file *file, uint64_t offset, struct bytes data,
                       struct status *status)
{
    struct handle *handle = handle_of(file);
    struct buffer *contents = &handle->inode->contents[VISIBLE];
    if (!take_step(handle->volume, name_of(handle), status)) {
        return false;
    }
    uint64_t room = free_bytes(&handle->volume->simulated.disk);
    uint64_t end = MIN(offset + data.size, contents->size + room);
    if (end > offset) {
        resize(contents, MAX(contents->size, end));
        memcpy(contents->data + offset, data.data, end - offset);
        mark_dirty(handle->inode, offset, end);
    }
    return end == offset + data.size || fail(handle->volume, name_of(handle),
                                             STATUS_RESOURCE_EXHAUSTED, "the disk is full", status);
}

static bool file_sync(struct disk_file *file, struct status *status)
{
    struct handle *handle = handle_of(file);
    if (!take_step(handle->volume, name_of(handle), status)) {
        return false;
    }
    if (handle->volume->simulated.ignores_syncs) {
        return true;
    }
    bool synced = count_sync(handle->volume, name_of(handle), status);
    if (synced) {
        save_contents(handle->inode);
    }
    handle->inode->dirty_count = 0;
    return synced;
}

static bool file_truncate(struct disk_file *file, uint64_t size, struct status *status)
{
    struct handle *handle = handle_of(file);
    struct buffer *contents = &handle->inode->contents[VISIBLE];
    if (!take_step(handle->volume, name_of(handle), status)) {
        return false;
    }
    mark_dirty(handle->inode, size, contents->size);
    resize(contents, size);
    return true;
}

static bool file_size(struct disk_file *file, uint64_t *size_out, struct status *status)
{
    struct handle *handle = handle_of(file);
    *size_out = handle->inode->contents[VISIBLE].size;
    return check_running(handle->volume, name_of(handle), status);
}

static void file_close(struct disk_file *file)
{
    struct handle *handle = handle_of(file);
    handle->inode->references--;
    handle->volume->handle_count--;
    free_unreachable(handle->volume);
    free(handle);
}

static struct disk_file *open_handle(struct volume *volume, struct inode *inode)
{
    struct handle *handle = NEW(struct handle);
    handle->file = (struct disk_file){
        .read = file_read,
        .write = file_write,
        .sync = file_sync,
        .truncate = file_truncate,
        .size = file_size,
        .close = file_close,
    };
    handle->volume = volume;
    handle->inode = inode;
    inode->references++;
    volume->handle_count++;
    return &handle->file;
}

/* The directory */

static bool directory_open(struct disk *disk, const char *name, bool create,
                           struct disk_file **file_out, struct status *status)
{
    struct volume *volume = volume_of(disk);
    struct inode *inode = find(volume, VISIBLE, name);
    if (!check_running(volume, name, status)) {
        return false;
    }
    if (inode == NULL && !create) {
        return fail(volume, name, STATUS_NOT_FOUND, "no such file", status);
    }
    if (inode == NULL) {
        inode = NEW(struct inode);
        TAILQ_INSERT_TAIL(&volume->inodes, inode, link);
        give_name(volume, inode, name);
    }
    *file_out = open_handle(volume, inode);
    return true;
}

static bool directory_remove(struct disk *disk, const char *name, struct status *status)
{
    struct volume *volume = volume_of(disk);
    struct inode *inode = find(volume, VISIBLE, name);
    if (!take_step(volume, name, status)) {
        return false;
    }
    if (inode != NULL) {
        give_name(volume, inode, "");
    }
    return true;
}

static bool directory_rename(struct disk *disk, const char *from, const char *to,
                             struct status *status)
{
    struct volume *volume = volume_of(disk);
    struct inode *inode = find(volume, VISIBLE, from);
    if (!take_step(volume, from, status)) {
        return false;
    }
    if (inode == NULL) {
        return fail(volume, from, STATUS_NOT_FOUND, "no such file", status);
    }
    give_name(volume, inode, to);
    return true;
}

static bool directory_sync(struct disk *disk, struct status *status)
{
    struct volume *volume = volume_of(disk);
    if (!take_step(volume, ".", status) || !count_sync(volume, ".", status)) {
        return false;
    }
    if (!volume->simulated.ignores_syncs) {
        save_namings(volume, volume->naming_count);
        free_unreachable(volume);
    }
    return true;
}

static bool directory_list(struct disk *disk, void (*visit)(void *context, const char *name),
                           void *context, struct status *status)
{
    struct volume *volume = volume_of(disk);
    if (!check_running(volume, ".", status)) {
        return false;
    }
    struct inode *inode;
    TAILQ_FOREACH (inode, &volume->inodes, link) {
        struct file_name name = inode->names[VISIBLE];
        if (name.text[0] != '\0') {
            visit(context, name.text);
        }
    }
    return true;
}

struct simulated_disk *simulated_disk_create(const char *name, uint64_t seed)
{
    struct volume *volume = NEW(struct volume);
    volume->path = memory_format("/simulated/%s", name);
    volume->vfs = simulated_vfs_create(&volume->simulated.disk);
    volume->random.state = seed;
    TAILQ_INIT(&volume->inodes);
    volume->simulated.capacity = DEFAULT_CAPACITY;
    volume->simulated.disk = (struct disk){
        .path = volume->path,
        .sqlite_vfs = simulated_vfs_name(volume->vfs),
        .open = directory_open,
        .remove = directory_remove,
        .rename = directory_rename,
        .sync_directory = directory_sync,
        .list = directory_list,
        .free_bytes = free_bytes,
    };
    return &volume->simulated;
}

void simulated_disk_destroy(struct simulated_disk *disk)
{
    struct volume *volume = volume_of(&disk->disk);
    ASSERT(volume->handle_count == 0);
    struct inode *inode;
    struct inode *next;
    TAILQ_FOREACH_SAFE (inode, &volume->inodes, link, next) {
        free_inode(inode);
    }
    simulated_vfs_destroy(volume->vfs);
    free(volume->namings);
    free(volume->path);
    free(volume);
}

void simulated_disk_stop(struct simulated_disk *disk)
{
    volume_of(&disk->disk)->stopped = true;
}

void simulated_disk_crash(struct simulated_disk *disk)
{
    struct volume *volume = volume_of(&disk->disk);
    volume->stopped = true;
    save_namings(volume, random_below(&volume->random, volume->naming_count + 1));
    free_unreachable(volume);
    struct inode *inode;
    TAILQ_FOREACH (inode, &volume->inodes, link) {
        inode->names[VISIBLE] = inode->names[DURABLE];
        crash_contents(inode, &volume->random);
    }
}

void simulated_disk_start(struct simulated_disk *disk)
{
    struct volume *volume = volume_of(&disk->disk);
    ASSERT(volume->handle_count == 0);
    volume->stopped = false;
    disk->syncs_until_failure = 0;
    disk->steps_until_stop = 0;
}
