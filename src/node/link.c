#include "node/link.h"

#include "node/mail.h"
#include "node/presence.h"
#include "node/proposer.h"
#include "node/routing.h"
#include "replication/feed.h"
#include "replication/puller.h"

struct link {
    struct node *node;
    struct feed *feed;
    struct puller *puller;
    struct request delivery;
};

static bool can_relay(const struct node *node, const struct topology_node *member)
{
    return member->cluster_id != node->cluster_id &&
           ledger_is_member(&node->machine.ledger, member->cluster_id) &&
           presence_note(node, member->id) != NULL;
}

/* The origin's leader has its records first. Failing that, any other cluster's node may have some.
 */
static uint32_t choose_source(void *context, uint32_t origin_id, size_t round)
{
    const struct node *node = ((struct link *)context)->node;
    uint32_t leader_id = presence_leader(node, origin_id);
    if (leader_id != 0 && ledger_is_member(&node->machine.ledger, origin_id)) {
        return leader_id;
    }
    uint32_t relays[MAX_NODES];
    size_t count = 0;
    for (size_t index = 0; index < node->topology->node_count; index++) {
        if (can_relay(node, &node->topology->nodes[index])) {
            relays[count++] = node->topology->nodes[index].id;
        }
    }
    return count == 0 ? 0 : relays[round % count];
}

static void send_pull(void *context, uint32_t node_id, struct bytes pull)
{
    mail_send(((struct link *)context)->node, node_id, MESSAGE_PULL, &pull, 1);
}

static void send_records(void *context, uint32_t node_id, struct bytes answer)
{
    mail_send(((struct link *)context)->node, node_id, MESSAGE_RECORDS, &answer, 1);
}

static void deliver(void *context, struct bytes delivery, bool has_records)
{
    struct link *link = context;
    struct operation operation = {.kind = OPERATION_DELIVERY, .adds_data = has_records};
    buffer_assign(&operation.argument, delivery);
    struct route route = route_to(link->node->cluster_id);
    proposer_propose(link->node, &route, operation, &link->delivery);
}

static void delivered(struct request *request, const struct status *failure, struct bytes result)
{
    (void)result;
    puller_delivered(CONTAINER_OF(request, struct link, delivery)->puller, failure == NULL);
}

struct link *link_create(struct node *node)
{
    static const struct puller_handlers handlers = {choose_source, send_pull, deliver};

    struct link *link = NEW(struct link);
    link->node = node;
    link->delivery.done = delivered;
    const struct ledger *ledger = &node->machine.ledger;
    link->feed =
        feed_create(&(struct feed_options){node->runtime, node->store, ledger, send_records, link});
    link->puller = puller_create(node->runtime, ledger, &handlers, link);
    return link;
}

void link_destroy(struct link *link)
{
    request_cancel(&link->delivery);
    puller_destroy(link->puller);
    feed_destroy(link->feed);
    free(link);
}

void link_receive_pull(struct node *node, const struct topology_node *sender, struct bytes message)
{
    feed_receive(node->link->feed, sender->id, message);
}

void link_receive_records(struct node *node, const struct topology_node *sender,
                          struct bytes message)
{
    puller_receive(node->link->puller, sender->cluster_id, message);
}

void link_review(struct node *node)
{
    feed_review(node->link->feed);
    puller_review(node->link->puller, node_leads(node));
}
