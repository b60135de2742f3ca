/* stored_row.h: the items of one row in the database, across its segments. */
#ifndef ROWBOAT_STORAGE_STORED_ROW_H
#define ROWBOAT_STORAGE_STORED_ROW_H

#include "model/fragment.h"
#include "storage/cursor.h"

/* A zeroed one is ready for stored_row_begin(), and can be reused. */
struct stored_row {
    struct item_source source;

    /* The rest is private. */
    struct cursor *cursor;
    struct bytes row;
    bool ended;
    struct fragment_reader reader;
    struct buffer target;
};

/* The cursor is on the row's first segment, and will be left on one of its segments or just after
 * them. Borrows the stored row key, which must lie outside the cursor. */
void stored_row_begin(struct stored_row *stored, struct cursor *cursor, struct bytes row);

void stored_row_free(struct stored_row *stored);

/* Fails the database if the reader ended early. */
void stored_row_check_fragment(struct database *database, const struct fragment_reader *reader);

#endif
