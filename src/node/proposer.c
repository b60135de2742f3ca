#include "node/proposer.h"

#include "node/presence.h"
#include "node/routing.h"
#include "node/sequencer.h"

#define FULL_BATCH_SIZE (768 * KIB)
#define WINDOW_SIZE (4 * MIB) /* Of the batches that await outcomes from one cluster. */
#define MAX_QUEUED_SIZE (640 * MIB)

#define FIRST_RESEND_DELAY (400 * MILLISECOND)
#define RESEND_DELAY_STEP (500 * MILLISECOND)

/* Twice the usual patience, because giving up leaves the client unsure. */
#define SENT_PATIENCE (2 * LEADERLESS_PATIENCE)

enum {
    WINDOW_BATCHES = 32
};

struct proposal {
    struct request *request; /* NULL once it is abandoned. */
    struct operation operation;
    struct route route;
    TAILQ_ENTRY(proposal) link;
};

TAILQ_HEAD(proposal_list, proposal);

struct batch {
    uint64_t sequence;
    struct proposal_list proposals;
    struct buffer operations;
    uint32_t leader_id; /* The last that it was sent to. */
    uint64_t leader_term;
    int64_t first_sent_at;
    int64_t resend_at;
    int64_t resend_delay;
    TAILQ_ENTRY(batch) link;
};

/* The work for one cluster. */
struct pipeline {
    uint32_t cluster_id;
    struct proposal_list queue; /* Certainly not applied, and so free to fail over. */
    TAILQ_HEAD(, batch) sent;   /* By rising sequence. */
    size_t sent_count;
    size_t sent_size;
    LIST_ENTRY(pipeline) link;
};

struct proposer {
    struct node *node;
    LIST_HEAD(, pipeline) pipelines;
    uint64_t last_sequence;
    size_t queued_size;
    struct proposal_list refused; /* For want of memory; they fail at the end of the turn. */
};

struct proposer *proposer_create(struct node *node)
{
    struct proposer *proposer = NEW(struct proposer);
    proposer->node = node;
    TAILQ_INIT(&proposer->refused);
    return proposer;
}

/* Takes the proposal off its list first, because its request's owner may propose again. */
static void finish(struct proposer *proposer, struct proposal_list *list, struct proposal *proposal,
                   const struct status *failure, struct bytes result)
{
    struct request *request = proposal->request;
    TAILQ_UNLINK(list, proposal, link);
    proposer->queued_size -= proposal->operation.argument.size;
    buffer_free(&proposal->operation.argument);
    free(proposal);
    if (request != NULL) {
        request_finish(request, failure, result);
    }
}

static void fail_all(struct proposer *proposer, struct proposal_list *list,
                     const struct status *failure)
{
    struct proposal_list failing = TAILQ_HEAD_INITIALIZER(failing);
    TAILQ_CONCAT(&failing, list, link);
    struct proposal *proposal;
    struct proposal *next;
    TAILQ_FOREACH_SAFE (proposal, &failing, link, next) {
        finish(proposer, &failing, proposal, failure, BYTES_EMPTY);
    }
}

static void end_batch(struct pipeline *pipeline, struct batch *batch)
{
    TAILQ_REMOVE(&pipeline->sent, batch, link);
    pipeline->sent_count--;
    pipeline->sent_size -= batch->operations.size;
    buffer_free(&batch->operations);
    free(batch);
}

void proposer_destroy(struct proposer *proposer)
{
    struct pipeline *pipeline;
    struct pipeline *next_pipeline;
    LIST_FOREACH_SAFE(pipeline, &proposer->pipelines, link, next_pipeline)
    {
        struct batch *batch;
        struct batch *next;
        TAILQ_FOREACH_SAFE (batch, &pipeline->sent, link, next) {
            fail_all(proposer, &batch->proposals, NULL);
            end_batch(pipeline, batch);
        }
        fail_all(proposer, &pipeline->queue, NULL);
        free(pipeline);
    }
    fail_all(proposer, &proposer->refused, NULL);
    free(proposer);
}

