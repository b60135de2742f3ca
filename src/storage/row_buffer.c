#include "storage/row_buffer.h"

#include <xxhash.h>

#include "base/assert.h"

/* A larger fragment is indexed at once, since seeking in it would be slow. */
#define LARGEST_PLAIN_FRAGMENT (8 * KIB)

enum {
    FEWEST_SLOTS = 16
};

struct buffered_item {
    RB_ENTRY(buffered_item) link;
    struct item item;
};

/* Of a hash table with linear probing. */
struct row_slot {
    uint32_t hash;
    uint32_t row_number; /* One more than the index in `rows`; 0 in a free slot. */
};

/* Equal items replace each other. Inputs never do. */
static int compare_items(const struct buffered_item *left, const struct buffered_item *right)
{
    int order = item_compare_places(&left->item, &right->item);
    if (order != 0 || left->item.kind != ITEM_INPUT) {
        return order;
    }
    return left->item.stamp > right->item.stamp ? -1 : 1;
}

static int compare_rows(const struct buffered_row *left, const struct buffered_row *right)
{
    return bytes_compare(buffered_row_key(left), buffered_row_key(right));
}

RB_DEFINE(item_tree, buffered_item, link, compare_items)
RB_DEFINE(row_tree, buffered_row, link, compare_rows)

void row_buffer_free(struct row_buffer *buffer)
{
    arena_free(&buffer->arena);
    free(buffer->rows);
    free(buffer->slots);
    merge_free(&buffer->merge);
    buffer_free(&buffer->merged);
}

size_t row_buffer_size(const struct row_buffer *buffer)
{
    return buffer->arena.size + (buffer->capacity + buffer->count) * sizeof *buffer->rows +
           buffer->slot_count * sizeof *buffer->slots;
}

static uint32_t hash_key(const struct row_buffer *buffer, struct bytes key)
{
    return (uint32_t)XXH3_64bits_withSeed(key.data, key.size, buffer->seed);
}

/* The key's slot, or the free one where it belongs. */
static struct row_slot *find_slot(const struct row_buffer *buffer, uint32_t hash, struct bytes key)
{
    for (size_t index = hash;; index++) {
        struct row_slot *slot = &buffer->slots[index & (buffer->slot_count - 1)];
        if (slot->row_number == 0 ||
            (slot->hash == hash &&
             bytes_equal(buffered_row_key(buffer->rows[slot->row_number - 1]), key))) {
            return slot;
        }
    }
}

static void grow_slots(struct row_buffer *buffer)
{
    struct row_slot *old = buffer->slots;
    size_t old_count = buffer->slot_count;
    buffer->slot_count = MAX(2 * old_count, FEWEST_SLOTS);
    buffer->slots = memory_allocate_zeroed(buffer->slot_count, sizeof *old);
    for (size_t index = 0; index < old_count; index++) {
        if (old[index].row_number != 0) {
            *find_slot(buffer, old[index].hash, BYTES_EMPTY) = old[index];
        }
    }
    free(old);
}

static struct bytes first_fragment(const struct buffered_row *row)
{
    return bytes_of(row->data + row->key_size, row->size);
}

/* The fragment must be in the arena. */
static void index_items(struct row_buffer *buffer, struct buffered_row *row, struct bytes fragment)
{
    struct fragment_reader reader;
    fragment_reader_init(&reader, fragment);
    struct buffered_item *spare = NULL;
    for (const struct item *item; (item = fragment_next(&reader)) != NULL;) {
        struct buffered_item *node = spare ? spare : arena_allocate(&buffer->arena, sizeof *node);
        node->item = *item;
        struct buffered_item *rival = RB_INSERT(item_tree, &row->items, node);
        if (rival != NULL && rival->item.stamp < item->stamp) {
            rival->item = *item;
        }
        spare = rival != NULL ? node : NULL;
    }
}

static void add_row(struct row_buffer *buffer, struct bytes key, struct bytes fragment)
{
    struct buffered_row *row =
        arena_allocate(&buffer->arena, sizeof *row + key.size + fragment.size);
    *row = (struct buffered_row){
        .size = (uint32_t)fragment.size,
        .room = (uint16_t)MIN(fragment.size, LARGEST_PLAIN_FRAGMENT),
        .key_size = (uint16_t)key.size,
    };
    bytes_copy_to(row->data, key);
    bytes_copy_to(row->data + key.size, fragment);
    if (fragment.size > LARGEST_PLAIN_FRAGMENT) {
        index_items(buffer, row, first_fragment(row));
    }
    buffer->rows = memory_grow(buffer->rows, &buffer->capacity, buffer->count + 1, sizeof row);
    buffer->rows[buffer->count++] = row;
}

static struct bytes merge_fragments(struct row_buffer *buffer, struct bytes left,
                                    struct bytes right)
{
    struct fragment_reader readers[2];
    fragment_reader_init(&readers[0], left);
    fragment_reader_init(&readers[1], right);
    struct item_source *sources[] = {&readers[0].source, &readers[1].source};
    merge_begin(&buffer->merge, sources, COUNT_OF(sources), &(struct merge_rules){0});

