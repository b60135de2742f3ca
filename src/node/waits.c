#include "node/waits.h"

struct waits {
    struct wait_list waiting;
    struct wait_list ended; /* Set apart first, since finishing one may begin or cancel others. */
};

struct waits *waits_create(void)
{
    struct waits *waits = NEW(struct waits);
    TAILQ_INIT(&waits->waiting);
    TAILQ_INIT(&waits->ended);
    return waits;
}

void waits_destroy(struct waits *waits)
{
    free(waits);
}

void wait_cancel(struct wait *wait)
{
    if (wait->list != NULL) {
        TAILQ_REMOVE(wait->list, wait, link);
        wait->list = NULL;
    }
}

static void move(struct wait *wait, struct wait_list *list)
{
    wait_cancel(wait);
    wait->list = list;
    TAILQ_INSERT_TAIL(list, wait, link);
}

void wait_begin(struct node *node, struct wait *wait, int64_t patience)
{
    wait->deadline = node_now(node) + patience;
    move(wait, &node->waits->waiting);
    node_review_soon(node);
}

void waits_review(struct node *node)
{
    struct waits *waits = node->waits;
    struct wait *wait;
    struct wait *next;
    TAILQ_FOREACH_SAFE (wait, &waits->waiting, link, next) {
        if (wait->is_met(wait) || node_now(node) >= wait->deadline) {
            move(wait, &waits->ended);
        }
    }
    while ((wait = TAILQ_FIRST(&waits->ended)) != NULL) {
        wait_cancel(wait);
        wait->finish(wait, wait->is_met(wait));
    }
}
