#include "node/catalog_refresh.h"

#include "node/calls.h"
#include "node/presence.h"
#include "node/routing.h"
#include "node/waits.h"

struct refresh {
    struct node *node;
    struct request *request;
    bool needs_home;
    uint64_t version; /* The home's. */
    struct request step;
    struct wait wait;
};

static struct refresh *refresh_of(struct request *step)
{
    return CONTAINER_OF(step, struct refresh, step);
}

static void destroy(void *holder)
{
    struct refresh *refresh = holder;
    request_cancel(&refresh->step);
    wait_cancel(&refresh->wait);
    free(refresh);
}

static void finish(struct request *step, const struct status *failure, struct bytes result)
{
    struct request *request = refresh_of(step)->request;
    destroy(refresh_of(step));
    request_finish(request, failure, result);
}

static void catch_up_with_own_cluster(struct refresh *refresh)
{
    refresh->step.done = finish;
    node_catch_up(refresh->node, NULL, &refresh->step);
}

static void do_without_home(struct refresh *refresh, const struct status *failure)
{
    if (refresh->needs_home) {
        finish(&refresh->step, failure, BYTES_EMPTY);
    } else {
        catch_up_with_own_cluster(refresh);
    }
}

static bool has_version(struct wait *wait)
{
    const struct refresh *refresh = CONTAINER_OF(wait, struct refresh, wait);
    return catalog_version(refresh->node->machine.catalog) >= refresh->version;
}

/* A catalog that is known to be behind is not reported. */
static void waited(struct wait *wait, bool met)
{
    struct refresh *refresh = CONTAINER_OF(wait, struct refresh, wait);
    struct status failure;
    status_set(&failure, STATUS_UNAVAILABLE, "Node %s has yet to receive a change of schema",
               refresh->node->identity.name);
    finish(&refresh->step, met ? NULL : &failure, BYTES_EMPTY);
}

static void home_answered(struct request *step, const struct status *failure, struct bytes answer)
{
    struct refresh *refresh = refresh_of(step);
    if (failure != NULL) {
        do_without_home(refresh, failure);
        return;
    }
    struct reader reader = reader_of(answer);
    refresh->version = reader_varint(&reader);
    refresh->wait = (struct wait){.is_met = has_version, .finish = waited};
    wait_begin(refresh->node, &refresh->wait, LEADERLESS_PATIENCE);
}

static void begin(struct node *node, bool needs_home, struct request *request)
{
    struct refresh *refresh = NEW(struct refresh);
    *refresh = (struct refresh){.node = node, .request = request, .needs_home = needs_home};
    request_hold(request, destroy, refresh);

    uint32_t home_id = node->machine.home_id;
    int64_t patience = needs_home ? LEADERLESS_PATIENCE : FAILOVER_PATIENCE;
    bool home_is_away = presence_leaderless_for(node, home_id) >= patience;
    if (home_id == node->cluster_id || (home_is_away && !needs_home)) {
        catch_up_with_own_cluster(refresh);
        return;
    }
    struct call_options options = {
        .kind = CALL_CATALOG_VERSION,
        .cluster_id = home_id,
        .patience = patience,
    };
    refresh->step.done = home_answered;
    calls_ask(node, &options, &refresh->step);
}

void node_refresh_catalog(struct node *node, struct request *request)
{
    begin(node, false, request);
}

void catalog_refresh_from_home(struct node *node, struct request *request)
{
    begin(node, true, request);
}

bool catalog_refresh_answer(struct node *node, struct bytes question, struct buffer *answer,
                            struct status *status)
{
    (void)question;
    (void)status;
    buffer_put_varint(answer, catalog_version(node->machine.catalog));
    return true;
}
