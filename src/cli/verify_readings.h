/* verify_readings.h: collects every node's digests of a slice of a table, row by row. */
#ifndef ROWBOAT_CLI_VERIFY_READINGS_H
#define ROWBOAT_CLI_VERIFY_READINGS_H

#include "cli/remote.h"
#include "node/machine/inspections.h"

/* A node, as far as it has answered. */
struct witness {
    const struct topology_node *node;
    bool silent; /* It failed to answer, and is asked no more. */
    struct status cause;
    uint64_t cells; /* Its digest of the row that is being visited; 0 if it lacks the row. */

    /* The rest is private. */
    struct buffer findings;
    struct reader rows;
    struct row_digest head;
    bool has_head;
};

struct readings {
    struct remote *remote;
    const struct topology *topology;
    struct witness witnesses[MAX_NODES]; /* In the order of the topology's nodes. */
};

/* `fingerprint` changes if any node's digests of the row do. */
typedef void row_visitor(void *context, struct bytes key, uint64_t fingerprint);

/* Borrows its arguments. */
struct readings *readings_create(struct remote *remote, const struct topology *topology);
void readings_destroy(struct readings *readings);

/* Visits, in order, the rows that any node has in the slice that begins at `start`, and moves that
 * on to the next slice. Returns whether there is one. Ignores the inspection's ticket and start. */
bool readings_take_slice(struct readings *readings, struct inspection inspection,
                         struct buffer *start, row_visitor *visit, void *context);

#endif
