/* amendment.h: a change of membership, which takes several steps. */
#ifndef ROWBOAT_NODE_AMENDMENT_H
#define ROWBOAT_NODE_AMENDMENT_H

#include "node/parts.h"
#include "node/waits.h"

struct amendment;

typedef void amendment_step(struct amendment *amendment);

/* Changes a copy of the topology, and perhaps adds other edits, or refuses. */
typedef bool amendment_planner(struct amendment *amendment, struct topology *topology,
                               struct catalog_change *change, struct status *status);

/* A step that fails ends the amendment, with that failure. */
struct amendment {
    struct node *node;
    struct arena arena;
    /* What it is about, as far as its kind needs. */
    const char *name;
    const struct node_config *member;
    struct bytes table_name;
    uint64_t released_version;
    uint32_t subject_id;
    bool may_lose_writes;

    /* The rest is private. */
    struct request *request;
    struct request step;
    struct wait wait;
    amendment_planner *planner;
    uint64_t catalog_version; /* That the last edit made. */
    bool (*is_done)(const struct amendment *amendment);
    const char *timeout_message;
    amendment_step *next;
};

/* Copies the name. Begin a step at once. */
struct amendment *amendment_create(struct node *node, const char *name, struct request *request);

/* These end the amendment. Success has the encoded topology as its result. */
void amendment_succeed(struct amendment *amendment);
void amendment_fail(struct amendment *amendment, const struct status *failure);

/* For a step of the caller's own: a request whose success leads to `next`. */
struct request *amendment_step_to(struct amendment *amendment, amendment_step *next);

/* Edits the catalog, and goes on once this node has applied the edit. */
void amendment_edit(struct amendment *amendment, amendment_planner *planner, amendment_step *next);

/* Goes on once every cluster has all that any of them did before it applied the last edit. */
void amendment_gather(struct amendment *amendment, amendment_step *next);

/* Fails with DEADLINE_EXCEEDED, and the message, if `is_done` takes too long. */
void amendment_await(struct amendment *amendment, bool (*is_done)(const struct amendment *),
                     const char *timeout_message, amendment_step *next);

/* Whether the cluster is known to have the last edit, which then outlives the loss of the home. */
bool amendment_has_reached(const struct amendment *amendment, uint32_t cluster_id);

/* Succeeds once the last edit has reached every cluster but the subject. */
void amendment_succeed_everywhere(struct amendment *amendment);

/* These fail with NOT_FOUND if the topology has none of the amendment's name. */
bool amendment_find_node(const struct amendment *amendment, struct topology *topology,
                         struct topology_node **node_out, struct status *status);
bool amendment_find_cluster(const struct amendment *amendment, struct topology *topology,
                            struct topology_cluster **cluster_out, struct status *status);

#endif
