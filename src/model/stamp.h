/* stamp.h: the order of changes across clusters.
 *
 * A stamp is a hybrid logical clock value in 64 bits, from the top: 52 bits of microseconds since
 * 2025, 11 bits for the cluster that made the change, and one bit that only garbage collection
 * sets, to name the moment just after a change. */
#ifndef ROWBOAT_MODEL_STAMP_H
#define ROWBOAT_MODEL_STAMP_H

#include "base/config.h"

enum {
    MAX_CLUSTER_ID = 2047,
    MAX_ORIGINS = 2 * MAX_CLUSTERS, /* A removed cluster's changes outlast it for a while. */
};

/* A stamp above `latest`, which is the highest that the cluster has applied from anywhere. */
uint64_t stamp_next(uint64_t latest, int64_t now, uint32_t cluster_id);

static inline uint32_t stamp_origin(uint64_t stamp)
{
    return (uint32_t)(stamp >> 1) & MAX_CLUSTER_ID;
}

/* The clock's part, which rises with every stamp that a cluster makes. */
uint64_t stamp_tick(uint64_t stamp);

/* Above `stamp` and below every later change. */
static inline uint64_t stamp_just_after(uint64_t stamp)
{
    return stamp | 1;
}

/* Which changes are stable: every cluster has them, and nothing that was done in ignorance of them
 * is still on its way here. All changes of a cluster that is not listed are stable, so the horizon
 * of a lone cluster is empty. */
struct horizon {
    struct {
        uint32_t cluster_id;
        uint64_t stamp; /* Of its latest stable change, or 0. */
    } origins[MAX_ORIGINS];
    size_t count;
};

/* A NULL horizon covers nothing. */
bool horizon_covers(const struct horizon *horizon, uint64_t stamp);

#endif
