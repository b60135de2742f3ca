/* inspections.h: digests of rows, for `rowboat verify`.
 *
 * An inspection is an operation in the log, so every replica digests the rows as they stand at the
 * same position. It covers one short slice of a table. Its findings are not replicated state: each
 * replica keeps its own in memory, until later ones push them out. The catalog is inspected like a
 * table, whose rows are its saved pairs.
 *
 *   findings  the key at which the next slice starts, or nothing if this was the last; then, for
 *             each row that has cells, its key and two digests */
#ifndef ROWBOAT_NODE_MACHINE_INSPECTIONS_H
#define ROWBOAT_NODE_MACHINE_INSPECTIONS_H

#include "base/buffer.h"
#include "base/reader.h"

struct machine;

enum {
    INSPECTED_CATALOG_ID = 0 /* No table has this id. */
};

struct inspection {
    uint64_t ticket;   /* Random, and never 0. Names the findings. */
    uint32_t table_id; /* A table that does not exist has no rows. */
    int64_t now;       /* By which the age of cells is judged. */
    struct bytes start;
    struct bytes keys; /* If not empty, only these rows: in order, each after its size. */
};

struct row_digest {
    struct bytes key;
    uint64_t cells;  /* Of all that a read would return. Never 0. */
    uint64_t stamps; /* Changes when a cell is written, even with the value that it had. */
};

struct inspections {
    struct {
        uint64_t ticket;
        struct buffer findings;
    } kept[4];
    size_t next;
};

void inspection_encode(const struct inspection *inspection, struct buffer *output);

/* Borrows from the input. Returns false at its end, and if it is malformed. */
bool row_digest_next(struct reader *findings, struct row_digest *row);

void inspections_run(struct machine *machine, struct bytes encoded);

/* NULL if there are none. */
const struct buffer *inspections_find(const struct inspections *inspections, uint64_t ticket);

void inspections_free(struct inspections *inspections);

#endif
