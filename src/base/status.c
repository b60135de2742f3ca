#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

void status_set(struct status *status, enum status_code code, const char *format, ...)
{
    status->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
}

void status_add_context(struct status *status, const char *format, ...)
{
    struct status cause = *status;
    char context[sizeof status->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    status_set(status, cause.code, "%s: %s", context, cause.message);
}
