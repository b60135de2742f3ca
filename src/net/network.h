/* network.h: messages between nodes, as a node sees them.
 *
 * A message arrives whole and undamaged, or not at all. Every protocol on top must bear loss,
 * repeats and reordering. The server supplies TCP (peer_transport.h); the simulation its own. */
#ifndef ROWBOAT_NET_NETWORK_H
#define ROWBOAT_NET_NETWORK_H

#include "base/bytes.h"

/* Channels do not wait for each other, so that a large transfer cannot delay a heartbeat. */
enum channel {
    CHANNEL_CONTROL,
    CHANNEL_BULK,
    CHANNEL_COUNT,
};

#define MAX_CONTROL_MESSAGE_SIZE (8 * MIB)
#define MAX_BULK_MESSAGE_SIZE (640 * MIB)

static inline size_t channel_max_message_size(enum channel channel)
{
    return channel == CHANNEL_BULK ? MAX_BULK_MESSAGE_SIZE : MAX_CONTROL_MESSAGE_SIZE;
}

struct network {
    /* Says where a node listens, replacing an earlier address. NULL forgets the node. */
    void (*set_address)(struct network *network, uint32_t node_id, const char *address);

    /* Copies the parts into one message. Drops it, and returns false, if it is too large, or if the
     * node is unknown, is known to be unreachable or has too much waiting already. */
    bool (*send)(struct network *network, uint32_t node_id, enum channel channel,
                 const struct bytes *parts, size_t part_count);

    /* Set by the user of the network. `message` is borrowed for the call. */
    void (*receive)(void *context, uint32_t sender_id, struct bytes message);
    /* A connection to or from the node broke, so messages may be lost. Only ever a hint. */
    void (*disconnected)(void *context, uint32_t node_id);
    void *context;
};

#endif
