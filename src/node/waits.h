/* waits.h: waiting, for a limited time, until something is true of the node's state. */
#ifndef ROWBOAT_NODE_WAITS_H
#define ROWBOAT_NODE_WAITS_H

#include "node/parts.h"

TAILQ_HEAD(wait_list, wait);

/* The caller owns it, zeroes it and sets the functions. */
struct wait {
    bool (*is_met)(struct wait *wait);
    /* Runs once, never from inside wait_begin(). It may free the wait, or begin it again. */
    void (*finish)(struct wait *wait, bool met);

    /* The rest is private. */
    int64_t deadline;
    struct wait_list *list;
    TAILQ_ENTRY(wait) link;
};

struct waits *waits_create(void);
void waits_destroy(struct waits *waits);
void waits_review(struct node *node);

void wait_begin(struct node *node, struct wait *wait, int64_t patience);

/* Harmless on a wait that is not under way. */
void wait_cancel(struct wait *wait);

#endif
