/* feed.h: answers other clusters' pulls from the change log. Any node can. */
#ifndef ROWBOAT_REPLICATION_FEED_H
#define ROWBOAT_REPLICATION_FEED_H

#include "consistency/ledger.h"
#include "storage/store.h"

struct feed;

/* All of it is borrowed. */
struct feed_options {
    struct runtime *runtime;
    struct store *store;
    const struct ledger *ledger;
    void (*send)(void *context, uint32_t node_id, struct bytes answer);
    void *context;
};

struct feed *feed_create(const struct feed_options *options);
void feed_destroy(struct feed *feed);

/* Takes a pull, in place of that node's last one for the same origin. */
void feed_receive(struct feed *feed, uint32_t sender_id, struct bytes message);

/* Call it when entries have been applied, and as time passes. */
void feed_review(struct feed *feed);

#endif
