/* macros.h: units, and the few macros that C leaves out. */
#ifndef ROWBOAT_BASE_MACROS_H
#define ROWBOAT_BASE_MACROS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Times and durations are microseconds throughout. */
#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define DAY (24 * (60 * MINUTE))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of which `pointer` is the field `member`. */
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer) - (offsetof(type, member))))

/* -1, 0 or 1, as `left` is below, equal to or above `right`. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#endif
