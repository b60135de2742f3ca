/* request.h: how the node answers work that takes time. */
#ifndef ROWBOAT_NODE_REQUEST_H
#define ROWBOAT_NODE_REQUEST_H

#include "base/bytes.h"
#include "base/config.h"
#include "base/status.h"

/* The caller owns the request and sets `done`, which runs exactly once unless the request is
 * cancelled, and never from inside the call that started the work. Inside `done` the request may
 * be freed or used again. */
struct request {
    /* `failure` is NULL on success. Both it and `result` are borrowed for the call. */
    void (*done)(struct request *request, const struct status *failure, struct bytes result);

    /* Set by whoever holds the request, and NULL otherwise. */
    void (*abandon)(void *holder);
    void *holder;
};

/* The clusters that may serve a request, best first. */
struct route {
    uint32_t cluster_ids[MAX_CLUSTERS];
    size_t count;
};

/* Harmless on a request that is not under way. A write may still be applied. */
static inline void request_cancel(struct request *request)
{
    void (*abandon)(void *holder) = request->abandon;
    if (abandon != NULL) {
        request->abandon = NULL;
        abandon(request->holder);
    }
}

/* For the holder. */
static inline void request_hold(struct request *request, void (*abandon)(void *holder),
                                void *holder)
{
    request->abandon = abandon;
    request->holder = holder;
}

static inline void request_finish(struct request *request, const struct status *failure,
                                  struct bytes result)
{
    request->abandon = NULL;
    request->done(request, failure, result);
}

#endif
