/* operations.h: turns each kind of operation into effects. */
#ifndef ROWBOAT_NODE_MACHINE_OPERATIONS_H
#define ROWBOAT_NODE_MACHINE_OPERATIONS_H

#include "node/machine/machine.h"

/* Connects the machine's executor to it. */
void operations_init(struct machine *machine);

/* An operation that fails has no effect. */
bool operation_run(struct machine *machine, enum operation_kind kind, struct bytes argument,
                   struct buffer *result, struct status *status);

#endif
