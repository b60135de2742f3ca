/* mail.h: messages to and from other nodes. Each starts with a format version, a type and the
 * sender's incarnation. */
#ifndef ROWBOAT_NODE_MAIL_H
#define ROWBOAT_NODE_MAIL_H

#include "node/parts.h"

enum {
    MAIL_FORMAT_VERSION = 1
};

/* The numbers are sent. */
enum message_type {
    MESSAGE_REJECTION = 0, /* The receiver is not the node that the sender knew by its id. */
    MESSAGE_PRESENCE = 1,
    MESSAGE_RAFT = 2,
    MESSAGE_BATCH = 3,
    MESSAGE_OUTCOME = 4,
    MESSAGE_CALL = 5,
    MESSAGE_ANSWER = 6,
    MESSAGE_PULL = 7,
    MESSAGE_RECORDS = 8,
    MESSAGE_COPY = 9,
    MESSAGE_TOPOLOGY = 10, /* Taken from strangers too, so it needs no handler. */
    MESSAGE_TYPE_COUNT,
};

/* `message` is borrowed for the call. */
typedef void mail_handler(struct node *node, const struct topology_node *sender,
                          struct bytes message);

/* Takes over the network's `receive`. Borrows `handlers`, which is indexed by type. */
struct mail *mail_create(struct node *node, mail_handler *const *handlers);
void mail_destroy(struct mail *mail);

/* Copies the parts. Returns false if the message has certainly been dropped. A message to this node
 * itself arrives at the end of the turn. */
bool mail_send(struct node *node, uint32_t node_id, enum message_type type,
               const struct bytes *parts, size_t part_count);

#endif
