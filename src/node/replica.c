#include "node/replica.h"

#include "node/export.h"
#include "node/mail.h"
#include "node/proposer.h"
#include "node/sequencer.h"
#include "storage/copier.h"

/* A large batch is applied in one step. This allows for a slow machine. */
#define PAUSE_PER_MIB (10 * MILLISECOND)

static void save_machine(void *context)
{
    struct node *node = context;
    machine_save(&node->machine);
}

static void flushed(void *context, uint64_t index)
{
    struct node *node = context;
    consensus_release(node->consensus, index);
    consensus_resume(node->consensus);
}

static void send_raft(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count)
{
    mail_send(context, node_id, MESSAGE_RAFT, parts, part_count);
}

static bool apply(void *context, uint64_t index, struct bytes payload)
{
    struct node *node = context;
    if (!store_has_room(node->store)) {
        return false;
    }
    struct applied_batch batch;
    struct status failure;
    if (!machine_apply(&node->machine, payload, &batch, &failure)) {
        runtime_halt(node->runtime, &failure);
    }
    store_end_entry(node->store, index, payload.size);
    if (batch.staged_size > 0) {
        consensus_expect_pause(node->consensus, (int64_t)(batch.staged_size / MIB) * PAUSE_PER_MIB);
    }
    if (batch.id.node_id != 0) {
        sequencer_applied(node, &batch);
    }
    if (batch.answered) {
        proposer_applied(node, &batch.id, batch.outcome);
    }
    node_review_soon(node);
    return true;
}

static void leadership_changed(void *context)
{
    node_review_soon(context);
}

static void fetch_copy(void *context, uint32_t leader_id, uint64_t index)
{
    struct node *node = context;
    copier_fetch(node->copier, leader_id, index);
}

static void send_copy(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count)
{
    if (!export_take_reply(context, node_id, parts, part_count)) {
        mail_send(context, node_id, MESSAGE_COPY, parts, part_count);
    }
}

static void hold_log(void *context, bool sending)
{
    struct node *node = context;
    consensus_hold_log(node->consensus, sending);
}

static bool open_machine(struct node *node, struct status *status)
{
    return machine_open(&node->machine, node->store, node->topology, node->cluster_id, status);
}

static void copy_installed(void *context)
{
    struct node *node = context;
    machine_close(&node->machine);
    struct status failure;
    if (!open_machine(node, &failure)) {
        runtime_halt(node->runtime, &failure);
    }
    consensus_skip_to(node->consensus, store_flushed_index(node->store));
    node_review_soon(node);
}

static bool open_store(struct node *node, const struct node_options *options, struct status *status)
{
    static const struct store_handlers store_handlers = {save_machine, flushed};
    static const struct copier_handlers copier_handlers = {send_copy, hold_log, copy_installed};

    struct store_options store_options = {
        .runtime = node->runtime,
        .disk = node->disk,
        .handlers = &store_handlers,
        .context = node,
        .write_buffer_size = options->write_buffer_size,
    };
    if (!store_open(&store_options, &node->store, status)) {
        return false;
    }
    node->copier = copier_create(node->store, &copier_handlers, node);
    return true;
}

static size_t list_founders(const struct node *node, uint32_t founders[MAX_CLUSTER_NODES])
{
    enum beginning beginning = node->identity.beginning;
    bool together = beginning == BEGINNING_FOUNDER || beginning == BEGINNING_FROM_COPY;
    size_t count = 0;
    for (size_t index = 0; index < node->topology->node_count; index++) {
        const struct topology_node *member = &node->topology->nodes[index];
        if (together ? member->cluster_id == node->cluster_id
                     : beginning == BEGINNING_ALONE && member->id == node->id) {
            founders[count++] = member->id;
        }
    }
    return count;
}

static bool open_consensus(struct node *node, const struct node_options *options,
                           struct status *status)
{
    static const struct consensus_handlers handlers = {send_raft, apply, leadership_changed,
                                                       fetch_copy};
    static const enum consensus_start starts[] = {
        [BEGINNING_FOUNDER] = CONSENSUS_START_NEW,
        [BEGINNING_EMPTY] = CONSENSUS_START_NEW,
        [BEGINNING_FROM_COPY] = CONSENSUS_START_FROM_DATABASE,
        [BEGINNING_ALONE] = CONSENSUS_START_ALONE,
        [BEGINNING_PAST] = CONSENSUS_START_AGAIN,
    };
    uint32_t founders[MAX_CLUSTER_NODES];
    struct consensus_options consensus_options = {
        .runtime = node->runtime,
        .disk = node->disk,
        .handlers = &handlers,
        .context = node,
        .node_id = node->id,
        .start = starts[node->identity.beginning],
        .founders = founders,
        .founder_count = list_founders(node, founders),
        .applied_index = store_flushed_index(node->store),
        .kept_log_size = options->kept_log_size,
    };
    return consensus_open(&consensus_options, &node->consensus, status);
}

bool replica_open(struct node *node, const struct node_options *options, struct status *status)
{
    return open_store(node, options, status) && open_machine(node, status) &&
           open_consensus(node, options, status);
}

void replica_close(struct node *node)
{
    if (node->store == NULL) {
        return;
    }
    copier_destroy(node->copier);
    if (node->consensus != NULL) {
        consensus_close(node->consensus);
    }
    machine_close(&node->machine);
    store_close(node->store);
}

void replica_receive_raft(struct node *node, const struct topology_node *sender,
                          struct bytes message)
{
    if (sender->cluster_id == node->cluster_id) {
        consensus_receive(node->consensus, sender->id, message);
    }
}

void replica_receive_copy(struct node *node, const struct topology_node *sender,
                          struct bytes message)
{
    copier_receive(node->copier, sender->id, message);
}
