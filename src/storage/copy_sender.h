/* copy_sender.h: holds the database's main file still, and serves chunks of it to any who ask. */
#ifndef ROWBOAT_STORAGE_COPY_SENDER_H
#define ROWBOAT_STORAGE_COPY_SENDER_H

#include "storage/copy_message.h"

struct copy_sender;

/* Borrows the link. */
struct copy_sender *copy_sender_create(struct store *store, const struct copy_link *link);
void copy_sender_destroy(struct copy_sender *sender);

/* Takes COPY_ASK, COPY_PULL and COPY_DONE. */
void copy_sender_receive(struct copy_sender *sender, uint32_t node_id,
                         const struct copy_message *message);

#endif
