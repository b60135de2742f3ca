/* need.h: what a row of a method table asks of its caller. No I/O. */
#ifndef ROWBOAT_API_AUTH_NEED_H
#define ROWBOAT_API_AUTH_NEED_H

#include <protobuf-c/protobuf-c.h>

#include "api/auth/principal.h"
#include "base/arena.h"

/* How to get from a field of the request to the resource on which the role is needed. */
enum subject {
    SUBJECT_NAMED,
    SUBJECT_TABLE_OF_VIEW, /* Whoever may redefine a view can reach all of its table. */
    SUBJECT_OF_OPERATION,
    SUBJECT_TABLE_ID, /* Within the parent. */
};

/* A zeroed need refuses everybody. */
struct need {
    enum role role;
    enum subject subject;
    const char *fields[2]; /* Paths such as "table.name", which may pass through lists. */
};

/* NEED(READER, NAMED, "name"), for a table's row. */
#define NEED(role, subject, ...)        \
    {                                   \
        ROLE_##role, SUBJECT_##subject, \
        {                               \
            __VA_ARGS__                 \
        }                               \
    }
#define NEED_ONLY(role) NEED(role, NAMED, NULL)

/* The role is needed on every resource that the fields name, or on `parent` if they name none. That
 * is empty, for the deployment, unless the protocol gives one. Fails with PERMISSION_DENIED. */
bool need_check(const struct need *need, const struct principal *principal,
                const ProtobufCMessage *request, struct bytes parent, struct arena *arena,
                struct status *status);

#endif
