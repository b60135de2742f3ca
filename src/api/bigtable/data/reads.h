/* reads.h: the two calls that read. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_READS_H
#define ROWBOAT_API_BIGTABLE_DATA_READS_H

#include "api/bigtable/call.h"

#define MAX_READ_REQUEST_SIZE (512 * KIB)

void handle_read_rows(struct call *call);
void handle_sample_row_keys(struct call *call);

/* A query_handler, whose context is the node. */
bool sample_query_answer(void *node, struct bytes question, struct buffer *answer,
                         struct status *status);

#endif
