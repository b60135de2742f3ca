/* calls.h: questions to another node that are safe to ask twice. services.h answers them. */
#ifndef ROWBOAT_NODE_CALLS_H
#define ROWBOAT_NODE_CALLS_H

#include "node/parts.h"

/* The numbers are sent. */
enum call_kind {
    CALL_QUERY = 0,           /* A query kind, then its question. See node_query(). */
    CALL_CATALOG_VERSION = 1, /* The version, with every change that has been acknowledged. */
    CALL_STABILITY = 2,       /* See tokens.h. */
    CALL_REPORT = 3,          /* See survey.h. */
    CALL_TRANSFER = 4,        /* The id of the node that is to lead. */
    CALL_FINDINGS = 5,        /* See inspection.h. */
    CALL_LAST = CALL_FINDINGS,
};

struct call_options {
    enum call_kind kind;
    struct bytes question; /* Copied. */
    uint32_t cluster_id;   /* Whose leader is asked, or 0 to ask `node_id`. */
    uint32_t node_id;
    int64_t patience;
};

struct calls *calls_create(void);

/* Requests must have been cancelled. */
void calls_destroy(struct calls *calls);

/* The result is the answer. Fails with UNAVAILABLE if none comes. */
void calls_ask(struct node *node, const struct call_options *options, struct request *request);

void calls_receive(struct node *node, const struct topology_node *sender, struct bytes message);
void calls_review(struct node *node);

#endif
