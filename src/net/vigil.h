/* vigil.h: keeps the loop's thread awake for a moment, while that has been paying off.
 *
 * Waking a sleeping thread takes longer than answering a read, and a write needs the loop to wake
 * twice. So a loop whose input has lately come at once polls for it. A quiet one seldom does. */
#ifndef ROWBOAT_NET_VIGIL_H
#define ROWBOAT_NET_VIGIL_H

#include "base/runtime.h"

/* A zeroed one is ready. */
struct vigil {
    int debt; /* Rises with each poll in vain, and falls with each turn. */
};

/* Returns when the descriptor is readable, at the deadline, or when it is better to sleep. Other
 * threads that want the processor get it meanwhile. */
void vigil_keep(struct vigil *vigil, struct runtime *runtime, int descriptor, int64_t deadline);

#endif
