#include "node/catalog_editor.h"

#include "node/catalog_refresh.h"
#include "node/presence.h"
#include "node/proposer.h"
#include "node/routing.h"
#include "node/waits.h"

/* A node that is slower than this still catches up before it answers NOT_FOUND. */
#define SPREAD_PATIENCE (3 * SECOND)

struct edit {
    struct node *node;
    struct request *request;
    catalog_planner *planner;
    void *context;
    int64_t deadline;
    uint64_t version; /* That the change makes. */
    bool queued;
    struct request step;
    struct wait spread;
    TAILQ_ENTRY(edit) link;
};

struct catalog_editor {
    TAILQ_HEAD(, edit) queue; /* The first one is under way. */
};

static void attempt(struct edit *edit);

struct catalog_editor *catalog_editor_create(void)
{
    struct catalog_editor *editor = NEW(struct catalog_editor);
    TAILQ_INIT(&editor->queue);
    return editor;
}

void catalog_editor_destroy(struct catalog_editor *editor)
{
    free(editor);
}

static void end_turn(struct edit *edit)
{
    struct catalog_editor *editor = edit->node->editor;
    if (!edit->queued) {
        return;
    }
    bool was_under_way = TAILQ_FIRST(&editor->queue) == edit;
    TAILQ_REMOVE(&editor->queue, edit, link);
    edit->queued = false;
    if (was_under_way && !TAILQ_EMPTY(&editor->queue)) {
        attempt(TAILQ_FIRST(&editor->queue));
    }
}

static void destroy(void *holder)
{
    struct edit *edit = holder;
    request_cancel(&edit->step);
    wait_cancel(&edit->spread);
    end_turn(edit);
    free(edit);
}

static void finish(struct edit *edit, const struct status *failure)
{
    struct request *request = edit->request;
    destroy(edit);
    request_finish(request, failure, BYTES_EMPTY);
}

/* Nodes of a cluster without a leader cannot apply anything, and are not waited for. */
static bool has_spread(struct wait *wait)
{
    const struct edit *edit = CONTAINER_OF(wait, struct edit, spread);
    const struct node *node = edit->node;
    for (size_t index = 0; index < node->topology->node_count; index++) {
        const struct topology_node *member = &node->topology->nodes[index];
        const struct note *note = presence_note(node, member->id);
        if (note != NULL && note->catalog_version < edit->version &&
            presence_leaderless_for(node, member->cluster_id) < FAILOVER_PATIENCE) {
            return false;
        }
    }
    return true;
}

static void spread(struct wait *wait, bool met)
{
    (void)met;
    finish(CONTAINER_OF(wait, struct edit, spread), NULL);
}

static void committed(struct request *step, const struct status *failure, struct bytes result)
{
    (void)result;
    struct edit *edit = CONTAINER_OF(step, struct edit, step);
    if (failure == NULL) {
        end_turn(edit);
        edit->spread = (struct wait){.is_met = has_spread, .finish = spread};
        wait_begin(edit->node, &edit->spread, SPREAD_PATIENCE);
    } else if (failure->code == STATUS_ABORTED && node_now(edit->node) < edit->deadline) {
        attempt(edit);
    } else {
        finish(edit, failure);
    }
}

static void propose(struct edit *edit, const struct catalog_change *change)
{
    struct operation operation = {.kind = OPERATION_CATALOG};
    catalog_change_encode(change, &operation.argument);
    struct route route = route_to(edit->node->machine.home_id);
    edit->version = change->base_version + 1;
    edit->step.done = committed;
    proposer_propose(edit->node, &route, operation, &edit->step);
}

static void refreshed(struct request *step, const struct status *failure, struct bytes result)
{
    (void)result;
    struct edit *edit = CONTAINER_OF(step, struct edit, step);
    if (failure != NULL) {
        finish(edit, failure);
        return;
    }
    const struct catalog *catalog = edit->node->machine.catalog;
    struct catalog_change change;
    catalog_change_begin(&change, catalog);
    struct status refusal;
    if (!edit->planner(edit->context, catalog, &change, &refusal)) {
        finish(edit, &refusal);
    } else if (change.edits.size == 0) {
        finish(edit, NULL);
    } else {
        propose(edit, &change);
    }
    catalog_change_free(&change);
}

static void attempt(struct edit *edit)
{
    edit->step.done = refreshed;
    catalog_refresh_from_home(edit->node, &edit->step);
}

void node_edit_catalog(struct node *node, catalog_planner *planner, void *context,
                       struct request *request)
{
    struct edit *edit = NEW(struct edit);
    edit->node = node;
    edit->request = request;
    edit->planner = planner;
    edit->context = context;
    edit->deadline = node_now(node) + LEADER_PATIENCE;
    edit->queued = true;
    request_hold(request, destroy, edit);
    TAILQ_INSERT_TAIL(&node->editor->queue, edit, link);
    if (TAILQ_FIRST(&node->editor->queue) == edit) {
        attempt(edit);
    }
}
