/* writes.h: the four calls that write. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_WRITES_H
#define ROWBOAT_API_BIGTABLE_DATA_WRITES_H

#include "api/bigtable/call.h"

void handle_mutate_row(struct call *call);
void handle_mutate_rows(struct call *call);
void handle_check_and_mutate_row(struct call *call);
void handle_read_modify_write_row(struct call *call);

#endif
