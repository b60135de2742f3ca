/* traffic.h: clients that write without pause, and a record of what they were told. */
#ifndef ROWBOAT_TESTS_END_TO_END_TRAFFIC_H
#define ROWBOAT_TESTS_END_TO_END_TRAFFIC_H

#include "tests/end_to_end/site.h"

/* Each client takes turns at the kinds up to the last that it is given. */
enum write_kind {
    WRITE_NEW_ROW,   /* Two cells, in a row from "row-00000000" up. */
    WRITE_SUM,       /* To the row "sum". */
    WRITE_INCREMENT, /* To the row "increment". A deployment of several clusters refuses it. */
    WRITE_BALLAST,   /* 256 KiB, not audited, so that the write buffer fills and is flushed. */
    WRITE_KIND_COUNT,
};

struct traffic_source;

struct traffic_source *traffic_create(struct site *site, enum write_kind last_kind);
void traffic_destroy(struct traffic_source *traffic);

/* Adds clients of one node. A client never resends, and stops at its first error. */
void traffic_connect(struct traffic_source *traffic, const struct deployment_node *node);

/* Returns after so many more acknowledgements, with further writes under way. */
void traffic_run(struct traffic_source *traffic, size_t acknowledgement_count);

/* Waits for the writes under way, and disconnects every client. */
void traffic_finish(struct traffic_source *traffic);

/* NULL if no client has had one. */
const char *traffic_first_error(const struct traffic_source *traffic);

/* Reads everything from `node`, after traffic_finish(). Each acknowledged write must be there once,
 * and any other whole or not at all. Returns what is wrong, or "". */
const char *traffic_audit(const struct traffic_source *traffic, const struct deployment_node *node);

#endif
