#include "net/vigil.h"

#include <poll.h>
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
static int64_t poll_patiently(struct runtime *runtime, int descriptor, int64_t start)
{
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    int64_t waited = 0;
    while (waited < PATIENCE_MICROS && poll(&wanted, 1, 0) == 0) {
        sched_yield();
        waited = runtime_now(runtime) - start;
    }
    return waited;
}

void vigil_keep(struct vigil *vigil, struct runtime *runtime, int descriptor, int64_t deadline)
{
    int64_t now = runtime_now(runtime);
    vigil->debt = MAX(vigil->debt - 1, 0);
    if (vigil->debt >= MAX_DEBT || deadline - now < PATIENCE_MICROS) {
        return;
    }
    int64_t waited = poll_patiently(runtime, descriptor, now);
    if (waited >= PATIENCE_MICROS) {
        vigil->debt += waited >= CROWDED_MICROS ? DEBT_OF_A_CROWD : DEBT_OF_A_MISS;
    }
}
