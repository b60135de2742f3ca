/* reports.h: this node's part in a survey. */
#ifndef ROWBOAT_NODE_REPORTS_H
#define ROWBOAT_NODE_REPORTS_H

#include "node/parts.h"
#include "node/survey.h"

void report_make(struct node *node, struct node_report *report);

/* Serves CALL_REPORT. */
bool report_answer(struct node *node, struct bytes question, struct buffer *answer,
                   struct status *status);

/* Returns false if the answer is malformed. */
bool report_decode(struct bytes answer, struct node_report *report);

#endif
