/* scan_query.c: the answering node keeps nothing, so each question carries the whole scan.
 *
 *     question   the head (see routing.c), with the next few ranges
 *                byte: reversed; varint: row limit; progress
 *                byte: whether there is a filter; the filter
 *     answer     uint64: the size of the chunks; the chunks
 *                varint: the number of ranges finished; progress
 *     progress   sized bytes: last key; byte: met a large row; four varints: the counts */
#include "api/bigtable/data/scan_query.h"

#include "api/bigtable/data/routing.h"

enum {
    MAX_QUESTION_RANGES = 512 /* A slice gets no further. */
};

static void put_progress(const struct scan *scan, struct buffer *output)
{
    buffer_put_bytes(output, buffer_bytes(&scan->last_key));
    buffer_put_byte(output, scan->met_large_row);
    buffer_put_varint(output, scan->counts.rows_seen);
    buffer_put_varint(output, scan->counts.rows_returned);
    buffer_put_varint(output, scan->counts.cells_seen);
    buffer_put_varint(output, scan->counts.cells_returned);
}

static void read_progress(struct reader *reader, struct scan *scan)
{
    buffer_assign(&scan->last_key, reader_bytes(reader));
    scan->met_large_row = reader_byte(reader) != 0;
    scan->counts.rows_seen = reader_varint(reader);
    scan->counts.rows_returned = reader_varint(reader);
    scan->counts.cells_seen = reader_varint(reader);
    scan->counts.cells_returned = reader_varint(reader);
}

void scan_query_write_question(const struct scan *scan, struct buffer *question)
{
    struct key_set next = scan->rows;
    next.count = MIN(next.count, MAX_QUESTION_RANGES);
    if (scan->reversed) {
        next.ranges += scan->rows.count - next.count;
    }
    question_put_head(question, scan->table_id, next);
    buffer_put_byte(question, scan->reversed);
    buffer_put_varint(question, scan->row_limit);
    put_progress(scan, question);
    buffer_put_byte(question, scan->filter != NULL);
    if (scan->filter != NULL) {
        filter_encode(scan->filter, question);
    }
}

static bool read_question(struct bytes question, struct arena *arena, struct scan *scan,
                          struct status *status)
{
    struct reader reader = reader_of(question);
    question_read_head(&reader, arena, &scan->table_id, &scan->rows);
    scan->reversed = reader_byte(&reader) != 0;
    scan->row_limit = reader_varint(&reader);
    read_progress(&reader, scan);
    if (reader_byte(&reader) != 0) {
        scan->filter = filter_decode(&reader, arena);
    }
    if (!reader_finished(&reader)) {
        return question_fail_unreadable(status);
    }
    return scan->filter == NULL || filter_compile(scan->filter, &scan->program, status);
}

static bool write_answer(struct scan *scan, struct node *node, struct buffer *answer,
                         struct status *status)
{
    size_t size_offset = answer->size;
    buffer_put_uint64(answer, 0);
    size_t chunks_offset = answer->size;
    size_t range_count = scan->rows.count;
    if (!scan_slice(scan, node, FULL_SLICE_SIZE, answer, status)) {
        return false;
    }
    uint64_t size = htobe64(answer->size - chunks_offset);
    memcpy(answer->data + size_offset, &size, sizeof size);
    buffer_put_varint(answer, range_count - scan->rows.count);
    put_progress(scan, answer);
    return true;
}

bool scan_query_answer(void *node, struct bytes question, struct buffer *answer,
                       struct status *status)
{
    struct arena arena = {0};
    struct scan scan = {0};
    bool answered =
        read_question(question, &arena, &scan, status) && write_answer(&scan, node, answer, status);
    scan_free(&scan);
    arena_free(&arena);
    return answered;
}

bool scan_query_take_answer(struct scan *scan, struct bytes answer, struct bytes *chunks,
                            struct status *status)
{
    struct reader reader = reader_of(answer);
    *chunks = reader_take(&reader, reader_uint64(&reader));
    scan_drop_ranges(scan, reader_bounded(&reader, scan->rows.count));
    read_progress(&reader, scan);
    return reader_finished(&reader) || question_fail_unreadable(status);
}
