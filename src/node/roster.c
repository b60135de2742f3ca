#include "node/roster.h"

#include "node/mail.h"

static void use_configured_addresses(const struct node *node, struct topology *topology)
{
    for (size_t index = 0; index < topology->node_count; index++) {
        struct topology_node *member = &topology->nodes[index];
        const struct topology_node *listed =
            topology_find_node_by_name(node->configured, member->config->name);
        bool movable = member->id <= topology->founding_node_count || member->id == node->id;
        if (movable && listed != NULL) {
            member->config = listed->config;
        }
    }
}

static void set_addresses(struct node *node)
{
    const struct topology *topology = node->topology;
    struct network *network = node->network;
    for (size_t index = 0; index < topology->departed_count; index++) {
        network->set_address(network, topology->departed[index].id, NULL);
    }
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct topology_node *member = &topology->nodes[index];
        if (member->id != node->id) {
            network->set_address(network, member->id, member->config->peer);
        }
    }
}

static void warn_of_strangers(const struct node *node)
{
    for (size_t index = 0; index < node->configured->node_count; index++) {
        const char *name = node->configured->nodes[index].config->name;
        if (topology_find_node_by_name(node->topology, name) == NULL) {
            LOG_WARNING(&node->runtime->logger,
                        "the configuration lists %s, which is not a member; see `rowboat member "
                        "--help`",
                        name);
        }
    }
}

void roster_start(struct node *node)
{
    use_configured_addresses(node, &node->identity.topology);
    set_addresses(node);
    warn_of_strangers(node);
}

static void save(const struct node *node)
{
    struct status ignored; /* The catalog and the peers still know it at the next start. */
    identity_save(&node->identity, &ignored);
}

static void stop_for_good(struct node *node)
{
    node->identity.beginning = BEGINNING_NEVER;
    save(node);
    struct status cause;
    status_set(&cause, STATUS_FAILED_PRECONDITION,
               "this node has been removed from the deployment");
    runtime_halt(node->runtime, &cause);
}

static bool is_news(const struct node *node, struct bytes encoded)
{
    struct arena arena = {0};
    struct topology offered;
    bool news = topology_decode(encoded, &arena, &offered) &&
                offered.deployment_id == node->topology->deployment_id &&
                offered.version > node->topology->version;
    arena_free(&arena);
    return news;
}

void roster_receive(struct node *node, struct bytes message)
{
    if (!is_news(node, message)) {
        return;
    }
    struct topology topology;
    topology_decode(message, &node->identity.arena, &topology);
    if (topology_find_node(&topology, node->id) == NULL) {
        stop_for_good(node);
    }
    use_configured_addresses(node, &topology);
    node->identity.topology = topology;
    save(node);
    set_addresses(node);
    node_review_soon(node);
}

void roster_review(struct node *node)
{
    if (node->machine.topology_version > node->topology->version) {
        struct bytes name = bytes_of_string(TOPOLOGY_RESOURCE);
        roster_receive(node, catalog_find_resource(node->machine.catalog, name)->contents);
    }
}

void roster_tell(struct node *node, uint32_t node_id)
{
    const struct topology *topology = node->topology;
    for (size_t index = 0; index < topology->departed_count; index++) {
        const struct topology_node *departed = &topology->departed[index];
        if (departed->id == node_id) {
            node->network->set_address(node->network, node_id, departed->config->peer);
        }
    }
    struct buffer message = {0};
    topology_encode(topology, &message);
    mail_send(node, node_id, MESSAGE_TOPOLOGY, &(struct bytes){message.data, message.size}, 1);
    buffer_free(&message);
}
