/* membership_moves.c: handing over leadership, the home of the catalog, and tables. */
#include "node/amendment.h"
#include "node/calls.h"
#include "node/membership.h"
#include "node/presence.h"
#include "node/routing.h"

/* Owns a table between two clusters, so that neither takes its writes. */
#define NO_CLUSTER_ID (MAX_CLUSTER_ID + 1)

static bool subject_leads(const struct amendment *amendment)
{
    const struct note *note = presence_note(amendment->node, amendment->subject_id);
    return note != NULL && note->leads;
}

static void await_leader(struct amendment *amendment)
{
    amendment_await(amendment, subject_leads, "the node did not take over: it is down or behind",
                    amendment_succeed);
}

static void ask_leader(struct amendment *amendment)
{
    struct topology topology = *amendment->node->topology;
    struct topology_node *member = NULL;
    struct status refusal;
    if (!amendment_find_node(amendment, &topology, &member, &refusal)) {
        amendment_fail(amendment, &refusal);
        return;
    }
    amendment->subject_id = member->id;
    struct buffer question = {0};
    buffer_put_varint(&question, member->id);
    struct call_options options = {
        .kind = CALL_TRANSFER,
        .question = buffer_bytes(&question),
        .cluster_id = member->cluster_id,
        .patience = LEADERLESS_PATIENCE,
    };
    calls_ask(amendment->node, &options, amendment_step_to(amendment, await_leader));
    buffer_free(&question);
}

void node_transfer_leadership(struct node *node, const char *name, struct request *request)
{
    node_refresh_catalog(node,
                         amendment_step_to(amendment_create(node, name, request), ask_leader));
}

static bool find_heir(struct amendment *amendment, struct topology *topology, struct status *status)
{
    const struct node *node = amendment->node;
    struct topology_cluster *cluster = NULL;
    if (!amendment_find_cluster(amendment, topology, &cluster, status)) {
        return false;
    }
    amendment->subject_id = cluster->id;
    bool fit = !cluster->leaving && ledger_is_member(&node->machine.ledger, cluster->id) &&
               presence_leader(node, cluster->id) != 0;
    return fit || FAIL(status, STATUS_FAILED_PRECONDITION,
                       "cluster %s has no leader, or is being removed", cluster->name);
}

static bool plan_home(struct amendment *amendment, struct topology *topology,
                      struct catalog_change *change, struct status *status)
{
    (void)change;
    if (!find_heir(amendment, topology, status)) {
        return false;
    }
    topology->home_cluster_id = amendment->subject_id;
    return true;
}

void node_move_home(struct node *node, const char *cluster_name, struct request *request)
{
    amendment_edit(amendment_create(node, cluster_name, request), plan_home, amendment_succeed);
}

static bool find_owned_table(const struct amendment *amendment, struct table *table,
                             struct status *status)
{
    const struct table *found =
        catalog_find_table(amendment->node->machine.catalog, amendment->table_name);
    if (found == NULL || found->owner_cluster_id == 0) {
        return FAIL(status, STATUS_NOT_FOUND, "there is no Tablestore table \"%s\"",
                    bytes_quote(amendment->table_name).text);
    }
    *table = *found;
    return true;
}

static bool plan_table_released(struct amendment *amendment, struct topology *topology,
                                struct catalog_change *change, struct status *status)
{
    struct table table;
    if (!find_heir(amendment, topology, status) || !find_owned_table(amendment, &table, status)) {
        return false;
    }
    for (size_t index = 0; index < topology->cluster_count; index++) {
        if (presence_leader(amendment->node, topology->clusters[index].id) == 0) {
            return FAIL(status, STATUS_FAILED_PRECONDITION,
                        "moving a table needs every cluster, and %s has no leader",
                        topology->clusters[index].name);
        }
    }
    amendment->released_version = topology->version;
    table.owner_cluster_id = NO_CLUSTER_ID;
    catalog_change_put_table(change, &table);
    return true;
}

/* After any other amendment, the table may have had an owner again since it was released. */
static bool plan_table_taken(struct amendment *amendment, struct topology *topology,
                             struct catalog_change *change, struct status *status)
{
    struct table table;
    if (!find_heir(amendment, topology, status) || !find_owned_table(amendment, &table, status)) {
        return false;
    }
    if (amendment->node->topology->version != amendment->released_version) {
        return FAIL(status, STATUS_ABORTED, "another command came in between; run this one again");
    }
    table.owner_cluster_id = amendment->subject_id;
    catalog_change_put_table(change, &table);
    return true;
}

static void take_table(struct amendment *amendment)
{
    amendment_edit(amendment, plan_table_taken, amendment_succeed);
}

static void gather_table(struct amendment *amendment)
{
    amendment_gather(amendment, take_table);
}

void node_move_table(struct node *node, struct bytes table_name, const char *cluster_name,
                     struct request *request)
{
    struct amendment *amendment = amendment_create(node, cluster_name, request);
    amendment->table_name = arena_copy(&amendment->arena, table_name);
    amendment_edit(amendment, plan_table_released, gather_table);
}

void node_gather(struct node *node, struct request *request)
{
    amendment_gather(amendment_create(node, "", request), amendment_succeed);
}
