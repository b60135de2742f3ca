#include "model/stamp.h"

#define EPOCH (INT64_C(1735689600) * SECOND) /* 2025-01-01 */

enum {
    TICK_SHIFT = 12
};

/* Half of the range, so that a clock set centuries ahead still leaves 2^51 stamps to count on. */
#define MAX_CLOCK_TICK (INT64_C(1) << 51)

uint64_t stamp_tick(uint64_t stamp)
{
    return stamp >> TICK_SHIFT;
}

uint64_t stamp_next(uint64_t latest, int64_t now, uint32_t cluster_id)
{
    uint64_t clock_tick = now < EPOCH ? 0 : (uint64_t)MIN(now - EPOCH, MAX_CLOCK_TICK);
    uint64_t tick = MAX(stamp_tick(latest) + 1, clock_tick);
    return tick << TICK_SHIFT | cluster_id << 1;
}

bool horizon_covers(const struct horizon *horizon, uint64_t stamp)
{
    if (horizon == NULL) {
        return false;
    }
    for (size_t index = 0; index < horizon->count; index++) {
        if (horizon->origins[index].cluster_id == stamp_origin(stamp)) {
            return stamp <= stamp_just_after(horizon->origins[index].stamp);
        }
    }
    return true;
}
