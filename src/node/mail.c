#include "node/mail.h"

#include "node/roster.h"

#define LARGE_MESSAGE_SIZE (256 * KIB)

struct __attribute__((packed)) envelope {
    uint8_t version;
    uint8_t type;
    uint64_t incarnation;
};

struct mail {
    struct node *node;
    mail_handler *const *handlers;
    struct bytes *parts;
    size_t part_capacity;
    struct buffer to_self; /* Messages, each after its size. */
    struct timer self_timer;
};

/* A rejection names the incarnation that it is meant for. */
static void take_rejection(struct node *node, const struct topology_node *sender,
                           struct bytes message)
{
    struct reader reader = reader_of(message);
    if (reader_uint64(&reader) != node->identity.incarnation) {
        return;
    }
    struct status cause;
    status_set(&cause, STATUS_DATA_LOSS,
               "%s knew this node with another data directory than %s, or has recovered without "
               "it. Put the right one back, or replace the node: `rowboat member remove`, then "
               "`rowboat member add`",
               sender->config->name, node->disk->path);
    runtime_halt(node->runtime, &cause);
}

static bool recognises(struct node *node, struct acquaintance peer)
{
    return peer.node_id == node->id || identity_recognises(&node->identity, peer);
}

static void turn_away(struct node *node, const struct topology_node *sender,
                      struct acquaintance peer)
{
    if (sender == NULL) {
        roster_tell(node, peer.node_id);
        return;
    }
    uint64_t incarnation = htobe64(peer.incarnation);
    struct bytes rejection = bytes_of(&incarnation, sizeof incarnation);
    mail_send(node, peer.node_id, MESSAGE_REJECTION, &rejection, 1);
}

static void receive(void *context, uint32_t sender_id, struct bytes message)
{
    struct node *node = context;
    const struct topology_node *sender = topology_find_node(node->topology, sender_id);
    struct reader reader = reader_of(message);
    uint8_t version = reader_byte(&reader);
    uint8_t type = reader_byte(&reader);
    struct acquaintance peer = {sender_id, reader_uint64(&reader)};
    if (reader.failed || version != MAIL_FORMAT_VERSION || type >= MESSAGE_TYPE_COUNT) {
        return;
    }
    if (type == MESSAGE_TOPOLOGY) {
        roster_receive(node, reader.rest);
    } else if (sender == NULL || !recognises(node, peer)) {
        if (type == MESSAGE_PRESENCE) {
            turn_away(node, sender, peer);
        }
    } else if (type == MESSAGE_REJECTION) {
        take_rejection(node, sender, reader.rest);
    } else {
        node->mail->handlers[type](node, sender, reader.rest);
    }
}

static void deliver_to_self(void *context)
{
    struct mail *mail = context;
    struct buffer messages = mail->to_self;
    mail->to_self = (struct buffer){0};
    for (struct reader reader = reader_of(buffer_bytes(&messages)); reader_has_more(&reader);) {
        receive(mail->node, mail->node->id, reader_bytes(&reader));
    }
    buffer_free(&messages);
}

struct mail *mail_create(struct node *node, mail_handler *const *handlers)
{
    struct mail *mail = NEW(struct mail);
    mail->node = node;
    mail->handlers = handlers;
    timer_init(&mail->self_timer, node->runtime, deliver_to_self, mail);
    node->network->receive = receive;
    node->network->context = node;
    return mail;
}

void mail_destroy(struct mail *mail)
{
    timer_stop(&mail->self_timer);
    buffer_free(&mail->to_self);
    free(mail->parts);
    free(mail);
}

static void send_to_self(struct mail *mail, size_t part_count, size_t size)
{
    buffer_put_varint(&mail->to_self, size);
    buffer_append_all(&mail->to_self, mail->parts, part_count);
    timer_start_this_turn(&mail->self_timer);
}

bool mail_send(struct node *node, uint32_t node_id, enum message_type type,
               const struct bytes *parts, size_t part_count)
{
    struct mail *mail = node->mail;
    struct envelope envelope = {MAIL_FORMAT_VERSION, (uint8_t)type,
                                htobe64(node->identity.incarnation)};
    mail->parts = memory_grow(mail->parts, &mail->part_capacity, part_count + 1, sizeof *parts);
    mail->parts[0] = bytes_of(&envelope, sizeof envelope);
    size_t size = sizeof envelope;
    for (size_t index = 0; index < part_count; index++) {
        mail->parts[index + 1] = parts[index];
        size += parts[index].size;
    }
    if (node_id == node->id) {
        send_to_self(mail, part_count + 1, size);
        return true;
    }
    /* Raft copes with reordering, but slowly, so its messages keep to one channel. */
    bool bulky = type != MESSAGE_RAFT && size > LARGE_MESSAGE_SIZE;
    return node->network->send(node->network, node_id, bulky ? CHANNEL_BULK : CHANNEL_CONTROL,
                               mail->parts, part_count + 1);
}
