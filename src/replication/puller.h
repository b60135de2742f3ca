/* puller.h: on a cluster's leader, fetches other clusters' records and delivers them, in an order
 * in which they can apply, to its Raft group.
 *
 * Nothing here is trusted for safety: applying a delivery checks every position and dependency. */
#ifndef ROWBOAT_REPLICATION_PULLER_H
#define ROWBOAT_REPLICATION_PULLER_H

#include "base/runtime.h"
#include "consistency/ledger.h"

struct puller;

struct puller_handlers {
    /* The node to ask for an origin's records, or 0. `round` rises with each fruitless pull, so
     * that relays can be tried in turn. */
    uint32_t (*choose_source)(void *context, uint32_t origin_id, size_t round);

    void (*send)(void *context, uint32_t node_id, struct bytes pull);

    /* Proposes the delivery. Call puller_delivered() later, whatever becomes of it. */
    void (*deliver)(void *context, struct bytes delivery, bool has_records);
};

/* Borrows its arguments. */
struct puller *puller_create(struct runtime *runtime, const struct ledger *ledger,
                             const struct puller_handlers *handlers, void *context);
void puller_destroy(struct puller *puller);

/* Call it when entries have been applied, when peers come or go, and as time passes. */
void puller_review(struct puller *puller, bool leading);

/* Takes the answer to a pull, from a node of the cluster `source_id`. */
void puller_receive(struct puller *puller, uint32_t source_id, struct bytes message);

void puller_delivered(struct puller *puller, bool succeeded);

#endif
