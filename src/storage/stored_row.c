#include "storage/stored_row.h"

#include "storage/keys.h"

void stored_row_check_fragment(struct database *database, const struct fragment_reader *reader)
{
    if (reader->input.failed) {
        database_report_damage(database, "a row cannot be decoded");
    }
}

static void enter_segment(struct stored_row *stored)
{
    const struct segment *segment = &stored->cursor->segment;
    stored->ended = !bytes_starts_with(segment->key, stored->row);
    if (!stored->ended) {
        fragment_reader_init(&stored->reader, segment->fragment);
    }
}

static const struct item *next_item(struct item_source *source)
{
    struct stored_row *stored = CONTAINER_OF(source, struct stored_row, source);
    while (!stored->ended) {
        const struct item *item = fragment_next(&stored->reader);
        if (item != NULL) {
            return item;
        }
        stored_row_check_fragment(stored->cursor->database, &stored->reader);
        cursor_next(stored->cursor);
        enter_segment(stored);
    }
    return NULL;
}

/* Moves to the segment in which the column starts, unless that is this one. */
static void seek_segment(struct stored_row *stored, const struct column *column)
{
    struct bytes target = key_of_column(&stored->target, stored->row, column);
    if (!cursor_surely_holds(stored->cursor, target)) {
        cursor_seek_before(stored->cursor, target);
        enter_segment(stored);
    }
}

static const struct item *seek_item(struct item_source *source, const struct column *column)
{
    struct stored_row *stored = CONTAINER_OF(source, struct stored_row, source);
    if (!stored->ended) {
        seek_segment(stored, column);
    }
    const struct item *item = next_item(source);
    while (item != NULL && column_compare(&item->column, column) < 0) {
        item = next_item(source);
    }
    return item;
}

static void rewind_items(struct item_source *source)
{
    struct stored_row *stored = CONTAINER_OF(source, struct stored_row, source);
    cursor_seek(stored->cursor, stored->row);
    enter_segment(stored);
}

void stored_row_begin(struct stored_row *stored, struct cursor *cursor, struct bytes row)
{
    stored->source = (struct item_source){next_item, seek_item, rewind_items};
    stored->cursor = cursor;
    stored->row = row;
    enter_segment(stored);
}

void stored_row_free(struct stored_row *stored)
{
    buffer_free(&stored->target);
}
