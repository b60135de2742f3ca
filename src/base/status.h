/* status.h: why something failed.
 *
 * A function that can fail returns false and fills in the status that is its last argument. It
 * leaves the status alone when it succeeds. */
#ifndef ROWBOAT_BASE_STATUS_H
#define ROWBOAT_BASE_STATUS_H

#include <stdbool.h>

#include "base/macros.h"

/* Numbered as gRPC numbers them. The numbers are stored and sent. */
enum status_code {
    STATUS_OK = 0,
    STATUS_CANCELLED = 1,
    STATUS_UNKNOWN = 2, /* A write that may or may not have been applied. */
    STATUS_INVALID_ARGUMENT = 3,
    STATUS_DEADLINE_EXCEEDED = 4,
    STATUS_NOT_FOUND = 5,
    STATUS_ALREADY_EXISTS = 6,
    STATUS_PERMISSION_DENIED = 7,
    STATUS_RESOURCE_EXHAUSTED = 8,
    STATUS_FAILED_PRECONDITION = 9,
    STATUS_ABORTED = 10,
    STATUS_OUT_OF_RANGE = 11,
    STATUS_UNIMPLEMENTED = 12,
    STATUS_INTERNAL = 13,
    STATUS_UNAVAILABLE = 14, /* Not applied, and never will be: clients resend on this code. */
    STATUS_DATA_LOSS = 15,
    STATUS_UNAUTHENTICATED = 16,
};

#define STATUS_CODE_COUNT ((size_t)STATUS_UNAUTHENTICATED + 1)

struct status {
    enum status_code code;
    char message[508];
};

/* As gRPC spells it, such as "NOT_FOUND". */
const char *status_code_name(enum status_code code);

PRINTF_LIKE(3)
void status_set(struct status *status, enum status_code code, const char *format, ...);

/* Puts "context: " before the message, as an error travels up. */
PRINTF_LIKE(2) void status_add_context(struct status *status, const char *format, ...);

/* For `return FAIL(status, STATUS_NOT_FOUND, "...");` */
#define FAIL(status, code, ...) (status_set(status, code, __VA_ARGS__), false)

#endif
