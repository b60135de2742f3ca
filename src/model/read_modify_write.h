/* read_modify_write.h: appends and increments. */
#ifndef ROWBOAT_MODEL_READ_MODIFY_WRITE_H
#define ROWBOAT_MODEL_READ_MODIFY_WRITE_H

#include "model/execute.h"

/* Applies the rules in one pass over the row, and appends the new cells to `result`. */
bool read_modify_write(struct executor *executor, const struct table *table,
                       const struct row_write *row, struct buffer *result, struct status *status);

#endif
