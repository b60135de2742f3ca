/* cluster.c: `rowboat cluster` changes the clusters of a deployment. */
#include <unistd.h>

#include "cli/action.h"
#include "cli/dialogue.h"
#include "cli/download.h"
#include "cli/newcomer.h"

enum {
    ELECTION_SECONDS = 3 /* A cluster that is only between leaders has one again by then. */
};

static const char HELP[] =
    "Usage: rowboat cluster list [--tables]\n"
    "       rowboat cluster add --config FILE --node NAME\n"
    "       rowboat cluster remove CLUSTER [--yes]\n"
    "       rowboat cluster move-home CLUSTER\n"
    "       rowboat cluster move-table TABLE CLUSTER\n"
    "\n"
    "Changes the clusters of a deployment while it serves. If a change fails, run it again.\n"
    "\n"
    "  list               shows every cluster; with --tables, the owners of Tablestore tables\n"
    "  add                on the machine of the new cluster's first node: enrols the cluster and\n"
    "                     copies the data. Start that node, then `member add` the others\n"
    "  remove             a live cluster first ships all its writes, and then its nodes stop.\n"
    "                     Removing a dead one loses the writes that it had not shipped\n"
    "  move-home          makes the cluster the one that changes tables and app profiles\n"
    "  move-table         makes the cluster the one that serves a Tablestore table, which is\n"
    "                     named as `list --tables` shows it\n"
    "\n"
    "  --node NAME        which [node NAME] section of FILE is this machine's\n"
    "  --yes              do not ask before losing writes\n" REMOTE_HELP;

static json_t *summarise_cluster(const json_t *cluster)
{
    const json_t *nodes = json_object_get(cluster, "nodes");
    json_int_t running = 0;
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        running += json_object_get(json_array_get(nodes, index), "term") != NULL;
    }
    return json_pack("{s:O?, s:O?, s:I, s:I, s:b, s:b}", "name", json_object_get(cluster, "name"),
                     "leader", json_object_get(cluster, "leader"), "nodes",
                     (json_int_t)json_array_size(nodes), "running", running, "home",
                     json_is_true(json_object_get(cluster, "home")), "leaving",
                     json_is_true(json_object_get(cluster, "leaving")));
}

static bool list_clusters(struct remote *remote, struct status *status)
{
    static const struct text_column COLUMNS[] = {
        {"CLUSTER", "name"},    {"LEADER", "leader"}, {"NODES", "nodes"},
        {"RUNNING", "running"}, {"HOME", "home"},     {"LEAVING", "leaving"},
    };
    json_t *page = NULL;
    if (!remote_get_status(remote, &page, status)) {
        return false;
    }
    const json_t *clusters = json_object_get(page, "clusters");
    json_t *rows = json_array();
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        json_array_append_new(rows, summarise_cluster(json_array_get(clusters, index)));
    }
    dialogue_list(remote->as_json, "clusters", rows, COLUMNS, COUNT_OF(COLUMNS));
    json_decref(page);
    return true;
}

/* A table whose move was cut short has no owner until it is moved again. */
static json_t *describe_owners(const struct description *description)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < description->table_count; index++) {
        const struct table_entry *table = &description->tables[index];
        const struct topology_cluster *owner =
            topology_find_cluster(&description->topology, table->owner_cluster_id);
        if (table->owner_cluster_id != 0) {
            json_array_append_new(rows, json_pack("{s:s%, s:s?}", "name", table->name.data,
                                                  table->name.size, "cluster",
                                                  owner != NULL ? owner->name : NULL));
        }
    }
    return rows;
}

static bool list_tables(struct remote *remote, struct status *status)
{
    static const struct text_column COLUMNS[] = {{"TABLE", "name"}, {"CLUSTER", "cluster"}};
    struct description description = {0};
    bool described =
        remote_connect(remote, NULL, NULL, status) && remote_describe(remote, &description, status);
    if (described) {
        dialogue_list(remote->as_json, "tables", describe_owners(&description), COLUMNS,
                      COUNT_OF(COLUMNS));
    }
    description_free(&description);
    return described;
}

