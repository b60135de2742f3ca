/* idempotency.h: digests of the idempotency tokens that rows have seen in the last 15 to 30
 * minutes. */
#ifndef ROWBOAT_NODE_MACHINE_IDEMPOTENCY_H
#define ROWBOAT_NODE_MACHINE_IDEMPOTENCY_H

#include "node/machine/machine.h"

struct token_digest {
    uint8_t bytes[16];
};

struct token_digest idempotency_digest(uint32_t table_id, struct bytes key, struct bytes token);

bool idempotency_has_seen(struct machine *machine, struct bytes digest);
void idempotency_note(struct machine *machine, struct bytes digest);

/* Call it before the machine's time moves on to `time`. */
void idempotency_expire(struct machine *machine, int64_t time);

#endif
