#include "replication/change_log.h"

#include "storage/state_space.h"

struct __attribute__((packed)) log_key {
    uint8_t space;
    uint32_t origin_id;
    uint64_t position;
};

static struct log_key key_of(uint32_t origin_id, uint64_t position)
{
    return (struct log_key){STATE_CHANGE_LOG, htobe32(origin_id), htobe64(position)};
}

static struct bytes key_bytes(const struct log_key *key)
{
    return bytes_of(key, sizeof *key);
}

void change_log_append(struct store *store, struct log_place place, struct bytes record)
{
    struct log_key key = key_of(place.origin_id, place.position);
    store_put_state(store, key_bytes(&key), record);
}

void change_log_trim(struct store *store, struct log_place place)
{
    struct log_key start = key_of(place.origin_id, 0);
    struct log_key end = key_of(place.origin_id, place.position + 1);
    store_delete_state_range(store, (struct key_range){key_bytes(&start), key_bytes(&end)});
}

bool change_log_find(struct store *store, struct log_place place, struct record *record)
{
    struct log_key key = key_of(place.origin_id, place.position);
    struct bytes encoded;
    return store_get_state(store, key_bytes(&key), &encoded) && record_decode(encoded, record);
}

struct reading {
    size_t enough;
    struct buffer *output;
};

static bool read_record(void *context, struct bytes key, struct bytes record)
{
    (void)key;
    struct reading *reading = context;
    buffer_put_bytes(reading->output, record);
    return reading->output->size < reading->enough;
}

void change_log_read(struct store *store, struct log_place first, size_t enough,
                     struct buffer *output)
{
    struct log_key start = key_of(first.origin_id, first.position);
    struct log_key end = key_of(first.origin_id + 1, 0);
    store_visit_state(store, (struct key_range){key_bytes(&start), key_bytes(&end)}, read_record,
                      &(struct reading){enough, output});
}
