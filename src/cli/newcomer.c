#include "cli/newcomer.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "cli/dialogue.h"
#include "storage/database.h"

#define DRAFT_FILE "newcomer.partial"

/* A directory that is the root of a file system has a lost+found. */
static void note_data(void *context, const char *name)
{
    bool *holds_data = context;
    *holds_data |= strcmp(name, DRAFT_FILE) != 0 && strcmp(name, "lost+found") != 0;
}

bool newcomer_open(struct newcomer *newcomer, const struct node_config *config,
                   struct status *status)
{
    umask(S_IRWXG | S_IRWXO);
    newcomer->config = config;
    if (!disk_open_directory(config->data, &newcomer->disk, status)) {
        return false;
    }
    struct disk *disk = newcomer->disk;
    bool holds_data = false;
    if (!disk->list(disk, note_data, &holds_data, status)) {
        return false;
    }
    if (holds_data) {
        return FAIL(status, STATUS_ALREADY_EXISTS,
                    "data directory %s is not empty; move it aside, or choose another", disk->path);
    }
    return disk->remove(disk, DRAFT_FILE, status);
}

void newcomer_close(struct newcomer *newcomer)
{
    if (newcomer->database != NULL) {
        struct status ignored; /* The next try removes it. */
        newcomer->database->close(newcomer->database);
        newcomer->disk->remove(newcomer->disk, DRAFT_FILE, &ignored);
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
    return disk->open(disk, DRAFT_FILE, true, &newcomer->database, status);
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

static bool install_database(struct newcomer *newcomer, struct status *status)
{
    struct disk *disk = newcomer->disk;
    return newcomer->database->sync(newcomer->database, status) &&
           disk->rename(disk, DRAFT_FILE, DATABASE_FILE, status) &&
           disk->sync_directory(disk, status);
}

bool newcomer_finish(struct newcomer *newcomer, struct status *status)
{
    bool from_copy = newcomer->database != NULL;
    uint32_t id = topology_find_node_by_name(&newcomer->topology, newcomer->config->name)->id;
    return (!from_copy || install_database(newcomer, status)) &&
           identity_create(newcomer->disk, &newcomer->topology, id,
                           from_copy ? BEGINNING_FROM_COPY : BEGINNING_EMPTY, status);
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
