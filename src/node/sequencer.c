#include "node/sequencer.h"

#include "node/mail.h"
#include "node/presence.h"
#include "node/routing.h"
#include "replication/exchange.h"
#include "replication/record.h"

#define PART_SIZE (1 * MIB)
/* Replicas stage every part but the last in their stores. A value of 1 MiB is spared that. */
#define MAX_LAST_PART_SIZE (PART_SIZE + 64 * KIB)
#define MAX_WAITING_SIZE (512 * MIB)

/* A batch that this leader has taken in this term, and not yet applied. */
struct taken {
    struct offer offer;
    struct buffer copy; /* Of the operations, while they wait. */
    uint32_t next_part;
    int64_t taken_at;
    TAILQ_ENTRY(taken) link;
};

TAILQ_HEAD(taken_list, taken);

struct sequencer {
    uint64_t term;
    struct taken_list waiting;
    struct taken_list submitted;
    size_t waiting_size;
    const struct taken *in_parts; /* The one large batch that is partly submitted. */
    struct buffer head;
};

struct sequencer *sequencer_create(void)
{
    struct sequencer *sequencer = NEW(struct sequencer);
    TAILQ_INIT(&sequencer->waiting);
    TAILQ_INIT(&sequencer->submitted);
    return sequencer;
}

static void release_copy(struct sequencer *sequencer, struct taken *taken)
{
    sequencer->waiting_size -= taken->copy.size;
    buffer_free(&taken->copy);
}

static void drop(struct sequencer *sequencer, struct taken_list *list, struct taken *taken)
{
    TAILQ_REMOVE(list, taken, link);
    release_copy(sequencer, taken);
    free(taken);
}

static void drop_all(struct sequencer *sequencer)
{
    TAILQ_CONCAT(&sequencer->waiting, &sequencer->submitted, link);
    struct taken *taken;
    struct taken *next;
    TAILQ_FOREACH_SAFE (taken, &sequencer->waiting, link, next) {
        drop(sequencer, &sequencer->waiting, taken);
    }
    sequencer->in_parts = NULL;
}

void sequencer_destroy(struct sequencer *sequencer)
{
    drop_all(sequencer);
    buffer_free(&sequencer->head);
    free(sequencer);
}

/* Returns whether this node leads. What it took in an earlier term may never reach the log. */
static bool follow_leadership(struct node *node)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    if (state->role != CONSENSUS_LEADER || state->term != node->sequencer->term) {
        drop_all(node->sequencer);
        node->sequencer->term = state->term;
    }
    return state->role == CONSENSUS_LEADER;
}

static struct taken *find(const struct taken_list *list, const struct batch_id *id)
{
    struct taken *taken;
    TAILQ_FOREACH (taken, list, link) {
        if (batch_id_equal(&taken->offer.label.id, id)) {
            return taken;
        }
    }
    return NULL;
}

static bool submit_part(struct node *node, struct taken *taken, bool *last_part)
{
    struct bytes rest = bytes_skip(taken->offer.operations, taken->next_part * PART_SIZE);
    struct payload payload = {
        .time = presence_time(node),
        .part_number = taken->next_part,
        .last_part = rest.size <= MAX_LAST_PART_SIZE,
        .label = taken->offer.label,
    };
    struct buffer *head = &node->sequencer->head;
    head->size = 0;
    payload_encode_head(&payload, head);
    struct bytes parts[] = {buffer_bytes(head),
                            payload.last_part ? rest : bytes_of(rest.data, PART_SIZE)};
    *last_part = payload.last_part;
    return consensus_submit(node->consensus, parts, COUNT_OF(parts));
}

/* Submits as much of a waiting batch as the log takes. Returns whether that was the rest of it. */
static bool submit(struct node *node, struct taken *taken)
{
    struct sequencer *sequencer = node->sequencer;
    bool large = taken->offer.operations.size > MAX_LAST_PART_SIZE;
    bool out_of_turn = large && sequencer->in_parts != NULL && sequencer->in_parts != taken;
    if (out_of_turn || taken->offer.catalog_version > catalog_version(node->machine.catalog)) {
        return false;
    }
    for (bool last_part = false; !last_part; taken->next_part++) {
        if (!submit_part(node, taken, &last_part)) {
            return false;
        }
        if (large) {
            sequencer->in_parts = last_part ? NULL : taken;
        }
    }
    release_copy(sequencer, taken);
    TAILQ_REMOVE(&sequencer->waiting, taken, link);
    TAILQ_INSERT_TAIL(&sequencer->submitted, taken, link);
    return true;
}

