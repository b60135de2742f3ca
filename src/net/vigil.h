/* vigil.h: keeps a thread awake for a moment, while that has been paying off.
 *
 * Waking a sleeping thread takes longer than answering a read, and a write needs three to wake. So
 * a thread whose work has lately come at once polls for it. A quiet one seldom does. */
#ifndef ROWBOAT_NET_VIGIL_H
#define ROWBOAT_NET_VIGIL_H

#include "base/runtime.h"

struct vigil {
    struct runtime *runtime;
    bool (*has_work)(void *context);
    void *context;
    int debt; /* Starts at 0. Rises with each poll in vain, and falls with each turn. */
};

/* Returns when there is work, or when it is better to sleep. Other threads that want the processor
 * get it meanwhile. */
void vigil_keep(struct vigil *vigil);

#endif
