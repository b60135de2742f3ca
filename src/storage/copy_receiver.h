/* copy_receiver.h: pulls another node's database into a file, and has the store swap it in. */
#ifndef ROWBOAT_STORAGE_COPY_RECEIVER_H
#define ROWBOAT_STORAGE_COPY_RECEIVER_H

#include "storage/copy_message.h"

struct copy_receiver;

/* Borrows the link. */
struct copy_receiver *copy_receiver_create(struct store *store, const struct copy_link *link);
void copy_receiver_destroy(struct copy_receiver *receiver);

void copy_receiver_fetch(struct copy_receiver *receiver, uint32_t node_id, uint64_t index);

/* Takes COPY_WAIT, COPY_OFFER and COPY_CHUNK. */
void copy_receiver_receive(struct copy_receiver *receiver, uint32_t node_id,
                           const struct copy_message *message);

struct copier_progress copy_receiver_progress(const struct copy_receiver *receiver);

#endif
