#include "node/drops.h"

#include "node/proposer.h"
#include "node/routing.h"
#include "node/stability.h"

#define GATHERING_PATIENCE (20 * SECOND)

struct drop {
    struct node *node;
    struct request *request;
    uint32_t table_id;
    struct buffer prefix;
    struct request step;
    struct timer refusal;
    LIST_ENTRY(drop) link;
};

struct drops {
    LIST_HEAD(, drop) under_way;
};

struct drops *drops_create(void)
{
    return NEW(struct drops);
}

void drops_destroy(struct drops *drops)
{
    free(drops);
}

static struct drop *drop_of(struct request *step)
{
    return CONTAINER_OF(step, struct drop, step);
}

static void destroy(void *holder)
{
    struct drop *drop = holder;
    request_cancel(&drop->step);
    timer_stop(&drop->refusal);
    LIST_REMOVE(drop, link);
    buffer_free(&drop->prefix);
    free(drop);
}

static void finish(struct drop *drop, const struct status *failure)
{
    struct request *request = drop->request;
    destroy(drop);
    request_finish(request, failure, BYTES_EMPTY);
}

static void fail(struct drop *drop, enum status_code code, const char *message)
{
    struct status failure;
    status_set(&failure, code, "%s", message);
    finish(drop, &failure);
}

static bool is_yes(const struct status *failure, struct bytes result)
{
    return failure == NULL && result.data[0] == 1;
}

static void await_record(struct drop *drop, struct bytes place, int64_t patience)
{
    struct reader reader = reader_of(place);
    stability_await(drop->node, log_place_decode(&reader), patience, &drop->step);
}

static void erased_everywhere(struct request *step, const struct status *failure,
                              struct bytes result)
{
    if (is_yes(failure, result)) {
        finish(drop_of(step), NULL);
    } else {
        fail(drop_of(step), STATUS_UNKNOWN,
             "The rows are dropped, but a cluster has yet to confirm it. It will once it is back");
    }
}

static void erased(struct request *step, const struct status *failure, struct bytes result)
{
    if (failure != NULL) {
        finish(drop_of(step), failure);
        return;
    }
    step->done = erased_everywhere;
    await_record(drop_of(step), result, LEADER_PATIENCE);
}

static void gathered(struct request *step, const struct status *failure, struct bytes result)
{
    struct drop *drop = drop_of(step);
    if (!is_yes(failure, result)) {
        fail(drop, STATUS_UNAVAILABLE,
             "Dropping rows needs every cluster, and one is down or behind. Nothing was dropped");
        return;
    }
    struct operation operation = {.kind = OPERATION_ERASE};
    buffer_put_varint(&operation.argument, drop->table_id);
    buffer_append(&operation.argument, buffer_bytes(&drop->prefix));
    struct route route = route_to_any(drop->node);
    step->done = erased;
    proposer_propose(drop->node, &route, operation, step);
}

static void marked(struct request *step, const struct status *failure, struct bytes result)
{
    if (failure != NULL) {
        gathered(step, failure, result);
        return;
    }
    step->done = gathered;
    await_record(drop_of(step), result, GATHERING_PATIENCE);
}

static void refuse(void *context)
{
    fail(context, STATUS_UNAVAILABLE, "Rows of this table are already being dropped");
}

static bool is_being_dropped(const struct drops *drops, uint32_t table_id)
{
    const struct drop *drop;
    LIST_FOREACH(drop, &drops->under_way, link)
    {
        if (drop->table_id == table_id) {
            return true;
        }
    }
    return false;
}

void node_drop_rows(struct node *node, const struct table *table, struct bytes prefix,
                    struct request *request)
{
    struct drop *drop = NEW(struct drop);
    drop->node = node;
    drop->request = request;
    drop->table_id = table->id;
    buffer_assign(&drop->prefix, prefix);
    timer_init(&drop->refusal, node->runtime, refuse, drop);
    request_hold(request, destroy, drop);

    if (is_being_dropped(node->drops, table->id)) {
        timer_start_this_turn(&drop->refusal);
    } else {
        drop->step.done = marked;
        stability_mark(node, route_to_any(node), &drop->step);
    }
    LIST_INSERT_HEAD(&node->drops->under_way, drop, link);
}
