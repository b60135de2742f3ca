/* scan_query.h: a slice of a scan, taken in another cluster. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_SCAN_QUERY_H
#define ROWBOAT_API_BIGTABLE_DATA_SCAN_QUERY_H

#include "api/bigtable/data/scan.h"

void scan_query_write_question(const struct scan *scan, struct buffer *question);

/* A query_handler, whose context is the node. */
bool scan_query_answer(void *node, struct bytes question, struct buffer *answer,
                       struct status *status);

/* Advances the scan as scan_slice() would have. The chunks are borrowed from the answer. */
bool scan_query_take_answer(struct scan *scan, struct bytes answer, struct bytes *chunks,
                            struct status *status);

#endif