    buffer->merged.size = 0;
    struct fragment_writer writer = fragment_writer_of(&buffer->merged);
    for (const struct item *item; (item = merge_next(&buffer->merge)) != NULL;) {
        fragment_put(&writer, item);
    }
    return buffer_bytes(&buffer->merged);
}

/* A write that replaces what it finds needs no more memory. Returns whether it fitted. */
static bool overwrite_row(struct row_buffer *buffer, struct buffered_row *row,
                          struct bytes fragment)
{
    if (fragment.size > row->room) {
        return false;
    }
    struct bytes merged = merge_fragments(buffer, first_fragment(row), fragment);
    if (merged.size > row->room) {
        return false;
    }
    bytes_copy_to(row->data + row->key_size, merged);
    row->size = (uint32_t)merged.size;
    return true;
}

static void extend_row(struct row_buffer *buffer, struct buffered_row *row, struct bytes fragment)
{
    if (RB_EMPTY(&row->items)) {
        if (overwrite_row(buffer, row, fragment)) {
            return;
        }
        index_items(buffer, row, first_fragment(row));
    }
    index_items(buffer, row, arena_copy(&buffer->arena, fragment));
    row->size += (uint32_t)fragment.size;
}

void row_buffer_put(struct row_buffer *buffer, struct bytes key, struct bytes fragment)
{
    ASSERT(key.size > 0 && key.size <= UINT16_MAX);
    ASSERT(fragment.size > 0 && fragment.size <= UINT32_MAX);
    if (buffer->count >= buffer->slot_count / 4 * 3) {
        grow_slots(buffer);
    }
    uint32_t hash = hash_key(buffer, key);
    struct row_slot *slot = find_slot(buffer, hash, key);
    if (slot->row_number != 0) {
        extend_row(buffer, buffer->rows[slot->row_number - 1], fragment);
    } else {
        add_row(buffer, key, fragment);
        *slot = (struct row_slot){hash, (uint32_t)buffer->count};
    }
}

struct buffered_row *row_buffer_find(const struct row_buffer *buffer, struct bytes key)
{
    if (buffer->count == 0) {
        return NULL;
    }
    uint32_t number = find_slot(buffer, hash_key(buffer, key), key)->row_number;
    return number != 0 ? buffer->rows[number - 1] : NULL;
}

/* The rows on either side of the place just before the key. */
static struct buffered_row *find_neighbour(struct row_buffer *buffer, struct bytes key, bool before)
{
    while (buffer->ordered_count < buffer->count) {
        RB_INSERT(row_tree, &buffer->tree, buffer->rows[buffer->ordered_count++]);
    }
    struct buffered_row *nearest = NULL;
    struct buffered_row *row = RB_ROOT(&buffer->tree);
    while (row != NULL) {
        bool is_before = bytes_compare(buffered_row_key(row), key) < 0;
        nearest = is_before == before ? row : nearest;
        row = is_before ? RB_RIGHT(row, link) : RB_LEFT(row, link);
    }
    return nearest;
}

struct buffered_row *row_buffer_first_from(struct row_buffer *buffer, struct bytes key)
{
    return find_neighbour(buffer, key, false);
}

struct buffered_row *row_buffer_last_before(struct row_buffer *buffer, struct bytes key)
{
    return find_neighbour(buffer, key, true);
}

struct buffered_row *buffered_row_step(struct buffered_row *row, bool backwards)
{
    return backwards ? RB_PREV(row_tree, NULL, row) : RB_NEXT(row_tree, NULL, row);
}

static int compare_row_pointers(const void *left, const void *right)
{
    return compare_rows(*(struct buffered_row *const *)left, *(struct buffered_row *const *)right);
}

struct buffered_row **row_buffer_sort(const struct row_buffer *buffer)
{
    struct buffered_row **sorted = memory_allocate((buffer->count + 1) * sizeof *sorted);
    bytes_copy_to(sorted, bytes_of(buffer->rows, buffer->count * sizeof *sorted));
    qsort(sorted, buffer->count, sizeof *sorted, compare_row_pointers);
    return sorted;
}

static const struct item *next_item(struct item_source *base)
{
    struct buffered_source *source = CONTAINER_OF(base, struct buffered_source, source);
    struct buffered_item *node = source->next;
    if (node == NULL) {
        return NULL;
    }
    source->next = RB_NEXT(item_tree, NULL, node);
    source->step_count++;
    return &node->item;
}

static const struct item *seek_item(struct item_source *base, const struct column *column)
{
    struct buffered_source *source = CONTAINER_OF(base, struct buffered_source, source);
    struct buffered_item first = {.item = {.column = *column, .timestamp = INT64_MAX}};
    source->next = RB_NFIND(item_tree, &source->row->items, &first);
    return next_item(base);
}

static void rewind_items(struct item_source *base)
{
    struct buffered_source *source = CONTAINER_OF(base, struct buffered_source, source);
    source->next = RB_MIN(item_tree, &source->row->items);
}

struct item_source *buffered_source_begin(struct buffered_source *source, struct buffered_row *row)
{
    source->step_count = 0;
    if (RB_EMPTY(&row->items)) {
        fragment_reader_init(&source->reader, first_fragment(row));
        return &source->reader.source;
    }
    source->source = (struct item_source){next_item, seek_item, rewind_items};
    source->row = row;
    rewind_items(&source->source);
    return &source->source;
}
