#include "node/machine/idempotency.h"

#include <xxhash.h>

#include "node/machine/spaces.h"

/* Digests are filed by period, so that one range delete expires a whole period. */
#define PERIOD (15 * MINUTE)

struct token_digest idempotency_digest(uint32_t table_id, struct bytes key, struct bytes token)
{
    uint64_t row = XXH3_64bits_withSeed(key.data, key.size, table_id);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(token.data, token.size, row));
    struct token_digest digest;
    memcpy(digest.bytes, hash.digest, sizeof digest.bytes);
    return digest;
}

static struct bytes key_of(struct machine *machine, int64_t time, struct bytes digest)
{
    space_key(&machine->scratch, STATE_IDEMPOTENCY);
    buffer_put_uint64(&machine->scratch, (uint64_t)(MAX(time, 0) / PERIOD));
    buffer_append(&machine->scratch, digest);
    return buffer_bytes(&machine->scratch);
}

bool idempotency_has_seen(struct machine *machine, struct bytes digest)
{
    struct bytes value;
    return store_get_state(machine->store, key_of(machine, machine->time, digest), &value) ||
           store_get_state(machine->store, key_of(machine, machine->time - PERIOD, digest), &value);
}

void idempotency_note(struct machine *machine, struct bytes digest)
{
    store_put_state(machine->store, key_of(machine, machine->time, digest), BYTES_EMPTY);
}

void idempotency_expire(struct machine *machine, int64_t time)
{
    if (time / PERIOD > machine->time / PERIOD) {
        struct bytes end = key_of(machine, time - PERIOD, BYTES_EMPTY);
        store_delete_state_range(machine->store, (struct key_range){bytes_of(end.data, 1), end});
    }
}
