#include "node/reads.h"

#include "node/calls.h"
#include "node/presence.h"
#include "node/routing.h"

/* A node that lags this far behind its cluster sends readers elsewhere. */
#define CATCH_UP_PATIENCE (15 * SECOND)

struct catch_up {
    struct node *node;
    struct request *request;
    struct consensus_read read;
    struct route route;
    int64_t deadline;
    TAILQ_ENTRY(catch_up) link;
};

struct reads {
    TAILQ_HEAD(, catch_up) waiting; /* Oldest first. */
    struct {
        query_handler *handler;
        void *context;
    } queries[QUERY_KIND_COUNT];
};

struct reads *reads_create(void)
{
    struct reads *reads = NEW(struct reads);
    TAILQ_INIT(&reads->waiting);
    return reads;
}

void reads_destroy(struct reads *reads)
{
    free(reads);
}

bool node_reads_locally(const struct node *node, uint32_t cluster_id)
{
    return cluster_id == node->cluster_id &&
           (node_leads(node) || !presence_note(node, node->id)->disk_full);
}

bool node_is_current(const struct node *node)
{
    return consensus_is_current(node->consensus);
}

static void forget(struct reads *reads, struct catch_up *catch_up)
{
    TAILQ_UNLINK(&reads->waiting, catch_up, link);
    free(catch_up);
}

static void cancel(struct node *node, struct catch_up *catch_up)
{
    consensus_cancel_read(node->consensus, &catch_up->read);
    forget(node->reads, catch_up);
}

static void abandon(void *holder)
{
    struct catch_up *catch_up = holder;
    cancel(catch_up->node, catch_up);
}

static void confirmed(struct consensus_read *read)
{
    struct catch_up *catch_up = CONTAINER_OF(read, struct catch_up, read);
    struct request *request = catch_up->request;
    forget(catch_up->node->reads, catch_up);
    request_finish(request, NULL, BYTES_EMPTY);
}

void node_catch_up(struct node *node, const struct route *route, struct request *request)
{
    struct catch_up *catch_up = memory_allocate(sizeof *catch_up);
    *catch_up = (struct catch_up){
        .node = node,
        .request = request,
        .read.confirmed = confirmed,
        .route = route != NULL ? *route : route_to(node->cluster_id),
        .deadline = node_now(node) + CATCH_UP_PATIENCE,
    };
    TAILQ_INSERT_TAIL(&node->reads->waiting, catch_up, link);
    request_hold(request, abandon, catch_up);
    consensus_begin_read(node->consensus, &catch_up->read);
}

static struct catch_up *find_hopeless(struct node *node, struct status *failure)
{
    struct catch_up *catch_up = TAILQ_FIRST(&node->reads->waiting);
    if (catch_up == NULL) {
        return NULL;
    }
    if (node_now(node) >= catch_up->deadline) {
        status_set(failure, STATUS_UNAVAILABLE, "Node %s is still catching up with its cluster",
                   node->identity.name);
        return catch_up;
    }
    int64_t leaderless = presence_leaderless_for(node, node->cluster_id);
    for (; leaderless >= FAILOVER_PATIENCE && catch_up != NULL;
         catch_up = TAILQ_NEXT(catch_up, link)) {
        if (leaderless >= LEADERLESS_PATIENCE ||
            node_choose_cluster(node, &catch_up->route) != node->cluster_id) {
            routing_explain_leaderless(node, node->cluster_id, failure);
            return catch_up;
        }
    }
    return NULL;
}

void reads_review(struct node *node)
{
    /* An owner may begin its read again at once. That one is left for the next review. */
    int64_t newest_deadline = node_now(node) + CATCH_UP_PATIENCE;
    struct status failure;
    for (struct catch_up *catch_up; (catch_up = find_hopeless(node, &failure)) != NULL &&
                                    catch_up->deadline < newest_deadline;) {
        struct request *request = catch_up->request;
        cancel(node, catch_up);
        request_finish(request, &failure, BYTES_EMPTY);
    }
}

void node_serve_queries(struct node *node, enum query_kind kind, query_handler *handler,
                        void *context)
{
    node->reads->queries[kind].handler = handler;
    node->reads->queries[kind].context = context;
}

void node_query(struct node *node, uint32_t cluster_id, enum query_kind kind, struct bytes question,
                struct request *request)
{
    struct buffer query = {0};
    buffer_put_varint(&query, kind);
    buffer_append(&query, question);
    struct call_options options = {
        .kind = CALL_QUERY,
        .question = buffer_bytes(&query),
        .cluster_id = cluster_id,
        .patience = LEADER_PATIENCE,
    };
    calls_ask(node, &options, request);
    buffer_free(&query);
}

bool reads_answer_query(struct node *node, struct bytes question, struct buffer *answer,
                        struct status *status)
{
    struct reader reader = reader_of(question);
    size_t kind = reader_bounded(&reader, QUERY_KIND_COUNT - 1);
    query_handler *handler = node->reads->queries[kind].handler;
    if (reader.failed || handler == NULL) {
        return FAIL(status, STATUS_UNAVAILABLE, "Node %s does not serve this kind of read",
                    node->identity.name);
    }
    return handler(node->reads->queries[kind].context, reader.rest, answer, status);
}
