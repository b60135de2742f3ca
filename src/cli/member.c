/* member.c: `rowboat member` changes the nodes of a cluster. */
#include <unistd.h>

#include "cli/action.h"
#include "cli/dialogue.h"
#include "cli/newcomer.h"

static const char HELP[] =
    "Usage: rowboat member list\n"
    "       rowboat member add --config FILE --node NAME\n"
    "       rowboat member remove NAME\n"
    "       rowboat member transfer-leader NAME\n"
    "       rowboat member recover --config FILE --node NAME [--yes]\n"
    "\n"
    "Changes the nodes of a cluster while it serves. If a change fails, run it again.\n"
    "\n"
    "  list               shows every node, and whether it votes yet\n"
    "  add                on the new node's machine: enrols it and prepares its empty data\n"
    "                     directory. Then start it. It votes once it has caught up\n"
    "  remove             takes out a node, alive or dead. A running one stops\n"
    "  transfer-leader    makes the node its cluster's leader\n"
    "  recover            on a stopped node's machine, after a lone cluster has lost its majority\n"
    "                     for good: makes it the only voter. Writes that it lacks are lost\n"
    "\n"
    "  --node NAME        which [node NAME] section of FILE is this machine's\n"
    "  --yes              do not ask before losing writes\n" REMOTE_HELP;

static json_t *describe_standing(const json_t *node)
{
    const json_t *votes = json_object_get(node, "votes");
    const json_t *copied = json_object_get(node, "copied_percent");
    if (json_is_true(json_object_get(node, "leaving"))) {
        return json_string("leaving");
    }
    if (json_is_integer(copied)) {
        return json_sprintf("copying (%" JSON_INTEGER_FORMAT "%%)", json_integer_value(copied));
    }
    return votes == NULL ? json_null() : json_string(json_is_true(votes) ? "voter" : "joining");
}

static void add_members(json_t *rows, const json_t *cluster)
{
    const json_t *nodes = json_object_get(cluster, "nodes");
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        const json_t *node = json_array_get(nodes, index);
        json_t *row = json_pack("{s:O?, s:o}", "cluster", json_object_get(cluster, "name"),
                                "standing", describe_standing(node));
        static const char *const KEYS[] = {"name", "role", "grpc", "http", "peer"};
        for (size_t key = 0; key < COUNT_OF(KEYS); key++) {
            json_object_set(row, KEYS[key], json_object_get(node, KEYS[key]));
        }
        json_array_append_new(rows, row);
    }
}

static bool list(struct order *order, struct status *status)
{
    static const struct text_column COLUMNS[] = {
        {"CLUSTER", "cluster"},   {"NODE", "name"}, {"ROLE", "role"},
        {"STANDING", "standing"}, {"PEER", "peer"}, {"HTTP", "http"},
    };
    json_t *page = NULL;
    if (!remote_get_status(&order->remote, &page, status)) {
        return false;
    }
    const json_t *clusters = json_object_get(page, "clusters");
    json_t *rows = json_array();
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        add_members(rows, json_array_get(clusters, index));
    }
    dialogue_list(order->remote.as_json, "members", rows, COLUMNS, COUNT_OF(COLUMNS));
    json_decref(page);
    return true;
}

static bool add(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    struct newcomer newcomer = {0};
    bool added = newcomer_open(&newcomer, order->local, status) &&
                 remote_connect(remote, order->local->name, NULL, status) &&
                 newcomer_enrol(&newcomer, remote, ADMIN_ADD_MEMBER, status) &&
                 newcomer_finish(&newcomer, status);
    newcomer_close(&newcomer);
    if (added) {
        newcomer_conclude(order->local, remote->config_path, remote->as_json, "is a member");
    }
    return added;
}

static bool remove_member(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    if (!remote_connect(remote, order->name, NULL, status) ||
        !remote_call_on(remote, ADMIN_REMOVE_MEMBER, order->name, status)) {
        return false;
    }
    dialogue_conclude(remote->as_json, json_pack("{s:s}", "removed", order->name),
                      "Node %s has been removed. Its data directory is of no more use.",
                      order->name);
    return true;
}

static bool transfer_leader(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    if (!remote_connect(remote, NULL, NULL, status) ||
        !remote_call_on(remote, ADMIN_TRANSFER_LEADERSHIP, order->name, status)) {
        return false;
    }
    dialogue_conclude(remote->as_json, json_pack("{s:s}", "leader", order->name),
                      "Node %s leads its cluster.", order->name);
    return true;
}

static bool check_has_no_leader(struct remote *remote, const char *address, struct status *status)
{
    struct status cause;
    if (console_client_check(&remote->client, address, "/readyz", &cause)) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "the node at %s has a leader, so there is no lost quorum to recover from",
                    address);
    }
    return cause.code == STATUS_UNAVAILABLE ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "cannot tell whether the node at %s has a leader, so stop it or mend this: %s",
                address, cause.message);
}

/* Recovering beside a majority that still serves would leave two histories. */
static bool check_quorum_is_lost(struct remote *remote, struct status *status)
{
    const char *address = NULL;
    for (size_t index = 0; (address = remote_candidate(remote, index)) != NULL; index++) {
        if (!check_has_no_leader(remote, address, status)) {
            return false;
        }
    }
    return true;
}

static bool secede(struct order *order, struct identity *identity, struct status *status)
{
    const struct node_config *node = order->local;
    if (strcmp(identity->name, node->name) != 0) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "data directory %s belongs to node %s",
                    node->data, identity->name);
    }
    return identity_may_secede(identity, status) && check_quorum_is_lost(&order->remote, status) &&
           (order->flag || dialogue_confirm("the other nodes will be shut out for good, and writes "
                                            "that only they hold will be lost",
                                            node->name, status)) &&
           identity_secede(identity, status);
}

static bool recover(struct order *order, struct status *status)
{
    const struct node_config *node = order->local;
    if (access(node->data, F_OK) != 0) {
        return FAIL(status, STATUS_NOT_FOUND, "cannot open %s: %m", node->data);
    }
    struct disk *disk = NULL;
    if (!disk_open_directory(node->data, &disk, status)) {
        return false;
    }
    struct identity identity;
    bool recovered = identity_load(&identity, disk, status) && secede(order, &identity, status);
    identity_free(&identity);
    disk_close_directory(disk);
    if (recovered) {
        newcomer_conclude(node, order->remote.config_path, order->remote.as_json,
                          "is now the only voter");
    }
    return recovered;
}

static enum exit_code run_member(char **arguments)
{
    static const struct action ACTIONS[] = {
        {"list", .run = list},
        {"add", .is_local = true, .run = add},
        {"remove", "a node's name", 1, .takes_name = true, .run = remove_member},
        {"transfer-leader", "a node's name", 1, .takes_name = true, .run = transfer_leader},
        {"recover", .is_local = true, .flag = "--yes", .run = recover},
    };
    return action_dispatch(ACTIONS, COUNT_OF(ACTIONS), arguments);
}

const struct subcommand MEMBER_SUBCOMMAND = {
    "member",
    "add, remove and recover the nodes of a cluster",
    HELP,
    run_member,
};