static bool list(struct order *order, struct status *status)
{
    return order->flag ? list_tables(&order->remote, status)
                       : list_clusters(&order->remote, status);
}

static bool copy_data(struct newcomer *newcomer, struct remote *remote, struct status *status)
{
    if (download_database(remote, newcomer_take_chunk, newcomer, status) &&
        newcomer_finish(newcomer, status)) {
        return true;
    }
    status_add_context(status,
                       "cluster %s is enrolled but has no data; run this again, or remove it",
                       newcomer->config->cluster);
    return false;
}

static bool add(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    struct newcomer newcomer = {0};
    bool added = newcomer_open(&newcomer, order->local, status) &&
                 remote_connect(remote, NULL, order->local->cluster, status) &&
                 newcomer_enrol(&newcomer, remote, ADMIN_ADD_CLUSTER, status) &&
                 copy_data(&newcomer, remote, status);
    newcomer_close(&newcomer);
    if (added) {
        newcomer_conclude(order->local, remote->config_path, remote->as_json,
                          "has a copy of the data");
    }
    return added;
}

static bool ask_removal(struct order *order, bool may_lose_writes, struct status *status)
{
    struct buffer arguments = {0};
    buffer_put_bytes(&arguments, bytes_of_string(order->name));
    buffer_put_varint(&arguments, may_lose_writes);
    struct bytes ignored;
    return remote_call(&order->remote, ADMIN_REMOVE_CLUSTER, &arguments, &ignored, status);
}

/* Even with --yes, the way that loses nothing is tried first, and an election is waited out. */
static bool remove_with_care(struct order *order, struct status *status)
{
    if (ask_removal(order, false, status)) {
        return true;
    }
    if (status->code != STATUS_DATA_LOSS) {
        return false;
    }
    struct status warning = *status;
    if (!order->flag && !dialogue_confirm(warning.message, order->name, status)) {
        return false;
    }
    sleep(ELECTION_SECONDS);
    return ask_removal(order, true, status);
}

static bool remove_cluster(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    if (!remote_connect(remote, NULL, order->name, status) || !remove_with_care(order, status)) {
        return false;
    }
    dialogue_conclude(remote->as_json, json_pack("{s:s}", "removed", order->name),
                      "Cluster %s has been removed. Change the app profiles that route to it.",
                      order->name);
    return true;
}

static bool move_home(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    if (!remote_connect(remote, NULL, NULL, status) ||
        !remote_call_on(remote, ADMIN_MOVE_HOME, order->name, status)) {
        return false;
    }
    dialogue_conclude(remote->as_json, json_pack("{s:s}", "home", order->name),
                      "Cluster %s is the home of the catalog.", order->name);
    return true;
}

static bool move_table(struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    const char *table = order->operands[0];
    if (!remote_connect(remote, NULL, NULL, status)) {
        return false;
    }
    struct buffer arguments = {0};
    buffer_put_bytes(&arguments, bytes_of_string(order->name));
    buffer_put_bytes(&arguments, bytes_of_string(table));
    struct bytes ignored;
    if (!remote_call(remote, ADMIN_MOVE_TABLE, &arguments, &ignored, status)) {
        return false;
    }
    dialogue_conclude(remote->as_json,
                      json_pack("{s:s, s:s}", "table", table, "cluster", order->name),
                      "Cluster %s serves %s.", order->name, table);
    return true;
}

static enum exit_code run_cluster(char **arguments)
{
    static const struct action ACTIONS[] = {
        {"list", .flag = "--tables", .run = list},
        {"add", .is_local = true, .run = add},
        {"remove", "a cluster's name", 1, .takes_name = true, .flag = "--yes",
         .run = remove_cluster},
        {"move-home", "a cluster's name", 1, .takes_name = true, .run = move_home},
        {"move-table", "the names of a table and a cluster", 2, .takes_name = true,
         .run = move_table},
    };
    return action_dispatch(ACTIONS, COUNT_OF(ACTIONS), arguments);
}

const struct subcommand CLUSTER_SUBCOMMAND = {
    "cluster",
    "add and remove clusters, and move work between them",
    HELP,
    run_cluster,
};
