/* admin.h: POST /admin, through which the operator commands work.
 *
 *   request  format version, call, arguments
 *   answer   format version, status code, then the result or the failure's message
 *
 * Names and addresses are a size and bytes, and numbers are varints. */
#ifndef ROWBOAT_API_CONSOLE_ADMIN_H
#define ROWBOAT_API_CONSOLE_ADMIN_H

#include "net/http.h"
#include "node/node.h"

#define ADMIN_PATH "/admin"

enum {
    ADMIN_FORMAT_VERSION = 1
};

/* The numbers are sent. node/membership.h describes the first seven. */
enum admin_call {
    ADMIN_ADD_MEMBER = 0,          /* Name, cluster, and the gRPC, HTTP and peer addresses. */
    ADMIN_ADD_CLUSTER = 1,         /* The same. */
    ADMIN_REMOVE_MEMBER = 2,       /* Name. */
    ADMIN_TRANSFER_LEADERSHIP = 3, /* Name. */
    ADMIN_REMOVE_CLUSTER = 4,      /* Name, and 1 if writes may be lost. */
    ADMIN_MOVE_HOME = 5,           /* Cluster. */
    ADMIN_MOVE_TABLE = 6,          /* Cluster, table. */
    ADMIN_GATHER = 7,              /* See node_gather(). */
    /* The result is the node's time, the encoded topology, and each table's name, id and owner. */
    ADMIN_DESCRIBE = 8,
    /* The result is the index of an entry that follows all that the cluster has acknowledged. */
    ADMIN_CATCH_UP = 9,
    ADMIN_EXPORT = 10,         /* The receiver's number, and its message. See node_export(). */
    ADMIN_INSPECT = 11,        /* A cluster's id, and an inspection. See node/inspection.h. */
    ADMIN_FETCH_FINDINGS = 12, /* A node's id, and a ticket. */
    ADMIN_CALL_COUNT,
};

/* The caller has checked that an admin of the deployment sent the request. */
void admin_serve(struct node *node, struct http_request *request, struct bytes body);

#endif
