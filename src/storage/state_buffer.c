#include "storage/state_buffer.h"

#include "base/memory.h"
#include "storage/keys.h"

static int compare_nodes(const struct state_node *left, const struct state_node *right)
{
    return bytes_compare(left->key, right->key);
}

RB_DEFINE(state_tree, state_node, link, compare_nodes)

static size_t node_size(struct bytes key, struct bytes value)
{
    return sizeof(struct state_node) + key.size + value.size;
}

static struct state_node *make_node(struct state_buffer *buffer, struct bytes key,
                                    struct bytes value)
{
    struct state_node *node = memory_allocate(node_size(key, value));
    node->key = bytes_of(node->data, key.size);
    node->value = bytes_of(node->data + key.size, value.size);
    bytes_copy_to(node->data, key);
    bytes_copy_to(node->data + key.size, value);
    buffer->size += node_size(key, value);
    return node;
}

static void remove_node(struct state_buffer *buffer, struct state_tree *tree,
                        struct state_node *node)
{
    RB_REMOVE(state_tree, tree, node);
    buffer->size -= node_size(node->key, node->value);
    free(node);
}

static struct state_node *first_from(struct state_tree *tree, struct bytes key)
{
    struct state_node wanted = {.key = key};
    return RB_NFIND(state_tree, tree, &wanted);
}

static struct state_node *last_through(struct state_tree *tree, struct bytes key)
{
    struct state_node *node = first_from(tree, key);
    if (node == NULL) {
        return RB_MAX(state_tree, tree);
    }
    return bytes_equal(node->key, key) ? node : RB_PREV(state_tree, tree, node);
}

static void remove_range(struct state_buffer *buffer, struct state_tree *tree,
                         struct key_range range)
{
    struct state_node *node = first_from(tree, range.start);
    while (node != NULL && key_is_before(node->key, range.end)) {
        struct state_node *next = RB_NEXT(state_tree, tree, node);
        remove_node(buffer, tree, node);
        node = next;
    }
}

void state_buffer_free(struct state_buffer *buffer)
{
    remove_range(buffer, &buffer->pairs, (struct key_range){0});
    remove_range(buffer, &buffer->gaps, (struct key_range){0});
}

void state_buffer_put(struct state_buffer *buffer, struct bytes key, struct bytes value)
{
    struct state_node *pair = make_node(buffer, key, value);
    struct state_node *older = RB_INSERT(state_tree, &buffer->pairs, pair);
    if (older != NULL) {
        remove_node(buffer, &buffer->pairs, older);
        RB_INSERT(state_tree, &buffer->pairs, pair);
    }
}

/* The gap that holds the key or ends at it. */
static struct state_node *gap_touching(struct state_buffer *buffer, struct bytes key)
{
    struct state_node *gap = last_through(&buffer->gaps, key);
    return gap != NULL && (key_is_before(key, gap->value) || bytes_equal(key, gap->value)) ? gap
                                                                                           : NULL;
}

void state_buffer_delete(struct state_buffer *buffer, struct key_range range)
{
    if (!key_is_before(range.start, range.end)) {
        return;
    }
    remove_range(buffer, &buffer->pairs, range);

    struct state_node *first = gap_touching(buffer, range.start);
    struct state_node *last = range.end.size > 0 ? gap_touching(buffer, range.end) : NULL;
    struct state_node *gap =
        make_node(buffer, first ? first->key : range.start, last ? last->value : range.end);
    remove_range(buffer, &buffer->gaps, (struct key_range){gap->key, gap->value});
    RB_INSERT(state_tree, &buffer->gaps, gap);
}

struct state_node *state_buffer_first_from(struct state_buffer *buffer, struct bytes key)
{
    return first_from(&buffer->pairs, key);
}

struct state_node *state_buffer_next(struct state_node *pair)
{
    return RB_NEXT(state_tree, NULL, pair);
}

struct state_node *state_buffer_gap_at(struct state_buffer *buffer, struct bytes key)
{
    struct state_node *gap = last_through(&buffer->gaps, key);
    return gap != NULL && key_is_before(key, gap->value) ? gap : NULL;
}

void state_buffer_store(struct state_buffer *buffer, struct database *database)
{
    struct state_node *node;
    RB_FOREACH (node, state_tree, &buffer->gaps) {
        QUERY(database,
              node->value.size > 0 ? "DELETE FROM state WHERE key >= ? AND key < ?"
                                   : "DELETE FROM state WHERE key >= ?",
              BLOB(node->key), BLOB(node->value));
    }
    RB_FOREACH (node, state_tree, &buffer->pairs) {
        QUERY(database, "REPLACE INTO state VALUES (?, ?, ?)", BLOB(node->key),
              NUMBER(database_checksum(node->value)), BLOB(node->value));
    }
}
