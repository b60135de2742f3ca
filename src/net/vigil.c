#include "net/vigil.h"

#include <sched.h>

enum {
    PATIENCE_MICROS = 200, /* Enough for a fast disk's sync, or for a near client's next call. */
    DEBT_OF_A_MISS = 16,
    MAX_DEBT = 4 * DEBT_OF_A_MISS,

    /* On a busy machine, a thread that yields waits far longer than one that is woken. */
    CROWDED_MICROS = 1000,
    DEBT_OF_A_CROWD = 4096,
};

/* Returns how long it took. */
static int64_t poll_patiently(const struct vigil *vigil)
{
    int64_t start = runtime_now(vigil->runtime);
    int64_t waited = 0;
    while (waited < PATIENCE_MICROS && !vigil->has_work(vigil->context)) {
        sched_yield();
        waited = runtime_now(vigil->runtime) - start;
    }
    return waited;
}

void vigil_keep(struct vigil *vigil)
{
    vigil->debt = MAX(vigil->debt - 1, 0);
    int64_t waited = vigil->debt < MAX_DEBT ? poll_patiently(vigil) : 0;
    if (waited >= PATIENCE_MICROS) {
        vigil->debt += waited >= CROWDED_MICROS ? DEBT_OF_A_CROWD : DEBT_OF_A_MISS;
    }
}
