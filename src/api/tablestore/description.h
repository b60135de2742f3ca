/* description.h: checks what clients ask of a table, and builds its description. No I/O.
 *
 * A description borrows from the requests that made it. Failures are INVALID_ARGUMENT. */
#ifndef ROWBOAT_API_TABLESTORE_DESCRIPTION_H
#define ROWBOAT_API_TABLESTORE_DESCRIPTION_H

#include "api/tablestore/typed_table.h"

/* Returns a description that lives in `arena`, or NULL. */
Ots__DescribeTableResponse *description_create(const Ots__CreateTableRequest *request, int64_t now,
                                               struct arena *arena, struct status *status);

bool description_update(Ots__DescribeTableResponse *description,
                        const Ots__UpdateTableRequest *request, int64_t now, struct status *status);

#endif
