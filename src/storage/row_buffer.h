/* row_buffer.h: the changes to rows that have yet to be flushed. It never shrinks.
 *
 * Rows are found by hash, and put in order only when something asks for order. Once nothing more is
 * put, one other thread may call row_buffer_sort() and read items while the loop does the rest. */
#ifndef ROWBOAT_STORAGE_ROW_BUFFER_H
#define ROWBOAT_STORAGE_ROW_BUFFER_H

#include "base/arena.h"
#include "base/containers.h"
#include "model/fragment.h"
#include "model/merge.h"

struct buffered_item;
struct row_slot;

struct buffered_row {
    RB_ENTRY(buffered_row) link;
    RB_HEAD(item_tree, buffered_item) items; /* Empty while the row is one small fragment. */
    uint32_t size;                           /* Of all fragments that are held; at most 4 GiB. */
    uint16_t room;                           /* For a fragment to replace the first one. */
    uint16_t key_size;
    uint8_t data[]; /* The stored row key, then the first fragment. */
};

/* A zeroed buffer is empty. Set the seed, so that clients cannot choose keys that collide. */
struct row_buffer {
    uint64_t seed;
    size_t count;

    /* The rest is private. */
    struct arena arena;
    struct buffered_row **rows; /* In order of arrival. */
    size_t capacity;
    struct row_slot *slots;
    size_t slot_count;
    RB_HEAD(row_tree, buffered_row) tree;
    size_t ordered_count; /* The first rows are in the tree. */
    struct merge merge;
    struct buffer merged;
};

void row_buffer_free(struct row_buffer *buffer);

/* The memory that it uses, and that sorting it will. */
size_t row_buffer_size(const struct row_buffer *buffer);

/* Copies its arguments. */
void row_buffer_put(struct row_buffer *buffer, struct bytes key, struct bytes fragment);

/* These return NULL if there is no such row. */
struct buffered_row *row_buffer_find(const struct row_buffer *buffer, struct bytes key);
struct buffered_row *row_buffer_first_from(struct row_buffer *buffer, struct bytes key);
struct buffered_row *row_buffer_last_before(struct row_buffer *buffer, struct bytes key);
struct buffered_row *buffered_row_step(struct buffered_row *row, bool backwards);

/* All `count` rows in order. The caller frees the array. */
struct buffered_row **row_buffer_sort(const struct row_buffer *buffer);

static inline struct bytes buffered_row_key(const struct buffered_row *row)
{
    return bytes_of(row->data, row->key_size);
}

struct buffered_source {
    size_t step_count; /* Items given, of a row that was written more than once. */

    /* The rest is private. */
    struct item_source source;
    struct buffered_row *row;
    struct buffered_item *next;
    struct fragment_reader reader;
};

/* The row's items, whose bytes last until the next put. */
struct item_source *buffered_source_begin(struct buffered_source *source, struct buffered_row *row);

#endif
