/* rows.h: the admin methods that concern a table's rows, and so wait for the clusters. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_ROWS_H
#define ROWBOAT_API_BIGTABLE_ADMIN_ROWS_H

#include "api/bigtable/call.h"

void handle_drop_row_range(struct call *call);
void handle_generate_consistency_token(struct call *call);
void handle_check_consistency(struct call *call);

#endif
