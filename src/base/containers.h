/* containers.h: intrusive lists (TAILQ) and ordered trees (RB), from libbsd. */
#ifndef ROWBOAT_BASE_CONTAINERS_H
#define ROWBOAT_BASE_CONTAINERS_H

#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>

#include "base/assert.h"

/* TAILQ_REMOVE, for an element that is freed while the list lives on. The static analyser cannot
 * tell by itself that the head no longer points to it. */
#define TAILQ_UNLINK(head, element, field)      \
    do {                                        \
        TAILQ_REMOVE(head, element, field);     \
        ASSERT(TAILQ_FIRST(head) != (element)); \
    } while (0)

/* Defines a tree's functions for one file. RB_GENERATE_STATIC needs a macro that Linux lacks. */
#define RB_DEFINE(name, type, field, compare) \
    RB_GENERATE_INTERNAL(name, type, field, compare, __attribute__((unused)) static)

#endif
