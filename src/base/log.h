/* log.h: one line an event, from any thread. Pass users' bytes through bytes_quote(). */
#ifndef ROWBOAT_BASE_LOG_H
#define ROWBOAT_BASE_LOG_H

#include <stdio.h>

#include "base/macros.h"

struct logger {
    FILE *stream;     /* NULL discards the lines. */
    const char *name; /* Of the node that speaks. */
};

PRINTF_LIKE(3)
void log_line(const struct logger *logger, const char *level, const char *format, ...);

#define LOG_INFO(logger, ...) log_line(logger, "info", __VA_ARGS__)
#define LOG_WARNING(logger, ...) log_line(logger, "warning", __VA_ARGS__)
#define LOG_ERROR(logger, ...) log_line(logger, "error", __VA_ARGS__)

#endif
