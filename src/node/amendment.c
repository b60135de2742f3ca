#include "node/amendment.h"

#include "node/catalog_refresh.h"
#include "node/presence.h"
#include "node/roster.h"
#include "node/routing.h"
#include "node/stability.h"

#define STEP_PATIENCE (30 * SECOND)

/* An expelled home may have told nodes of topologies that no surviving catalog has. Its successor's
 * must outrank them, and not reuse their node ids. */
enum {
    SUCCESSION_LEAP = 10000
};

static struct amendment *amendment_of(struct request *step)
{
    return CONTAINER_OF(step, struct amendment, step);
}

static void destroy(void *holder)
{
    struct amendment *amendment = holder;
    request_cancel(&amendment->step);
    wait_cancel(&amendment->wait);
    arena_free(&amendment->arena);
    free(amendment);
}

struct amendment *amendment_create(struct node *node, const char *name, struct request *request)
{
    struct amendment *amendment = NEW(struct amendment);
    amendment->node = node;
    amendment->name = arena_format(&amendment->arena, "%s", name);
    amendment->request = request;
    request_hold(request, destroy, amendment);
    return amendment;
}

void amendment_succeed(struct amendment *amendment)
{
    struct request *request = amendment->request;
    struct buffer topology = {0};
    topology_encode(amendment->node->topology, &topology);
    destroy(amendment);
    request_finish(request, NULL, buffer_bytes(&topology));
    buffer_free(&topology);
}

void amendment_fail(struct amendment *amendment, const struct status *failure)
{
    struct request *request = amendment->request;
    destroy(amendment);
    request_finish(request, failure, BYTES_EMPTY);
}

static void stepped(struct request *step, const struct status *failure, struct bytes result)
{
    (void)result;
    struct amendment *amendment = amendment_of(step);
    if (failure != NULL) {
        amendment_fail(amendment, failure);
        return;
    }
    roster_review(amendment->node);
    amendment->next(amendment);
}

struct request *amendment_step_to(struct amendment *amendment, amendment_step *next)
{
    amendment->next = next;
    amendment->step.done = stepped;
    return &amendment->step;
}

static bool plan(void *context, const struct catalog *catalog, struct catalog_change *change,
                 struct status *status)
{
    struct amendment *amendment = context;
    struct node *node = amendment->node;
    roster_review(node);
    amendment->catalog_version = catalog_version(catalog) + 1;
    struct topology topology = *node->topology;
    topology.version++;
    if (topology.home_cluster_id != node->machine.home_id) {
        topology.home_cluster_id = node->machine.home_id;
        topology.version += SUCCESSION_LEAP;
        topology.last_node_id += SUCCESSION_LEAP;
    }
    if (!amendment->planner(amendment, &topology, change, status)) {
        return false;
    }
    struct buffer encoded = {0};
    topology_encode(&topology, &encoded);
    catalog_change_put_resource(change, bytes_of_string(TOPOLOGY_RESOURCE), buffer_bytes(&encoded));
    buffer_free(&encoded);
    return true;
}

/* An edit succeeds even if this node is slow to apply it. */
static void edited(struct request *step, const struct status *failure, struct bytes result)
{
    (void)result;
    struct amendment *amendment = amendment_of(step);
    if (failure != NULL) {
        amendment_fail(amendment, failure);
        return;
    }
    step->done = stepped;
    catalog_refresh_from_home(amendment->node, step);
}

void amendment_edit(struct amendment *amendment, amendment_planner *planner, amendment_step *next)
{
    amendment->planner = planner;
    amendment->next = next;
    amendment->step.done = edited;
    node_edit_catalog(amendment->node, plan, amendment, &amendment->step);
}

static void gathered(struct request *step, const struct status *failure, struct bytes result)
{
    struct status behind;
    if (failure == NULL && result.data[0] == 0) {
        status_set(&behind, STATUS_UNAVAILABLE,
                   "a cluster is down or far behind; run the command again when it has caught up");
        failure = &behind;
    }
    stepped(step, failure, result);
}

static void marked(struct request *step, const struct status *failure, struct bytes result)
{
    if (failure != NULL) {
        stepped(step, failure, result);
        return;
    }
    struct reader reader = reader_of(result);
    step->done = gathered;
    stability_await(amendment_of(step)->node, log_place_decode(&reader), STEP_PATIENCE, step);
}

/* The marker goes to the home, where it is sure to follow the edit. */
void amendment_gather(struct amendment *amendment, amendment_step *next)
{
    amendment->next = next;
    amendment->step.done = marked;
    stability_mark(amendment->node, route_to(amendment->node->machine.home_id), &amendment->step);
}

static bool is_met(struct wait *wait)
{
    const struct amendment *amendment = CONTAINER_OF(wait, struct amendment, wait);
    return amendment->is_done(amendment);
}

static void waited(struct wait *wait, bool met)
{
    struct amendment *amendment = CONTAINER_OF(wait, struct amendment, wait);
    struct status timeout;
    status_set(&timeout, STATUS_DEADLINE_EXCEEDED, "%s", amendment->timeout_message);
    stepped(&amendment->step, met ? NULL : &timeout, BYTES_EMPTY);
}

void amendment_await(struct amendment *amendment, bool (*is_done)(const struct amendment *),
                     const char *timeout_message, amendment_step *next)
{
    amendment->is_done = is_done;
    amendment->timeout_message = timeout_message;
    amendment->next = next;
    amendment->wait = (struct wait){.is_met = is_met, .finish = waited};
    wait_begin(amendment->node, &amendment->wait, STEP_PATIENCE);
}

bool amendment_has_reached(const struct amendment *amendment, uint32_t cluster_id)
{
    const struct topology *topology = amendment->node->topology;
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct note *note = presence_note(amendment->node, topology->nodes[index].id);
        if (topology->nodes[index].cluster_id == cluster_id && note != NULL &&
            note->catalog_version >= amendment->catalog_version) {
            return true;
        }
    }
    return false;
}

static bool has_reached_all(const struct amendment *amendment)
{
    const struct topology *topology = amendment->node->topology;
    for (size_t index = 0; index < topology->cluster_count; index++) {
        uint32_t cluster_id = topology->clusters[index].id;
        if (cluster_id != amendment->subject_id && !amendment_has_reached(amendment, cluster_id)) {
            return false;
        }
    }
    return true;
}

void amendment_succeed_everywhere(struct amendment *amendment)
{
    amendment_await(amendment, has_reached_all,
                    "a cluster has yet to hear of the change; bring it back, then run this again",
                    amendment_succeed);
}

bool amendment_find_node(const struct amendment *amendment, struct topology *topology,
                         struct topology_node **node_out, struct status *status)
{
    const struct topology_node *found = topology_find_node_by_name(topology, amendment->name);
    if (found == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "there is no node named \"%s\"",
                    bytes_quote(bytes_of_string(amendment->name)).text);
    }
    *node_out = &topology->nodes[found - topology->nodes];
    return true;
}

bool amendment_find_cluster(const struct amendment *amendment, struct topology *topology,
                            struct topology_cluster **cluster_out, struct status *status)
{
    struct bytes name = bytes_of_string(amendment->name);
    const struct topology_cluster *found = topology_find_cluster_by_name(topology, name);
    if (found == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "there is no cluster named \"%s\"",
                    bytes_quote(name).text);
    }
    *cluster_out = &topology->clusters[found - topology->clusters];
    return true;
}
