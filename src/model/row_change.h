/* row_change.h: turns mutations of one row, which apply in order, into a fragment with one stamp.
 *
 * A tombstone spares items with its own stamp, so what a later mutation deletes or overwrites is
 * left out of the fragment here. */
#ifndef ROWBOAT_MODEL_ROW_CHANGE_H
#define ROWBOAT_MODEL_ROW_CHANGE_H

#include "model/command.h"
#include "model/merge.h"
#include "model/table.h"

/* A zeroed one is ready for row_change_begin(), and can be reused. */
struct row_change {
    const struct table *table;
    int64_t server_timestamp;

    /* The rest is private. */
    struct item *items;
    size_t count;
    size_t capacity;
    struct arena states; /* Of aggregate inputs. */
    struct buffer scratch;
    struct merge merge;
};

void row_change_begin(struct row_change *change, const struct table *table, int64_t now);

/* Checks a set, a delete or an aggregate input against the schema. Borrows its bytes. */
bool row_change_add(struct row_change *change, const struct mutation *mutation,
                    struct status *status);

/* Appends the fragment, which is empty if no mutation has an effect. */
void row_change_finish(struct row_change *change, uint64_t stamp, struct buffer *fragment);

void row_change_free(struct row_change *change);

/* Fails with NOT_FOUND if there is no such family, or INVALID_ARGUMENT if it is an aggregate. */
bool row_change_find_plain_family(const struct table *table, struct bytes name,
                                  const struct family **family_out, struct status *status);

#endif
