#include "node/identity.h"

#include "base/reader.h"

#define FILE_NAME "identity"

enum {
    IDENTITY_FORMAT_VERSION = 1
};

void identity_free(struct identity *identity)
{
    free(identity->name);
    free(identity->acquaintances);
}

static void add_acquaintance(struct identity *identity, struct acquaintance peer)
{
    identity->acquaintances = memory_grow(identity->acquaintances, &identity->acquaintance_capacity,
                                          identity->acquaintance_count + 1, sizeof peer);
    identity->acquaintances[identity->acquaintance_count++] = peer;
}

static bool save(const struct identity *identity, struct status *status)
{
    struct buffer contents = {0};
    buffer_put_byte(&contents, IDENTITY_FORMAT_VERSION);
    buffer_put_uint64(&contents, identity->deployment_id);
    buffer_put_uint32(&contents, identity->node_id);
    buffer_put_bytes(&contents, bytes_of_string(identity->name));
    buffer_put_uint64(&contents, identity->incarnation);
    buffer_put_uint64(&contents, identity->boot);
    for (size_t index = 0; index < identity->acquaintance_count; index++) {
        buffer_put_uint32(&contents, identity->acquaintances[index].node_id);
        buffer_put_uint64(&contents, identity->acquaintances[index].incarnation);
    }
    bool saved = disk_save(identity->disk, FILE_NAME, buffer_bytes(&contents), status);
    buffer_free(&contents);
    return saved;
}

static bool decode(struct identity *identity, struct bytes contents, struct status *status)
{
    struct reader reader = reader_of(contents);
    uint8_t version = reader_byte(&reader);
    uint64_t deployment_id = reader_uint64(&reader);
    uint32_t node_id = reader_uint32(&reader);
    struct bytes name = reader_bytes(&reader);
    identity->incarnation = reader_uint64(&reader);
    identity->boot = reader_uint64(&reader);
    while (reader_has_more(&reader)) {
        struct acquaintance peer = {.node_id = reader_uint32(&reader)};
        peer.incarnation = reader_uint64(&reader);
        add_acquaintance(identity, peer);
    }

    const char *path = identity->disk->path;
    if (version != IDENTITY_FORMAT_VERSION || reader.failed) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "data directory %s was written by a later release of Rowboat", path);
    }
    if (!bytes_equal(name, bytes_of_string(identity->name))) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "data directory %s belongs to another node, %s, and not to %s", path,
                    bytes_quote(name).text, identity->name);
    }
    return (deployment_id == identity->deployment_id && node_id == identity->node_id) ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "data directory %s belongs to another deployment: it was founded with other nodes "
                "or clusters than the configuration lists",
                path);
}

static bool load(struct identity *identity, struct status *status)
{
    struct buffer contents = {0};
    bool loaded = disk_load(identity->disk, FILE_NAME, &contents, status)
                      ? decode(identity, buffer_bytes(&contents), status)
                      : status->code == STATUS_NOT_FOUND;
    buffer_free(&contents);
    return loaded;
}

bool identity_open(struct identity *identity, struct disk *disk, struct runtime *runtime,
                   const struct topology *topology, uint32_t node_id, struct status *status)
{
    *identity = (struct identity){
        .disk = disk,
        .deployment_id = topology->deployment_id,
        .node_id = node_id,
        .name = memory_copy_string(topology_find_node(topology, node_id)->config->name),
        .incarnation = random_next(&runtime->random),
    };
    if (!load(identity, status)) {
        return false;
    }
    identity->boot++;
    return save(identity, status);
}

bool identity_recognises(struct identity *identity, struct acquaintance peer)
{
    for (size_t index = 0; index < identity->acquaintance_count; index++) {
        if (identity->acquaintances[index].node_id == peer.node_id) {
            return identity->acquaintances[index].incarnation == peer.incarnation;
        }
    }
    add_acquaintance(identity, peer);
    struct status ignored; /* On a full disk, the next save makes up for this one. */
    save(identity, &ignored);
    return true;
}
