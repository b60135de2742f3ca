/* memory.h: heap allocation that never returns NULL. Release with free().
 *
 * Every size that a client or a peer controls is checked against a limit before it gets here, so a
 * failure means that the machine is out of memory. The process then stops: a replica may not skip
 * work, and all that it acknowledged is in its log. */
#ifndef ROWBOAT_BASE_MEMORY_H
#define ROWBOAT_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Uninitialised. */
NEVER_NULL void *memory_allocate(size_t size);
NEVER_NULL void *memory_allocate_zeroed(size_t count, size_t size);

/* Makes room for at least `needed` elements in `array`, which may be NULL, and returns it. */
NEVER_NULL void *memory_grow(void *array, size_t *capacity, size_t needed, size_t element_size);

NEVER_NULL char *memory_copy_string(const char *text);
NEVER_NULL PRINTF_LIKE(1) char *memory_format(const char *format, ...);

/* One zeroed object. */
#define NEW(type) ((type *)memory_allocate_zeroed(1, sizeof(type)))

#endif