static bool take(struct node *node, const struct offer *offer)
{
    struct sequencer *sequencer = node->sequencer;
    if (!follow_leadership(node) || sequencer->waiting_size > MAX_WAITING_SIZE) {
        return false;
    }
    const struct batch_id *id = &offer->label.id;
    if (find(&sequencer->waiting, id) != NULL || find(&sequencer->submitted, id) != NULL) {
        return true;
    }
    struct taken *taken = NEW(struct taken);
    taken->offer = *offer;
    taken->taken_at = node_now(node);
    TAILQ_INSERT_TAIL(&sequencer->waiting, taken, link);
    if (!submit(node, taken)) {
        buffer_assign(&taken->copy, offer->operations);
        taken->offer.operations = buffer_bytes(&taken->copy);
        sequencer->waiting_size += taken->copy.size;
    }
    return true;
}

bool sequencer_send(struct node *node, uint32_t leader_id, const struct offer *offer)
{
    if (leader_id == node->id) {
        return take(node, offer);
    }
    struct buffer *head = &node->sequencer->head;
    head->size = 0;
    batch_label_encode(&offer->label, head);
    buffer_put_varint(head, offer->catalog_version);
    struct bytes parts[] = {buffer_bytes(head), offer->operations};
    return mail_send(node, leader_id, MESSAGE_BATCH, parts, COUNT_OF(parts));
}

/* Replicas trust the records in their log. */
static bool has_valid_records(struct bytes delivery)
{
    struct reader reader = reader_of(delivery);
    struct record record;
    for (struct parcel parcel; parcel_next(&reader, &parcel);) {
        if (record_decode(parcel.record, &record) && !record_is_valid(&record)) {
            return false;
        }
    }
    return true;
}

/* An operation that could not be read would stop every replica. */
static bool is_readable(struct bytes operations)
{
    struct reader reader = reader_of(operations);
    enum operation_kind kind;
    struct bytes argument;
    while (operation_next(&reader, &kind, &argument)) {
        if (kind == OPERATION_DELIVERY && !has_valid_records(argument)) {
            return false;
        }
    }
    return !reader.failed;
}

void sequencer_receive(struct node *node, const struct topology_node *sender, struct bytes message)
{
    struct reader reader = reader_of(message);
    struct offer offer = {.label = batch_label_decode(&reader)};
    offer.catalog_version = reader_varint(&reader);
    offer.operations = reader.rest;
    if (!reader.failed && offer.label.id.node_id == sender->id && is_readable(offer.operations)) {
        take(node, &offer);
    }
}

void sequencer_applied(struct node *node, const struct applied_batch *batch)
{
    struct sequencer *sequencer = node->sequencer;
    struct taken *taken = find(&sequencer->submitted, &batch->id);
    if (taken == NULL) {
        return;
    }
    drop(sequencer, &sequencer->submitted, taken);
    if (batch->answered && batch->id.node_id != node->id) {
        sequencer->head.size = 0;
        batch_id_encode(&batch->id, &sequencer->head);
        struct bytes parts[] = {buffer_bytes(&sequencer->head), batch->outcome};
        mail_send(node, batch->id.node_id, MESSAGE_OUTCOME, parts, COUNT_OF(parts));
    }
}

void sequencer_review(struct node *node)
{
    struct sequencer *sequencer = node->sequencer;
    follow_leadership(node);
    struct taken *taken;
    struct taken *next;
    TAILQ_FOREACH_SAFE (taken, &sequencer->waiting, link, next) {
        if (!submit(node, taken) && taken != sequencer->in_parts &&
            node_now(node) - taken->taken_at > LEADER_PATIENCE) {
            drop(sequencer, &sequencer->waiting, taken);
        }
    }
}
