#include "node/identity.h"

#include "base/reader.h"

enum {
    IDENTITY_FORMAT_VERSION = 1
};

void identity_free(struct identity *identity)
{
    arena_free(&identity->arena);
    free(identity->acquaintances);
}

static struct acquaintance *find_acquaintance(const struct identity *identity, uint32_t node_id)
{
    for (size_t index = 0; index < identity->acquaintance_count; index++) {
        if (identity->acquaintances[index].node_id == node_id) {
            return &identity->acquaintances[index];
        }
    }
    return NULL;
}

static void put_acquaintance(struct identity *identity, struct acquaintance peer)
{
    struct acquaintance *known = find_acquaintance(identity, peer.node_id);
    if (known == NULL) {
        identity->acquaintances =
            memory_grow(identity->acquaintances, &identity->acquaintance_capacity,
                        identity->acquaintance_count + 1, sizeof peer);
        known = &identity->acquaintances[identity->acquaintance_count++];
    }
    *known = peer;
}

bool identity_save(const struct identity *identity, struct status *status)
{
    struct buffer contents = {0};
    buffer_put_byte(&contents, IDENTITY_FORMAT_VERSION);
    buffer_put_uint32(&contents, identity->node_id);
    buffer_put_varint(&contents, identity->beginning);
    buffer_put_uint64(&contents, identity->incarnation);
    buffer_put_uint64(&contents, identity->boot);
    buffer_put_varint(&contents, identity->acquaintance_count);
    for (size_t index = 0; index < identity->acquaintance_count; index++) {
        buffer_put_uint32(&contents, identity->acquaintances[index].node_id);
        buffer_put_uint64(&contents, identity->acquaintances[index].incarnation);
    }
    topology_encode(&identity->topology, &contents);
    bool saved = disk_save(identity->disk, IDENTITY_FILE, buffer_bytes(&contents), status);
    buffer_free(&contents);
    return saved;
}

static bool decode(struct identity *identity, struct bytes contents, struct status *status)
{
    struct reader reader = reader_of(contents);
    uint8_t version = reader_byte(&reader);
    identity->node_id = reader_uint32(&reader);
    identity->beginning = (enum beginning)reader_bounded(&reader, BEGINNING_NEVER);
    identity->incarnation = reader_uint64(&reader);
    identity->boot = reader_uint64(&reader);
    for (size_t count = reader_count(&reader); count > 0; count--) {
        struct acquaintance peer = {.node_id = reader_uint32(&reader)};
        peer.incarnation = reader_uint64(&reader);
        put_acquaintance(identity, peer);
    }
    if (version != IDENTITY_FORMAT_VERSION ||
        !topology_decode(reader.rest, &identity->arena, &identity->topology) ||
        topology_find_node(&identity->topology, identity->node_id) == NULL) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "data directory %s was written by a later release of Rowboat",
                    identity->disk->path);
    }
    identity->name = topology_find_node(&identity->topology, identity->node_id)->config->name;
    return true;
}

bool identity_load(struct identity *identity, struct disk *disk, struct status *status)
{
    *identity = (struct identity){.disk = disk};
    struct buffer contents = {0};
    bool loaded = disk_load(disk, IDENTITY_FILE, &contents, status) &&
                  decode(identity, buffer_bytes(&contents), status);
    buffer_free(&contents);
    return loaded;
}

static void begin(struct identity *identity, const struct topology *topology, uint32_t node_id,
                  enum beginning beginning)
{
    identity->node_id = node_id;
    identity->name = topology_find_node(topology, node_id)->config->name;
    identity->beginning = beginning;
    identity->topology = *topology;
}

bool identity_create(struct disk *disk, const struct topology *topology, uint32_t node_id,
                     enum beginning beginning, struct status *status)
{
    struct identity identity;
    bool created = false;
    if (identity_load(&identity, disk, status)) {
        status_set(status, STATUS_ALREADY_EXISTS, "data directory %s already belongs to node %s",
                   disk->path, identity.name);
    } else if (status->code == STATUS_NOT_FOUND) {
        begin(&identity, topology, node_id, beginning);
        created = identity_save(&identity, status);
    }
    identity_free(&identity);
    return created;
}

/* Once the membership has changed, the configuration need no longer list the founders. */
static bool founders_are_configured(const struct topology *saved, const struct topology *configured)
{
    for (size_t index = 0; saved->version == 0 && index < saved->node_count; index++) {
        const struct node_config *founder = saved->nodes[index].config;
        const struct topology_node *listed = topology_find_node_by_name(configured, founder->name);
        if (listed == NULL || strcmp(listed->config->cluster, founder->cluster) != 0) {
            return false;
        }
    }
    return true;
}

static bool check_owner(const struct identity *identity, const struct topology *configured,
                        const char *name, struct status *status)
{
    const char *path = identity->disk->path;
    if (strcmp(identity->name, name) != 0) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "data directory %s belongs to another node, %s, and not to %s", path,
                    identity->name, name);
    }
    if (identity->beginning == BEGINNING_NEVER) {
        /* The code of a wrong configuration, so that a supervisor stops trying. */
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "data directory %s belongs to a node that has been removed; to join again, "
                    "empty it and run `rowboat member add`",
                    path);
    }
    return founders_are_configured(&identity->topology, configured) ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "data directory %s belongs to another deployment, which has nodes that the "
                "configuration does not list",
                path);
}

bool identity_open(struct identity *identity, struct disk *disk, const struct topology *configured,
                   uint32_t configured_id, struct status *status)
{
    if (identity_load(identity, disk, status)) {
        const char *name = topology_find_node(configured, configured_id)->config->name;
        return check_owner(identity, configured, name, status);
    }
    begin(identity, configured, configured_id, BEGINNING_FOUNDER);
    return status->code == STATUS_NOT_FOUND;
}

bool identity_may_secede(const struct identity *identity, struct status *status)
{
    const struct topology *topology = &identity->topology;
    if (identity->beginning != BEGINNING_PAST && identity->beginning != BEGINNING_ALONE) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "node %s has never run, or was removed",
                    identity->name);
    }
    if (topology->cluster_count > 1) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "the deployment has other clusters, so remove this one with `rowboat cluster "
                    "remove` and add it again");
    }
    return true;
}

bool identity_secede(struct identity *identity, struct status *status)
{
    const struct topology *topology = &identity->topology;
    if (!identity_may_secede(identity, status)) {
        return false;
    }
    for (size_t index = 0; index < topology->node_count; index++) {
        if (topology->nodes[index].id != identity->node_id) {
            put_acquaintance(identity, (struct acquaintance){topology->nodes[index].id, 0});
        }
    }
    identity->beginning = BEGINNING_ALONE;
    return identity_save(identity, status);
}

bool identity_has_met(const struct identity *identity, uint32_t node_id)
{
    return node_id == identity->node_id || find_acquaintance(identity, node_id) != NULL;
}

bool identity_has_shut_out(const struct identity *identity, uint32_t node_id)
{
    const struct acquaintance *known = find_acquaintance(identity, node_id);
    return known != NULL && known->incarnation == 0;
}

bool identity_recognises(struct identity *identity, struct acquaintance peer)
{
    const struct acquaintance *known = find_acquaintance(identity, peer.node_id);
    if (known != NULL) {
        return known->incarnation == peer.incarnation;
    }
    put_acquaintance(identity, peer);
    struct status ignored; /* On a full disk, the next save makes up for this one. */
    identity_save(identity, &ignored);
    return true;
}
