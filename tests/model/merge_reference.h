/* merge_reference.h: the merge rule as one sentence, sharing no code with the product's.
 *
 * A cluster's rows equal what applying all the changes it has received, in stamp order, would give.
 */
#ifndef ROWBOAT_TESTS_MODEL_MERGE_REFERENCE_H
#define ROWBOAT_TESTS_MODEL_MERGE_REFERENCE_H

#include "model/command.h"
#include "model/table.h"

/* Sets, deletes and aggregate inputs. They name families by key, and have concrete timestamps. */
struct stamped_change {
    uint64_t stamp;
    struct mutation_list list;
};

struct plain_cell {
    const struct family *family;
    struct bytes qualifier;
    int64_t timestamp;
    struct bytes value; /* Of a plain family, or a sketch. */
    int64_t total;      /* Of an aggregate of integers. */
};

/* One row of one table. A zeroed one is empty, and can be reused. */
struct plain_row {
    struct plain_cell *cells; /* In read order. */
    size_t count;
    size_t capacity;
    struct stamped_change *changes;
    size_t change_count;
    size_t change_capacity;
    struct arena sketches;
};

/* Copies a list as a client would send it into the form that a change has. */
struct mutation_list plain_list_resolve(struct mutation_list list, const struct table *table,
                                        int64_t now, struct arena *arena);

/* Borrows the change's list. The order of arrival does not matter. */
void plain_row_receive(struct plain_row *row, struct stamped_change change);

/* Works out the cells that a reader sees at `now`. They borrow from the table. */
void plain_row_read(struct plain_row *row, const struct table *table, int64_t now);

/* The newest cell of a column, or NULL. */
const struct plain_cell *plain_row_find(const struct plain_row *row, struct bytes family,
                                        struct bytes qualifier);

/* Whether the source has exactly the row's cells, from the one at `first` on. */
bool plain_row_matches(const struct plain_row *row, size_t first, struct cell_source *source,
                       struct status *difference);

void plain_row_clear(struct plain_row *row);
void plain_row_free(struct plain_row *row);

#endif
