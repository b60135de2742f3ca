/* membership_removals.c: removing nodes and clusters. */
#include "node/amendment.h"
#include "node/membership.h"
#include "node/presence.h"
#include "node/proposer.h"
#include "node/routing.h"

static bool check_quorum_remains(const struct node *node, const struct topology *topology,
                                 uint32_t cluster_id, struct status *status)
{
    size_t staying = 0;
    size_t running = 0;
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct topology_node *member = &topology->nodes[index];
        if (member->cluster_id == cluster_id && !member->leaving) {
            staying++;
            running += presence_note(node, member->id) != NULL;
        }
    }
    return 2 * running > staying ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "cluster %s would be left with %zu of %zu nodes running, which is not a majority",
                routing_cluster_name(node, cluster_id), running, staying);
}

static bool plan_member_leaving(struct amendment *amendment, struct topology *topology,
                                struct catalog_change *change, struct status *status)
{
    (void)change;
    struct topology_node *member = NULL;
    if (!amendment_find_node(amendment, topology, &member, status)) {
        return false;
    }
    if (member->id == amendment->node->id) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "send this command to a node that stays");
    }
    amendment->subject_id = member->id;
    member->leaving = true;
    return check_quorum_remains(amendment->node, topology, member->cluster_id, status);
}

static bool member_has_left(const struct amendment *amendment)
{
    return topology_find_node(amendment->node->topology, amendment->subject_id) == NULL;
}

static void await_member_leaving(struct amendment *amendment)
{
    amendment_await(amendment, member_has_left,
                    "the node will go once its cluster has a leader and its other nodes can vote",
                    amendment_succeed);
}

void node_remove_member(struct node *node, const char *name, struct request *request)
{
    amendment_edit(amendment_create(node, name, request), plan_member_leaving,
                   await_member_leaving);
}

static bool find_cluster_other_than_home(struct amendment *amendment, struct topology *topology,
                                         struct topology_cluster **cluster_out,
                                         struct status *status)
{
    if (!amendment_find_cluster(amendment, topology, cluster_out, status)) {
        return false;
    }
    return (*cluster_out)->id != topology->home_cluster_id ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "cluster %s is the home of the catalog; move that first, with `rowboat cluster "
                "move-home`",
                amendment->name);
}

static bool plan_cluster_leaving(struct amendment *amendment, struct topology *topology,
                                 struct catalog_change *change, struct status *status)
{
    (void)change;
    struct topology_cluster *cluster = NULL;
    if (!find_cluster_other_than_home(amendment, topology, &cluster, status)) {
        return false;
    }
    cluster->leaving = true;
    return true;
}

static void strike_cluster(const struct machine *machine, uint32_t cluster_id,
                           struct topology *topology, struct catalog_change *change)
{
    catalog_change_move_tables(change, machine->catalog, cluster_id, topology->home_cluster_id);
    topology_remove_cluster(topology, cluster_id);
}

/* The edit that struck an earlier cluster may have been lost with an expelled home. */
static void strike_forgotten_clusters(const struct machine *machine, struct topology *topology,
                                      struct catalog_change *change)
{
    for (size_t index = topology->cluster_count; index-- > 0;) {
        uint32_t cluster_id = topology->clusters[index].id;
        if (ledger_find(&machine->ledger, cluster_id) == NULL) {
            strike_cluster(machine, cluster_id, topology, change);
        }
    }
}

static bool plan_cluster_gone(struct amendment *amendment, struct topology *topology,
                              struct catalog_change *change, struct status *status)
{
    struct topology_cluster *cluster = NULL;
    if (!find_cluster_other_than_home(amendment, topology, &cluster, status)) {
        return false;
    }
    strike_cluster(&amendment->node->machine, cluster->id, topology, change);
    strike_forgotten_clusters(&amendment->node->machine, topology, change);
    return true;
}

static void drop_cluster(struct amendment *amendment)
{
    amendment_edit(amendment, plan_cluster_gone, amendment_succeed_everywhere);
}

static void gather_last_writes(struct amendment *amendment)
{
    amendment_gather(amendment, drop_cluster);
}

static bool cluster_is_forgotten(const struct amendment *amendment)
{
    return ledger_find(&amendment->node->machine.ledger, amendment->subject_id) == NULL;
}

/* The survivors first agree on which of the dead cluster's records they keep. */
static void await_expulsion(struct amendment *amendment)
{
    amendment_await(amendment, cluster_is_forgotten,
                    "another cluster is down too; bring it back or remove it, then run this again",
                    drop_cluster);
}

/* A dying home may have dismissed a cluster without the record of that reaching any catalog. */
static void list_unlisted_members(const struct node *node, struct buffer *cluster_ids)
{
    const struct ledger *ledger = &node->machine.ledger;
    for (size_t index = 0; index < ledger->count; index++) {
        uint32_t cluster_id = ledger->accounts[index].cluster_id;
        if (topology_find_cluster(node->topology, cluster_id) == NULL) {
            buffer_put_varint(cluster_ids, cluster_id);
        }
    }
}

static void expel(struct amendment *amendment)
{
    struct operation operation = {.kind = OPERATION_EXPEL};
    buffer_put_varint(&operation.argument, amendment->subject_id);
    list_unlisted_members(amendment->node, &operation.argument);
    struct route route = route_to(amendment->node->cluster_id);
    proposer_propose(amendment->node, &route, operation,
                     amendment_step_to(amendment, await_expulsion));
}

static bool check_removal(struct amendment *amendment, bool *dead, struct status *status)
{
    struct node *node = amendment->node;
    struct topology topology = *node->topology;
    struct topology_cluster *cluster = NULL;
    if (!amendment_find_cluster(amendment, &topology, &cluster, status)) {
        return false;
    }
    if (cluster->id == node->cluster_id) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "send this command to a node of a cluster that stays");
    }
    amendment->subject_id = cluster->id;
    *dead = presence_leader(node, cluster->id) == 0 ||
            !ledger_is_member(&node->machine.ledger, cluster->id);
    return !*dead || amendment->may_lose_writes ||
           FAIL(status, STATUS_DATA_LOSS,
                "cluster %s has no leader, so removing it loses the writes that it has not shipped",
                amendment->name);
}

static void choose_way_out(struct amendment *amendment)
{
    bool dead = false;
    struct status refusal;
    if (!check_removal(amendment, &dead, &refusal)) {
        amendment_fail(amendment, &refusal);
    } else if (dead) {
        expel(amendment);
    } else {
        amendment_edit(amendment, plan_cluster_leaving, gather_last_writes);
    }
}

void node_remove_cluster(struct node *node, const char *name, bool may_lose_writes,
                         struct request *request)
{
    struct amendment *amendment = amendment_create(node, name, request);
    amendment->may_lose_writes = may_lose_writes;
    node_refresh_catalog(node, amendment_step_to(amendment, choose_way_out));
}
