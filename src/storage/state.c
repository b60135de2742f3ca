/* state.c: the state map, as the active buffer over the frozen one over the database. */
#include "storage/keys.h"
#include "storage/store_internal.h"

enum layer {
    ACTIVE,
    FROZEN,
    STORED,
    LAYER_COUNT,
};

/* The next pair of each layer, including pairs that a newer layer hides. */
struct state_walk {
    struct store *store;
    struct state_buffer *buffers[STORED];
    struct state_node *pairs[STORED];
    bool has_head[LAYER_COUNT];
    struct bytes keys[LAYER_COUNT];
};

void store_put_state(struct store *store, struct bytes key, struct bytes value)
{
    state_buffer_put(&store->active.state, key, value);
}

static struct key_range range_of_key(struct store *store, struct bytes key)
{
    buffer_assign(&store->key, key);
    buffer_put_byte(&store->key, 0);
    return (struct key_range){bytes_of(store->key.data, key.size), buffer_bytes(&store->key)};
}

void store_delete_state(struct store *store, struct bytes key)
{
    state_buffer_delete(&store->active.state, range_of_key(store, key));
}

void store_delete_state_range(struct store *store, struct key_range range)
{
    state_buffer_delete(&store->active.state, range);
}

static void set_pair(struct state_walk *walk, enum layer layer, struct state_node *pair)
{
    walk->pairs[layer] = pair;
    walk->has_head[layer] = pair != NULL;
    walk->keys[layer] = pair != NULL ? pair->key : BYTES_EMPTY;
}

static void set_stored(struct state_walk *walk, bool found)
{
    walk->has_head[STORED] = found;
    walk->keys[STORED] = found ? database_blob(&walk->store->snapshot, 0) : BYTES_EMPTY;
}

/* Borrows the key for the rest of the walk. */
static void seek(struct state_walk *walk, enum layer layer, struct bytes key)
{
    if (layer == STORED) {
        set_stored(walk, QUERY(&walk->store->snapshot,
                               "SELECT key, value, checksum FROM state WHERE key >= ? ORDER BY key",
                               BLOB(key)));
    } else {
        set_pair(walk, layer, state_buffer_first_from(walk->buffers[layer], key));
    }
}

static void step(struct state_walk *walk, enum layer layer)
{
    if (layer == STORED) {
        set_stored(walk, database_next(&walk->store->snapshot));
    } else {
        set_pair(walk, layer, state_buffer_next(walk->pairs[layer]));
    }
}

/* The newest layer that has the lowest key, or LAYER_COUNT. */
static enum layer first_layer(const struct state_walk *walk)
{
    enum layer first = LAYER_COUNT;
    for (enum layer layer = ACTIVE; layer < LAYER_COUNT; layer++) {
        if (walk->has_head[layer] &&
            (first == LAYER_COUNT || bytes_compare(walk->keys[layer], walk->keys[first]) < 0)) {
            first = layer;
        }
    }
    return first;
}

/* If a newer layer has deleted the layer's pair, passes over that whole gap. */
static bool skip_gap(struct state_walk *walk, enum layer layer)
{
    for (enum layer newer = ACTIVE; newer < layer; newer++) {
        const struct state_node *gap = state_buffer_gap_at(walk->buffers[newer], walk->keys[layer]);
        if (gap != NULL) {
            walk->has_head[layer] = false;
            if (gap->value.size > 0) {
                seek(walk, layer, gap->value);
            }
            return true;
        }
    }
    return false;
}

static void step_past(struct state_walk *walk, enum layer first)
{
    for (enum layer older = first + 1; older < LAYER_COUNT; older++) {
        if (walk->has_head[older] && bytes_equal(walk->keys[older], walk->keys[first])) {
            step(walk, older);
        }
    }
    step(walk, first);
}

void store_visit_state(struct store *store, struct key_range range,
                       bool (*visit)(void *context, struct bytes key, struct bytes value),
                       void *context)
{
    struct state_walk walk = {.store = store,
                              .buffers = {&store->active.state, &store->frozen.state}};
    for (enum layer layer = ACTIVE; layer < LAYER_COUNT; layer++) {
        seek(&walk, layer, range.start);
    }
    for (enum layer layer; (layer = first_layer(&walk)) != LAYER_COUNT &&
                           key_is_before(walk.keys[layer], range.end);) {
        if (skip_gap(&walk, layer)) {
            continue;
        }
        struct bytes value =
            layer == STORED ? database_checked_blob(&store->snapshot, 1) : walk.pairs[layer]->value;
        if (!visit(context, walk.keys[layer], value)) {
            return;
        }
        step_past(&walk, layer);
    }
}

static bool find_state(struct store *store, struct bytes key, struct bytes *value)
{
    struct state_buffer *buffers[] = {&store->active.state, &store->frozen.state};
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        const struct state_node *pair = state_buffer_first_from(buffers[index], key);
        if (pair != NULL && bytes_equal(pair->key, key)) {
            *value = pair->value;
            return true;
        }
        if (state_buffer_gap_at(buffers[index], key) != NULL) {
            return false;
        }
    }
    if (!QUERY(&store->snapshot, "SELECT value, checksum FROM state WHERE key = ?", BLOB(key))) {
        return false;
    }
    *value = database_checked_blob(&store->snapshot, 0);
    return true;
}

bool store_get_state(struct store *store, struct bytes key, struct bytes *value)
{
    struct bytes found;
    if (!find_state(store, key, &found)) {
        return false;
    }
    buffer_clear(&store->state_value);
    buffer_assign(&store->state_value, found);
    *value = buffer_bytes(&store->state_value);
    return true;
}
