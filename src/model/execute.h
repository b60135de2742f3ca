/* execute.h: runs a command at its place in the log, turning it into stamped fragments.
 *
 * Every replica must get the same result, so nothing here reads a clock or true randomness. */
#ifndef ROWBOAT_MODEL_EXECUTE_H
#define ROWBOAT_MODEL_EXECUTE_H

#include "model/catalog.h"
#include "model/row_change.h"

/* What the node supplies. */
struct executor_host {
    /* Never NULL. Valid until the next read or write. */
    struct cell_source *(*read_row)(void *context, const struct table *table, struct bytes key);
    uint64_t (*next_stamp)(void *context);
    void (*write_row)(void *context, uint32_t table_id, struct bytes key, struct bytes fragment);
    /* Returns false if the row has seen this idempotency token lately, and otherwise notes it. */
    bool (*claim_token)(void *context, uint32_t table_id, struct bytes key, struct bytes token);
};

/* Zero it and set the first fields. */
struct executor {
    const struct executor_host *host;
    void *context;
    const struct catalog *catalog;
    uint32_t cluster_id;
    int64_t now; /* The time of the entry. */

    /* For the code of each kind of command. */
    struct arena arena; /* Freed after each command. */
    struct row_change change;
    struct buffer fragment;
};

/* Appends the result that command.h describes. A command that fails changes nothing. */
bool execute_command(struct executor *executor, struct bytes encoded, struct buffer *result,
                     struct status *status);

void executor_free(struct executor *executor);

/* For the code of each kind of command: stamps `change` and writes it to the row. */
void executor_write_change(struct executor *executor, struct bytes key);

#endif
