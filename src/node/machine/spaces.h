/* spaces.h: keys in the store's state. */
#ifndef ROWBOAT_NODE_MACHINE_SPACES_H
#define ROWBOAT_NODE_MACHINE_SPACES_H

#include "base/buffer.h"
#include "storage/rows.h"
#include "storage/state_space.h"

/* Replaces what `key` held with the first key of the space. */
static inline struct bytes space_key(struct buffer *key, enum state_space space)
{
    key->size = 0;
    buffer_put_byte(key, (uint8_t)space);
    return buffer_bytes(key);
}

/* All of the space. The range points into `keys`. */
static inline struct key_range space_range(struct buffer *keys, enum state_space space)
{
    space_key(keys, space);
    buffer_put_byte(keys, (uint8_t)(space + 1));
    return (struct key_range){bytes_of(keys->data, 1), bytes_of(keys->data + 1, 1)};
}

#endif
