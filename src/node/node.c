/* node.c: puts the parts together, and gives each its messages and its turn. */
#include "node/node.h"

#include "node/calls.h"
#include "node/catalog_editor.h"
#include "node/catalog_refresh.h"
#include "node/collector.h"
#include "node/drops.h"
#include "node/inspection.h"
#include "node/link.h"
#include "node/mail.h"
#include "node/presence.h"
#include "node/proposer.h"
#include "node/reads.h"
#include "node/reconciler.h"
#include "node/replica.h"
#include "node/reports.h"
#include "node/roster.h"
#include "node/sequencer.h"
#include "node/services.h"
#include "node/stability.h"
#include "node/waits.h"

/* Timeouts are noticed this promptly. */
#define TICK (100 * MILLISECOND)

static mail_handler *const MAIL_HANDLERS[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_PRESENCE] = presence_receive, [MESSAGE_RAFT] = replica_receive_raft,
    [MESSAGE_BATCH] = sequencer_receive,   [MESSAGE_OUTCOME] = proposer_receive,
    [MESSAGE_CALL] = services_receive,     [MESSAGE_ANSWER] = calls_receive,
    [MESSAGE_PULL] = link_receive_pull,    [MESSAGE_RECORDS] = link_receive_records,
    [MESSAGE_COPY] = replica_receive_copy,
};

static const struct service SERVICES[CALL_LAST + 1] = {
    [CALL_QUERY] = {.catches_up = true, .answer = reads_answer_query},
    [CALL_CATALOG_VERSION] = {.catches_up = true, .answer = catalog_refresh_answer},
    [CALL_STABILITY] = {.is_ripe = stability_is_ripe, .answer = stability_answer},
    [CALL_REPORT] = {.answer = report_answer},
    [CALL_TRANSFER] = {.answer = reconciler_answer_transfer},
    [CALL_FINDINGS] = {.is_ripe = inspection_is_ripe, .answer = inspection_answer},
};

/* The roster and presence go first, since the others ask them who is there and who leads. */
static void review(void *context)
{
    struct node *node = context;
    roster_review(node);
    presence_review(node);
    sequencer_review(node);
    link_review(node);
    proposer_review(node);
    reads_review(node);
    waits_review(node);
    calls_review(node);
}

static void tick(void *context)
{
    struct node *node = context;
    timer_start(&node->tick_timer, TICK);
    reconciler_tick(node);
    node_review_soon(node);
}

static void disconnected(void *context, uint32_t node_id)
{
    struct node *node = context;
    presence_disconnected(node, node_id);
    consensus_suspect(node->consensus, node_id);
}

static void create_parts(struct node *node)
{
    node->mail = mail_create(node, MAIL_HANDLERS);
    node->presence = presence_create(node);
    node->waits = waits_create();
    node->sequencer = sequencer_create();
    node->proposer = proposer_create(node);
    node->calls = calls_create();
    node->services = services_create(SERVICES);
    node->reads = reads_create();
    node->editor = catalog_editor_create();
    node->drops = drops_create();
    node->collector = collector_create(node);
    node->link = link_create(node);
    node->reconciler = reconciler_create();
}

static void destroy_parts(struct node *node)
{
    reconciler_destroy(node->reconciler);
    link_destroy(node->link);
    collector_destroy(node->collector);
    drops_destroy(node->drops);
    catalog_editor_destroy(node->editor);
    services_destroy(node->services);
    reads_destroy(node->reads);
    calls_destroy(node->calls);
    proposer_destroy(node->proposer);
    sequencer_destroy(node->sequencer);
    waits_destroy(node->waits);
    presence_destroy(node->presence);
    mail_destroy(node->mail);
}

static void destroy(struct node *node)
{
    replica_close(node);
    timer_stop(&node->tick_timer);
    timer_stop(&node->review_timer);
    identity_free(&node->identity);
    free(node);
}

/* The directory is claimed before anything else is put in it. */
static bool open_identity(struct node *node, const struct node_options *options,
                          struct status *status)
{
    struct identity *identity = &node->identity;
    if (!identity_open(identity, node->disk, options->topology, options->node_id, status)) {
        return false;
    }
    node->topology = &identity->topology;
    node->id = identity->node_id;
    node->cluster_id = topology_find_node(node->topology, node->id)->cluster_id;
    if (identity->incarnation != 0) {
        return true;
    }
    identity->incarnation = random_next(&node->runtime->random) | 1;
    return identity_save(identity, status);
}

static bool count_start(struct identity *identity, struct status *status)
{
    identity->beginning = BEGINNING_PAST;
    identity->boot++;
    return identity_save(identity, status);
}

bool node_open(const struct node_options *options, struct node **node_out, struct status *status)
{
    struct node *node = NEW(struct node);
    node->runtime = options->runtime;
    node->disk = options->disk;
    node->network = options->network;
    node->configured = options->topology;
    timer_init(&node->tick_timer, node->runtime, tick, node);
    timer_init(&node->review_timer, node->runtime, review, node);

    if (!open_identity(node, options, status) || !replica_open(node, options, status) ||
        !count_start(&node->identity, status)) {
        destroy(node);
        return false;
    }
    create_parts(node);
    node->network->disconnected = disconnected;
    roster_start(node);
    tick(node);
    *node_out = node;
    return true;
}

void node_close(struct node *node)
{
    node->network->receive = NULL;
    node->network->disconnected = NULL;
    destroy_parts(node);
    destroy(node);
}

struct runtime *node_runtime(struct node *node)
{
    return node->runtime;
}

const struct topology *node_topology(const struct node *node)
{
    return node->topology;
}

uint32_t node_cluster_id(const struct node *node)
{
    return node->cluster_id;
}

const struct catalog *node_catalog(const struct node *node)
{
    return node->machine.catalog;
}

struct store *node_store(struct node *node)
{
    return node->store;
}

int64_t node_time(const struct node *node)
{
    return MAX(node->machine.time, presence_time(node));
}

double node_pressure(const struct node *node)
{
    const struct note *leader = presence_note(node, presence_leader(node, node->cluster_id));
    double pressure = MAX(store_pressure(node->store), proposer_pressure(node));
    return leader == NULL ? pressure : MAX(pressure, leader->pressure / 100.0);
}
