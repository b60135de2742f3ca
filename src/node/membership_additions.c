/* membership_additions.c: adding nodes and clusters. */
#include "node/amendment.h"
#include "node/membership.h"

static const char *copy_text(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_format(arena, "%s", text);
}

static struct amendment *begin(struct node *node, const struct node_config *member,
                               struct request *request)
{
    struct amendment *amendment = amendment_create(node, member->cluster, request);
    struct node_config *copy = ARENA_NEW(&amendment->arena, struct node_config);
    copy->name = copy_text(&amendment->arena, member->name);
    copy->cluster = amendment->name;
    copy->grpc = copy_text(&amendment->arena, member->grpc);
    copy->http = copy_text(&amendment->arena, member->http);
    copy->peer = copy_text(&amendment->arena, member->peer);
    amendment->member = copy;
    return amendment;
}

static bool check_peer_addresses(const struct topology *topology, const struct node_config *member,
                                 struct status *status)
{
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct node_config *other = topology->nodes[index].config;
        if (other->peer == NULL || member->peer == NULL) {
            return FAIL(status, STATUS_FAILED_PRECONDITION,
                        "node %s has no peer address; start it with --config and a file that gives "
                        "it one",
                        other->peer == NULL ? other->name : member->name);
        }
        if (strcmp(other->peer, member->peer) == 0) {
            return FAIL(status, STATUS_ALREADY_EXISTS, "node %s already has the peer address %s",
                        other->name, other->peer);
        }
    }
    return true;
}

/* A node that was added but has never run is an earlier try of the same command. */
static bool check_repeat(const struct amendment *amendment, const struct topology_node *known,
                         struct status *status)
{
    const struct node *node = amendment->node;
    const struct node_config *member = amendment->member;
    bool repeat = known->id > node->topology->founding_node_count && !known->leaving &&
                  !identity_has_met(&node->identity, known->id) && member->peer != NULL &&
                  strcmp(known->config->cluster, member->cluster) == 0 &&
                  strcmp(known->config->peer, member->peer) == 0;
    return repeat ||
           FAIL(status, STATUS_ALREADY_EXISTS,
                "node %s is already a member; to replace it, remove it first", member->name);
}

static size_t count_nodes(const struct topology *topology, uint32_t cluster_id)
{
    size_t count = 0;
    for (size_t index = 0; index < topology->node_count; index++) {
        count += topology->nodes[index].cluster_id == cluster_id;
    }
    return count;
}

static bool plan_member(struct amendment *amendment, struct topology *topology,
                        struct catalog_change *change, struct status *status)
{
    (void)change;
    const struct node_config *member = amendment->member;
    const struct topology_node *known = topology_find_node_by_name(topology, member->name);
    if (known != NULL) {
        amendment->subject_id = known->cluster_id;
        return check_repeat(amendment, known, status);
    }
    struct topology_cluster *cluster = NULL;
    if (!amendment_find_cluster(amendment, topology, &cluster, status) ||
        !check_peer_addresses(topology, member, status)) {
        return false;
    }
    if (count_nodes(topology, cluster->id) == MAX_CLUSTER_NODES) {
        return FAIL(status, STATUS_FAILED_PRECONDITION, "a cluster has at most %d nodes",
                    MAX_CLUSTER_NODES);
    }
    amendment->subject_id = cluster->id;
    topology_add_node(topology, cluster->id, member);
    return true;
}

static bool its_cluster_knows(const struct amendment *amendment)
{
    return amendment_has_reached(amendment, amendment->subject_id);
}

static void await_its_cluster(struct amendment *amendment)
{
    amendment_await(
        amendment, its_cluster_knows,
        "the node's cluster has yet to hear of it; run this again when that has a leader",
        amendment_succeed);
}

void node_add_member(struct node *node, const struct node_config *member, struct request *request)
{
    amendment_edit(begin(node, member, request), plan_member, await_its_cluster);
}

static bool check_room(const struct node *node, const struct topology *topology,
                       struct status *status)
{
    if (topology->cluster_count == MAX_CLUSTERS || topology->last_cluster_id == MAX_CLUSTER_ID) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "a deployment has at most %d clusters at once, and %d in its life",
                    MAX_CLUSTERS, MAX_CLUSTER_ID);
    }
    const struct ledger *ledger = &node->machine.ledger;
    for (size_t index = 0; index < ledger->count; index++) {
        if (ledger->accounts[index].standing != STANDING_MEMBER) {
            return FAIL(status, STATUS_UNAVAILABLE,
                        "some cluster has yet to hear of an earlier removal; try again when all "
                        "are up");
        }
    }
    return true;
}

static bool plan_cluster(struct amendment *amendment, struct topology *topology,
                         struct catalog_change *change, struct status *status)
{
    (void)change;
    const struct node_config *first = amendment->member;
    const struct topology_node *known = topology_find_node_by_name(topology, first->name);
    if (known != NULL && count_nodes(topology, known->cluster_id) == 1) {
        amendment->subject_id = known->cluster_id;
        return check_repeat(amendment, known, status);
    }
    if (known != NULL || topology_find_cluster_by_name(topology, bytes_of_string(first->cluster))) {
        return FAIL(status, STATUS_ALREADY_EXISTS, "cluster %s or node %s already exists",
                    first->cluster, first->name);
    }
    if (!check_room(amendment->node, topology, status) ||
        !check_peer_addresses(topology, first, status)) {
        return false;
    }
    amendment->subject_id = topology_add_cluster(topology, first->cluster);
    topology_add_node(topology, amendment->subject_id, first);
    return true;
}

/* A cluster that had not heard could expel the home, and with it the newcomer and its writes. */
void node_add_cluster(struct node *node, const struct node_config *first, struct request *request)
{
    amendment_edit(begin(node, first, request), plan_cluster, amendment_succeed_everywhere);
}
