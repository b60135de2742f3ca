/* arena.h: memory for things that die together. Used from one thread at a time. */
#ifndef ROWBOAT_BASE_ARENA_H
#define ROWBOAT_BASE_ARENA_H

#include "base/bytes.h"
#include "base/memory.h"

struct arena_block;
struct buffer;

/* A zeroed arena is empty. */
struct arena {
    struct arena_block *blocks; /* The one being filled comes first. */
    size_t size;                /* Bytes taken from the heap. */
};

/* Frees every allocation and leaves the arena empty and usable. */
void arena_free(struct arena *arena);

/* The same, but keeps one block for the next use. */
void arena_reset(struct arena *arena);

/* Uninitialised, and aligned for pointers and 64-bit numbers. */
NEVER_NULL void *arena_allocate(struct arena *arena, size_t size);
NEVER_NULL void *arena_allocate_zeroed(struct arena *arena, size_t count, size_t size);

/* The copy is followed by a NUL that its size does not count. */
struct bytes arena_copy(struct arena *arena, struct bytes source);
NEVER_NULL PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

/* As bytes_quote(), but never cut short. */
NEVER_NULL char *arena_quote(struct arena *arena, struct bytes value);

/* Copies the buffer's contents, as above, and frees the buffer. */
struct bytes arena_keep(struct arena *arena, struct buffer *buffer);

/* Zeroed objects. */
#define ARENA_NEW(arena, type) ARENA_ARRAY(arena, type, 1)
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate_zeroed(arena, count, sizeof(type)))

#endif
