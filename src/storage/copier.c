#include "storage/copier.h"

#include "base/memory.h"
#include "storage/copy_receiver.h"
#include "storage/copy_sender.h"

struct copier {
    struct copy_link link;
    struct copy_sender *sender;
    struct copy_receiver *receiver;
};

struct copier *copier_create(struct store *store, const struct copier_handlers *handlers,
                             void *context)
{
    struct copier *copier = NEW(struct copier);
    copier->link = (struct copy_link){handlers, context};
    copier->sender = copy_sender_create(store, &copier->link);
    copier->receiver = copy_receiver_create(store, &copier->link);
    return copier;
}

void copier_destroy(struct copier *copier)
{
    copy_receiver_destroy(copier->receiver);
    copy_sender_destroy(copier->sender);
    free(copier);
}

void copier_fetch(struct copier *copier, uint32_t node_id, uint64_t index)
{
    copy_receiver_fetch(copier->receiver, node_id, index);
}

void copier_receive(struct copier *copier, uint32_t sender_id, struct bytes message)
{
    struct copy_message decoded;
    if (!copy_message_decode(message, &decoded)) {
        return;
    }
    /* A node that is about to replace its database offers it to nobody. */
    if (decoded.kind != COPY_ASK || !copier_progress(copier).fetching) {
        copy_sender_receive(copier->sender, sender_id, &decoded);
    }
    copy_receiver_receive(copier->receiver, sender_id, &decoded);
}

struct copier_progress copier_progress(const struct copier *copier)
{
    return copy_receiver_progress(copier->receiver);
}