static struct pipeline *pipeline_for(struct proposer *proposer, uint32_t cluster_id)
{
    struct pipeline *pipeline;
    LIST_FOREACH(pipeline, &proposer->pipelines, link)
    {
        if (pipeline->cluster_id == cluster_id) {
            return pipeline;
        }
    }
    pipeline = NEW(struct pipeline);
    pipeline->cluster_id = cluster_id;
    TAILQ_INIT(&pipeline->queue);
    TAILQ_INIT(&pipeline->sent);
    LIST_INSERT_HEAD(&proposer->pipelines, pipeline, link);
    return pipeline;
}

static void abandon(void *holder)
{
    struct proposal *proposal = holder;
    proposal->request = NULL;
}

void proposer_propose(struct node *node, const struct route *route, struct operation operation,
                      struct request *request)
{
    struct proposer *proposer = node->proposer;
    struct proposal *proposal = memory_allocate(sizeof *proposal);
    *proposal = (struct proposal){.request = request, .operation = operation, .route = *route};
    request_hold(request, abandon, proposal);

    struct proposal_list *list = &proposer->refused;
    if (proposer->queued_size < MAX_QUEUED_SIZE) {
        list = &pipeline_for(proposer, node_choose_cluster(node, route))->queue;
    }
    TAILQ_INSERT_TAIL(list, proposal, link);
    proposer->queued_size += operation.argument.size;
    node_review_soon(node);
}

void node_write(struct node *node, const struct route *route, const struct command *command,
                struct request *request)
{
    struct operation operation = {.kind = OPERATION_COMMAND, .adds_data = true};
    command_encode(command, &operation.argument);
    proposer_propose(node, route, operation, request);
}

static bool send_batch(struct node *node, const struct pipeline *pipeline, struct batch *batch,
                       uint32_t leader_id)
{
    struct offer offer = {
        .label = {{node->id, node->identity.boot, batch->sequence},
                  TAILQ_FIRST(&pipeline->sent)->sequence},
        .catalog_version = catalog_version(node->machine.catalog),
        .operations = buffer_bytes(&batch->operations),
    };
    batch->leader_id = leader_id;
    batch->leader_term = presence_note(node, leader_id)->term;
    batch->resend_at = node_now(node) + batch->resend_delay;
    return sequencer_send(node, leader_id, &offer);
}

static void fill_batch(struct proposer *proposer, struct pipeline *pipeline, struct batch *batch)
{
    struct proposal *proposal;
    struct proposal *next;
    TAILQ_FOREACH_SAFE (proposal, &pipeline->queue, link, next) {
        const struct operation *operation = &proposal->operation;
        if (proposal->request == NULL) {
            finish(proposer, &pipeline->queue, proposal, NULL, BYTES_EMPTY);
            continue;
        }
        size_t size = batch->operations.size;
        if (size > 0 && size + operation->argument.size > FULL_BATCH_SIZE) {
            return;
        }
        operation_put(&batch->operations, operation->kind, buffer_bytes(&operation->argument));
        TAILQ_REMOVE(&pipeline->queue, proposal, link);
        TAILQ_INSERT_TAIL(&batch->proposals, proposal, link);
    }
}

static void release_arguments(struct proposer *proposer, struct batch *batch)
{
    struct proposal *proposal;
    TAILQ_FOREACH (proposal, &batch->proposals, link) {
        proposer->queued_size -= proposal->operation.argument.size;
        buffer_free(&proposal->operation.argument);
    }
}

/* Ends the batch, and puts the proposals that are left in it at the head of the queue. */
static void return_to_queue(struct pipeline *pipeline, struct batch *batch)
{
    TAILQ_CONCAT(&batch->proposals, &pipeline->queue, link);
    TAILQ_CONCAT(&pipeline->queue, &batch->proposals, link);
    end_batch(pipeline, batch);
}

