/* row_view.h: a row's items as the cells that readers see.
 *
 * Hides what is deleted, what belongs to a dropped family and what garbage collection condemns. */
#ifndef ROWBOAT_MODEL_ROW_VIEW_H
#define ROWBOAT_MODEL_ROW_VIEW_H

#include "model/cell.h"
#include "model/merge.h"
#include "model/table.h"

/* Fetches the bytes of an item with a `value_id`. They last until the next fetch. */
typedef struct bytes value_loader(void *context, const struct item *item);

struct row_view {
    struct cell_source cells;
    struct merge merge;

    /* The rest is private. */
    value_loader *load_value;
    void *context;
    const struct table *table;
    int64_t now;
    const struct family *family;
    const struct item *item;
    struct cell cell;
    uint64_t newer_count;
    bool ended;
};

void row_view_init(struct row_view *view, value_loader *load_value, void *context);
void row_view_free(struct row_view *view);

/* Starts on a row. Borrows the table and the sources. */
void row_view_begin(struct row_view *view, const struct table *table,
                    struct item_source *const *sources, size_t source_count, int64_t now);

/* Of the last cell. */
static inline uint64_t row_view_stamp(const struct row_view *view)
{
    return view->item->stamp;
}

/* In place of reading a row that has just begun: appends a fragment of the tombstones that would
 * remove its condemned cells, which is empty if there are none. */
void row_view_condemn(struct row_view *view, struct buffer *fragment);

#endif
