/* copy_message.h: what the two ends of a copy say to each other. The receiver drives, and repeats
 * whatever goes unanswered. */
#ifndef ROWBOAT_STORAGE_COPY_MESSAGE_H
#define ROWBOAT_STORAGE_COPY_MESSAGE_H

#include "storage/copier.h"

#define COPY_CHUNK_SIZE (512 * KIB)
#define COPY_STALL_LIMIT (10 * SECOND) /* Either end gives up after this much silence. */

enum {
    COPY_WINDOW = 4 /* Chunks that one receiver may have asked for and not yet written. */
};

/* The numbers are sent. */
enum copy_message_kind {
    COPY_ASK = 1,   /* index: the least that will do. */
    COPY_WAIT = 2,  /* The sender is getting its file ready. */
    COPY_OFFER = 3, /* image, index, size */
    COPY_PULL = 4,  /* image, offset */
    COPY_CHUNK = 5, /* image, offset, data */
    COPY_DONE = 6,  /* image */
};

struct copy_message {
    enum copy_message_kind kind;
    uint64_t image; /* Names one holding of the sender's file. Random, and never 0. */
    uint64_t index;
    uint64_t size;
    uint64_t offset;
    struct bytes data;
    bool from_later_release; /* Set by decoding. This release cannot open the sender's database. */
};

/* A node's way to its peers. */
struct copy_link {
    const struct copier_handlers *handlers;
    void *context;
};

void copy_message_send(const struct copy_link *link, uint32_t node_id,
                       const struct copy_message *message);

/* Borrows from `encoded`. Returns false if it is damaged or of another version. */
bool copy_message_decode(struct bytes encoded, struct copy_message *message);

#endif