/* Returns whether it sent one. If it certainly did not, the proposals are queued as before. */
static bool send_new_batch(struct proposer *proposer, struct pipeline *pipeline, uint32_t leader_id)
{
    struct batch *batch = NEW(struct batch);
    batch->sequence = ++proposer->last_sequence;
    batch->first_sent_at = node_now(proposer->node);
    TAILQ_INIT(&batch->proposals);
    fill_batch(proposer, pipeline, batch);
    /* A large batch takes a while to arrive: allow for 50 MB a second. */
    batch->resend_delay = FIRST_RESEND_DELAY + (int64_t)batch->operations.size / 50;
    TAILQ_INSERT_TAIL(&pipeline->sent, batch, link);
    pipeline->sent_count++;
    pipeline->sent_size += batch->operations.size;

    if (batch->operations.size > 0 && send_batch(proposer->node, pipeline, batch, leader_id)) {
        release_arguments(proposer, batch);
        return true;
    }
    return_to_queue(pipeline, batch);
    return false;
}

static void refuse_data(struct proposer *proposer, struct pipeline *pipeline)
{
    struct proposal_list refused = TAILQ_HEAD_INITIALIZER(refused);
    struct proposal *proposal;
    struct proposal *next;
    TAILQ_FOREACH_SAFE (proposal, &pipeline->queue, link, next) {
        if (proposal->operation.adds_data) {
            TAILQ_REMOVE(&pipeline->queue, proposal, link);
            TAILQ_INSERT_TAIL(&refused, proposal, link);
        }
    }
    struct status failure;
    status_set(&failure, STATUS_RESOURCE_EXHAUSTED,
               "The disk of the leader of cluster %s is full. Nothing was written",
               routing_cluster_name(proposer->node, pipeline->cluster_id));
    fail_all(proposer, &refused, &failure);
}

static void send_queue(struct proposer *proposer, struct pipeline *pipeline, uint32_t leader_id)
{
    if (presence_note(proposer->node, leader_id)->disk_full) {
        refuse_data(proposer, pipeline);
    }
    while (!TAILQ_EMPTY(&pipeline->queue) && pipeline->sent_count < WINDOW_BATCHES &&
           pipeline->sent_size < WINDOW_SIZE && send_new_batch(proposer, pipeline, leader_id)) {
    }
}

static void fail_over(struct proposer *proposer, struct pipeline *pipeline)
{
    struct node *node = proposer->node;
    struct proposal *proposal;
    struct proposal *next;
    TAILQ_FOREACH_SAFE (proposal, &pipeline->queue, link, next) {
        uint32_t cluster_id = node_choose_cluster(node, &proposal->route);
        if (cluster_id != pipeline->cluster_id) {
            TAILQ_REMOVE(&pipeline->queue, proposal, link);
            TAILQ_INSERT_TAIL(&pipeline_for(proposer, cluster_id)->queue, proposal, link);
            node_review_soon(node);
        }
    }
    if (presence_leaderless_for(node, pipeline->cluster_id) >= LEADERLESS_PATIENCE) {
        struct status failure;
        routing_explain_leaderless(node, pipeline->cluster_id, &failure);
        fail_all(proposer, &pipeline->queue, &failure);
    }
}

static void give_up(struct proposer *proposer, struct pipeline *pipeline, struct batch *batch)
{
    struct status failure;
    status_set(&failure, STATUS_UNKNOWN,
               "Cluster %s did not answer, so the change may or may not have been applied",
               routing_cluster_name(proposer->node, pipeline->cluster_id));
    fail_all(proposer, &batch->proposals, &failure);
    end_batch(pipeline, batch);
}

static void review_sent(struct proposer *proposer, struct pipeline *pipeline, uint32_t leader_id)
{
    struct node *node = proposer->node;
    int64_t now = node_now(node);
    bool hopeless = presence_leaderless_for(node, pipeline->cluster_id) >= SENT_PATIENCE;
    uint64_t term = leader_id == 0 ? 0 : presence_note(node, leader_id)->term;
    struct batch *batch;
    struct batch *next;
    TAILQ_FOREACH_SAFE (batch, &pipeline->sent, link, next) {
        if (hopeless || now - batch->first_sent_at >= LEADER_PATIENCE) {
            give_up(proposer, pipeline, batch);
        } else if (leader_id == 0) {
            batch->leader_id = 0;
        } else if (batch->leader_id != leader_id || batch->leader_term != term) {
            send_batch(node, pipeline, batch, leader_id);
        } else if (now >= batch->resend_at) {
            batch->resend_delay += RESEND_DELAY_STEP;
            send_batch(node, pipeline, batch, leader_id);
        }
    }
}

