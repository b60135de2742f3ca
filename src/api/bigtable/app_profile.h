/* app_profile.h: which clusters serve a request, as its app profile decides. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_APP_PROFILE_H
#define ROWBOAT_API_BIGTABLE_APP_PROFILE_H

#include "instance_admin.pb-c.h"
#include "node/node.h"

#define DEFAULT_APP_PROFILE_ID "default"

enum access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_TRANSACTION, /* CheckAndMutateRow and ReadModifyWriteRow. */
};

struct profile_use {
    struct bytes instance;   /* The full name. */
    struct bytes profile_id; /* As the client sent it; empty means the default. */
    struct bytes row_key;    /* For row affinity; empty unless the request is for one key. */
    enum access_kind access;
};

/* Fails with NOT_FOUND if there is no such profile, and with FAILED_PRECONDITION if it forbids the
 * access. `arena` takes a few hundred bytes. */
bool app_profile_route(const struct node *node, const struct profile_use *use, struct arena *arena,
                       struct route *route, struct status *status);

/* The profile with this id, in `arena` and without its name. An instance that has yet to be stored
 * has only the default one. Returns NULL, with NOT_FOUND if there is none. */
Admin__AppProfile *app_profile_find(const struct catalog *catalog, const struct topology *topology,
                                    struct bytes instance, struct bytes id, struct arena *arena,
                                    struct status *status);

/* The default profile of an instance with that one cluster, or with NULL of an instance with
 * several. It lives in `arena`. */
Admin__AppProfile *app_profile_default(const struct topology_cluster *only_cluster,
                                       struct arena *arena);

bool app_profile_allows_transactions(const Admin__AppProfile *profile);

/* The deployment's cluster if it has just one, and otherwise NULL. */
const struct topology_cluster *app_profile_only_cluster(const struct topology *topology);

#endif
