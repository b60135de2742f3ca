#include "cli/newcomer.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "cli/dialogue.h"
#include "storage/database.h"

#define MARKER_FILE "newcomer.unfinished"

/* All that a newcomer writes, besides the marker. */
static const char *const OWN_FILES[] = {DATABASE_FILE, IDENTITY_FILE,
                                        IDENTITY_FILE DISK_DRAFT_SUFFIX};

struct contents {
    bool has_marker;
    bool has_own_files;
    bool has_other_files;
};

static bool is_own_file(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(OWN_FILES); index++) {
        if (strcmp(name, OWN_FILES[index]) == 0) {
            return true;
        }
    }
    return false;
}

/* A directory that is the root of a file system has a lost+found. */
static void note_file(void *context, const char *name)
{
    struct contents *contents = context;
    if (strcmp(name, MARKER_FILE) == 0) {
        contents->has_marker = true;
    } else if (is_own_file(name)) {
        contents->has_own_files = true;
    } else if (strcmp(name, "lost+found") != 0) {
        contents->has_other_files = true;
    }
}

bool newcomer_check_finished(struct disk *disk, struct status *status)
{
    struct contents contents = {0};
    return disk->list(disk, note_file, &contents, status) &&
           (!contents.has_marker ||
            FAIL(status, STATUS_INVALID_ARGUMENT,
                 "data directory %s is unfinished; run the `rowboat restore`, `cluster add` or "
                 "`member add` that was interrupted again",
                 disk->path));
}

static bool check_holds_no_data(struct disk *disk, struct status *status)
{
    struct contents contents = {0};
    if (!disk->list(disk, note_file, &contents, status)) {
        return false;
    }
    bool holds_data = contents.has_other_files || (contents.has_own_files && !contents.has_marker);
    return !holds_data ||
           FAIL(status, STATUS_ALREADY_EXISTS,
                "data directory %s is not empty; move it aside, or choose another", disk->path);
}

static bool put_marker(struct disk *disk, struct status *status)
{
    struct disk_file *marker = NULL;
    if (!disk->open(disk, MARKER_FILE, true, &marker, status)) {
        return false;
    }
    marker->close(marker);
    return disk->sync_directory(disk, status);
}

static bool remove_marker(struct disk *disk, struct status *status)
{
    return disk->remove(disk, MARKER_FILE, status) && disk->sync_directory(disk, status);
}

static bool remove_own_files(struct disk *disk, struct status *status)
{
    for (size_t index = 0; index < COUNT_OF(OWN_FILES); index++) {
        if (!disk->remove(disk, OWN_FILES[index], status)) {
            return false;
        }
    }
    return disk->sync_directory(disk, status);
}

bool newcomer_open(struct newcomer *newcomer, const struct node_config *config,
                   struct status *status)
{
    umask(S_IRWXG | S_IRWXO);
    newcomer->config = config;
    newcomer->is_unfinished = disk_open_directory(config->data, &newcomer->disk, status) &&
                              check_holds_no_data(newcomer->disk, status) &&
                              put_marker(newcomer->disk, status);
    return newcomer->is_unfinished && remove_own_files(newcomer->disk, status);
}

void newcomer_close(struct newcomer *newcomer)
{
    if (newcomer->database != NULL) {
        newcomer->database->close(newcomer->database);
    }
    struct status ignored; /* The next try removes what is left. */
    if (newcomer->is_unfinished && remove_own_files(newcomer->disk, &ignored)) {
        remove_marker(newcomer->disk, &ignored);
    }
    if (newcomer->disk != NULL) {
        disk_close_directory(newcomer->disk);
    }
    arena_free(&newcomer->arena);
}

bool newcomer_enrol(struct newcomer *newcomer, struct remote *remote, enum admin_call call,
                    struct status *status)
{
    const struct node_config *node = newcomer->config;
    const char *fields[] = {node->name, node->cluster, node->grpc, node->http, node->peer};
    struct buffer arguments = {0};
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        buffer_put_bytes(&arguments, bytes_of_string(fields[index]));
    }
    struct bytes result;
    if (!remote_call(remote, call, &arguments, &result, status)) {
        return false;
    }
    return (topology_decode(result, &newcomer->arena, &newcomer->topology) &&
            topology_find_node_by_name(&newcomer->topology, node->name) != NULL) ||
           remote_reject_answer(remote, status);
}

static bool create_database(struct newcomer *newcomer, uint64_t size, struct status *status)
{
    struct disk *disk = newcomer->disk;
    if (disk->free_bytes(disk) < size) {
        return FAIL(status, STATUS_RESOURCE_EXHAUSTED,
                    "%s has no space for a database of %" PRIu64 " MiB", disk->path, size / MIB);
    }
    return disk->open(disk, DATABASE_FILE, true, &newcomer->database, status);
}

bool newcomer_take_chunk(void *context, uint64_t total_size, struct bytes chunk,
                         struct status *status)
{
    struct newcomer *newcomer = context;
    if (newcomer->database == NULL && !create_database(newcomer, total_size, status)) {
        return false;
    }
    uint64_t offset = newcomer->database_size;
    newcomer->database_size += chunk.size;
    return newcomer->database->write(newcomer->database, offset, chunk, status);
}

bool newcomer_finish(struct newcomer *newcomer, struct status *status)
{
    struct disk_file *database = newcomer->database;
    uint32_t id = topology_find_node_by_name(&newcomer->topology, newcomer->config->name)->id;
    enum beginning beginning = database != NULL ? BEGINNING_FROM_COPY : BEGINNING_EMPTY;
    if ((database != NULL && !database->sync(database, status)) ||
        !identity_create(newcomer->disk, &newcomer->topology, id, beginning, status)) {
        return false;
    }
    newcomer->is_unfinished = false;
    return remove_marker(newcomer->disk, status);
}

void newcomer_conclude(const struct node_config *node, const char *config_path, bool as_json,
                       const char *news)
{
    char *options = config_path != NULL
                        ? memory_format("--config %s --node %s", config_path, node->name)
                        : memory_format("--data %s", node->data);
    dialogue_conclude(as_json,
                      json_pack("{s:s, s:s}", "node", node->name, "cluster", node->cluster),
                      "Node %s of cluster %s %s. Start it with:\n  rowboat serve %s", node->name,
                      node->cluster, news, options);
    free(options);
}
