/* task.h: an admin method, as a function of its request and the catalog. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_TASK_H
#define ROWBOAT_API_BIGTABLE_ADMIN_TASK_H

#include "api/bigtable/stored.h"
#include "model/topology.h"

struct task {
    const void *request; /* Of the method's type. */
    const struct catalog *catalog;
    const struct topology *topology;
    int64_t now;
    struct arena *arena;           /* Lasts for this run of the function. */
    struct catalog_change *change; /* NULL for a method that only reports. */

    struct buffer response; /* Encoded. Left empty, it is a message with no fields set. */
    const ProtobufCMessageDescriptor *response_type;
};

/* A function that edits runs again if another change gets in first, so it must not alter its
 * request. If it fails, its edits are dropped. */
typedef bool task_function(struct task *task, struct status *status);

/* Encodes the response at once, so it may borrow from anything. */
void task_respond(struct task *task, const ProtobufCMessage *response);

/* Turns the response into a finished long-running operation with that result. The operation is
 * named "operations/RESOURCE/TYPE", where TYPE is the short name of its metadata's type. */
void task_wrap_in_operation(struct task *task, const ProtobufCMessageDescriptor *metadata_type,
                            struct bytes resource);

/* Adds or replaces a resource. Returns the bytes that are stored. */
struct bytes task_store(struct task *task, enum name_kind kind, struct bytes name,
                        const ProtobufCMessage *resource);

/* Fills in INVALID_ARGUMENT for a required field of the request, and returns false. */
bool task_refuse_missing(const char *field_name, struct status *status);

/* Fills in FAILED_PRECONDITION for deleting from or of the named resource, and returns false. */
bool task_refuse_protected(struct bytes name, struct status *status);

#endif
