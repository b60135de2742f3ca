/* typed_execute.h: runs COMMAND_TYPED_WRITE. */
#ifndef ROWBOAT_MODEL_TYPED_EXECUTE_H
#define ROWBOAT_MODEL_TYPED_EXECUTE_H

#include "model/execute.h"

/* Appends an outcome for each row. */
void typed_execute(struct executor *executor, const struct table *table,
                   const struct command *command, struct buffer *result);

#endif
