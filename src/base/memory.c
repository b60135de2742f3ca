#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (memory == NULL) {
        fputs("rowboat: out of memory; stopping. No acknowledged write is lost.\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return memory;
}

void *memory_allocate(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *memory_allocate_zeroed(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    if (array != NULL && needed <= *capacity) {
        return array;
    }
    size_t doubled = MAX(*capacity * 2, 8);
    *capacity = MAX(doubled, needed);
    return checked(reallocarray(array, *capacity, element_size));
}

char *memory_copy_string(const char *text)
{
    return checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
