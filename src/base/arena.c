#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/assert.h"
#include "base/buffer.h"

#define ALIGNMENT sizeof(uint64_t)
#define SMALLEST_BLOCK_SIZE ((size_t)960) /* With its header, within malloc's per-thread cache. */
#define LARGEST_BLOCK_SIZE (64 * KIB)

struct arena_block {
    struct arena_block *next;
    size_t capacity;
    size_t used;
    uint8_t data[];
};

static void free_blocks(struct arena_block *block)
{
    while (block != NULL) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks;
    if (kept == NULL || kept->capacity > LARGEST_BLOCK_SIZE) {
        arena_free(arena);
        return;
    }
    free_blocks(kept->next);
    ASAN_POISON_MEMORY_REGION(kept->data, kept->used);
    kept->next = NULL;
    kept->used = 0;
    arena->size = kept->capacity;
}

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    size_t usual = MIN(MAX(arena->size * 2, SMALLEST_BLOCK_SIZE), LARGEST_BLOCK_SIZE);
    bool dedicated = needed > MIN(usual, LARGEST_BLOCK_SIZE / 4);
    size_t capacity = dedicated ? needed : usual;

    struct arena_block *block = memory_allocate(sizeof *block + capacity);
    block->capacity = capacity;
    block->used = 0;
    ASAN_POISON_MEMORY_REGION(block->data, capacity);
    arena->size += capacity;

    /* A block for one large allocation goes second, so that the first goes on being filled. */
    struct arena_block **place = dedicated && arena->blocks ? &arena->blocks->next : &arena->blocks;
    block->next = *place;
    *place = block;
    return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    ASSERT(size < SIZE_MAX / 2);
    size_t padded = roundup(size, ALIGNMENT);
    struct arena_block *block = arena->blocks;
    if (block == NULL || block->capacity - block->used < padded) {
        block = add_block(arena, padded);
    }
    uint8_t *memory = block->data + block->used;
    block->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_allocate_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t total = 0;
    bool overflowed = __builtin_mul_overflow(count, size, &total);
    ASSERT(!overflowed);
    return memset(arena_allocate(arena, total), 0, total);
}

struct bytes arena_copy(struct arena *arena, struct bytes source)
{
    uint8_t *copy = arena_allocate(arena, source.size + 1);
    bytes_copy_to(copy, source);
    copy[source.size] = '\0';
    return bytes_of(copy, source.size);
}

struct bytes arena_keep(struct arena *arena, struct buffer *buffer)
{
    struct bytes copy = arena_copy(arena, buffer_bytes(buffer));
    buffer_free(buffer);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    ASSERT(length >= 0);

    char *text = arena_allocate(arena, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_quote(struct arena *arena, struct bytes value)
{
    char *text = arena_allocate_zeroed(arena, value.size + 1, strlen("\\xNN"));
    char *end = text;
    for (size_t index = 0; index < value.size; index++) {
        end = stpcpy(end, bytes_quote(bytes_of(&value.data[index], 1)).text);
    }
    return text;
}
