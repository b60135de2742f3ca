#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <time.h>

/* Paths and libraries' messages may hold line breaks, which would pass for another event. */
static void blank_controls(char *text)
{
    for (; *text != '\0'; text++) {
        if (iscntrl((unsigned char)*text)) {
            *text = ' ';
        }
    }
}

void log_line(const struct logger *logger, const char *level, const char *format, ...)
{
    if (logger->stream == NULL) {
        return;
    }

    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    blank_controls(message);

    struct timespec now;
    struct tm calendar;
    char date[sizeof "YYYY-MM-DDThh:mm:ss"];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &calendar));

    fprintf(logger->stream, "%s.%03ldZ %s %s: %s\n", date, now.tv_nsec / 1000000, level,
            logger->name, message);
    fflush(logger->stream);
}
