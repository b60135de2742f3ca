/* cell.h: a row as readers see it. */
#ifndef ROWBOAT_MODEL_CELL_H
#define ROWBOAT_MODEL_CELL_H

#include "base/bytes.h"

struct cell {
    struct bytes family; /* Its name. */
    struct bytes qualifier;
    int64_t timestamp;
    struct bytes value; /* A large one has a size but no data until it is loaded. */
    struct bytes label; /* Empty unless a filter has applied one. */
    /* These differ between two cells of one pass over a row exactly when their families, or their
     * columns, differ. They are never 0. */
    uint32_t family_number;
    uint32_t column_number;
};

/* The cells of one row in read order: by family name, then qualifier, then newest first. A cell's
 * bytes are valid until the next call other than `load_value`. */
struct cell_source {
    /* NULL at the end of the row. */
    const struct cell *(*next)(struct cell_source *source);

    /* Passes over the older versions in the column of the last cell. */
    void (*skip_column)(struct cell_source *source);

    /* Passes over all cells before that column; never moves backwards. The arguments may point
     * into the last cell. Skips and seeks take time that does not grow with what they pass. */
    void (*seek)(struct cell_source *source, struct bytes family, struct bytes qualifier);

    /* Starts another pass over the same cells. */
    void (*rewind)(struct cell_source *source);

    /* The value of the last cell, for when it has a size but no data. */
    struct bytes (*load_value)(struct cell_source *source);
};

#endif