void proposer_review(struct node *node)
{
    struct proposer *proposer = node->proposer;
    if (!TAILQ_EMPTY(&proposer->refused)) {
        struct status failure;
        status_set(&failure, STATUS_RESOURCE_EXHAUSTED,
                   "Too many writes are waiting on this node. Nothing was written");
        fail_all(proposer, &proposer->refused, &failure);
    }
    struct pipeline *pipeline;
    LIST_FOREACH(pipeline, &proposer->pipelines, link)
    {
        uint32_t leader_id = presence_leader(node, pipeline->cluster_id);
        if (!TAILQ_EMPTY(&pipeline->sent)) {
            review_sent(proposer, pipeline, leader_id);
        }
        if (TAILQ_EMPTY(&pipeline->queue)) {
            continue;
        }
        if (leader_id != 0) {
            send_queue(proposer, pipeline, leader_id);
        } else {
            fail_over(proposer, pipeline);
        }
    }
}

/* For a batch that stopped early. `operations` are those of the proposals that are left in it. */
static void requeue(struct proposer *proposer, struct pipeline *pipeline, struct batch *batch,
                    struct reader operations)
{
    struct proposal *proposal;
    TAILQ_FOREACH (proposal, &batch->proposals, link) {
        struct bytes argument = BYTES_EMPTY;
        operation_next(&operations, &proposal->operation.kind, &argument);
        buffer_assign(&proposal->operation.argument, argument);
        proposer->queued_size += argument.size;
    }
    return_to_queue(pipeline, batch);
}

static void answer(struct proposer *proposer, struct pipeline *pipeline, struct batch *batch,
                   struct bytes outcome)
{
    struct reader outcomes = reader_of(outcome);
    struct reader operations = reader_of(buffer_bytes(&batch->operations));
    struct proposal *proposal;
    struct proposal *next;
    TAILQ_FOREACH_SAFE (proposal, &batch->proposals, link, next) {
        if (reader_finished(&outcomes)) {
            break;
        }
        struct bytes argument;
        operation_next(&operations, &proposal->operation.kind, &argument);
        struct bytes result;
        struct status failure;
        bool succeeded = outcome_next(&outcomes, &result, &failure);
        finish(proposer, &batch->proposals, proposal, succeeded ? NULL : &failure, result);
    }
    requeue(proposer, pipeline, batch, operations);
}

void proposer_applied(struct node *node, const struct batch_id *id, struct bytes outcome)
{
    if (id->node_id != node->id || id->boot != node->identity.boot) {
        return;
    }
    struct pipeline *pipeline;
    LIST_FOREACH(pipeline, &node->proposer->pipelines, link)
    {
        struct batch *batch;
        TAILQ_FOREACH (batch, &pipeline->sent, link) {
            if (batch->sequence == id->sequence) {
                answer(node->proposer, pipeline, batch, outcome);
                node_review_soon(node);
                return;
            }
        }
    }
}

void proposer_receive(struct node *node, const struct topology_node *sender, struct bytes message)
{
    (void)sender;
    struct reader reader = reader_of(message);
    struct batch_id id = batch_id_decode(&reader);
    if (!reader.failed) {
        proposer_applied(node, &id, reader.rest);
    }
}

double proposer_pressure(const struct node *node)
{
    size_t size = 0;
    const struct pipeline *pipeline;
    LIST_FOREACH(pipeline, &node->proposer->pipelines, link)
    {
        size = MAX(size, pipeline->sent_size);
    }
    return MIN((double)size / (double)WINDOW_SIZE, 1.0);
}
