/* outbox.h: encodes messages and hands them to the node's transport. */
#ifndef ROWBOAT_NODE_RAFT_OUTBOX_H
#define ROWBOAT_NODE_RAFT_OUTBOX_H

#include "node/raft/message.h"

struct outbox {
    void (*send)(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count);
    void *context;
    struct buffer head; /* Reused for each message. The outbox's owner frees it. */
};

static inline void outbox_send(struct outbox *outbox, uint32_t node_id,
                               const struct message *message)
{
    struct bytes parts[MESSAGE_MAX_PARTS];
    size_t part_count = message_encode(message, &outbox->head, parts);
    outbox->send(outbox->context, node_id, parts, part_count);
}

#endif
