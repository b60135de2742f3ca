/* get_range.c: one page of a range of rows. */
#include "api/bigtable/message.h"
#include "api/tablestore/readers.h"
#include "api/tablestore/responses.h"
#include "api/tablestore/selection.h"

#define MAX_PAGE_SIZE (4 * MIB)

enum {
    MAX_PAGE_ROWS = 5000
};

struct page {
    const struct read_context *context;
    size_t limit;
    struct selector selector;
    size_t scanned_count;
    struct arena keys;        /* Holds the current row's. */
    struct buffer next_start; /* A PlainBuffer, or empty if the range is finished. */
};

static bool is_full(const struct page *page)
{
    return page->selector.row_count >= page->limit || page->selector.scanned_size >= MAX_PAGE_SIZE;
}

/* A full page still passes over deleted rows, so as not to promise more when there is none. */
static bool ends_before(const struct page *page, struct cell_source *cells)
{
    return page->scanned_count == MAX_PAGE_ROWS || (is_full(page) && cells->next(cells) != NULL);
}

static bool fill(struct page *page, struct key_range range, bool backward, struct status *status)
{
    const struct read_context *context = page->context;
    struct store *store = node_store(context->node);
    store_begin_scan(store, context->schema.table, range, backward, node_time(context->node));
    struct bytes row_key;
    struct cell_source *cells = NULL;
    for (; (cells = store_next_row(store, &row_key)) != NULL; page->scanned_count++) {
        struct primary_key key;
        arena_reset(&page->keys);
        primary_key_decode(&context->schema, row_key, &page->keys, &key);
        if (ends_before(page, cells)) {
            plain_buffer_put_result(&page->next_start, primary_key_cells(&key),
                                    (struct typed_cells){0});
            break;
        }
        if (!is_full(page) && !selector_add_row(&page->selector, &key, cells, status)) {
            return false;
        }
    }
    return true;
}

static void pack_page(const struct page *page, struct buffer *output)
{
    Ots__GetRangeResponse response = OTS__GET_RANGE_RESPONSE__INIT;
    response.consumed =
        response_consumed(MAX(page->selector.scanned_size, 1), 0, page->context->arena);
    response.rows = field_of_bytes(buffer_bytes(&page->selector.rows));
    response.has_next_start_primary_key = page->next_start.size > 0;
    response.next_start_primary_key = field_of_bytes(buffer_bytes(&page->next_start));
    message_pack(&response.base, output);
}

static bool check_request(const Ots__GetRangeRequest *request, struct status *status)
{
    if (request->has_limit && request->limit <= 0) {
        return FAIL_INVALID(status, "The limit must be greater than 0.");
    }
    if (request->direction != OTS__DIRECTION__FORWARD &&
        request->direction != OTS__DIRECTION__BACKWARD) {
        return FAIL_INVALID(status, "Invalid direction: %d.", request->direction);
    }
    return error_check_no_transaction(request->transaction_id, status);
}

bool read_row_range(const struct read_context *context, const void *message, struct buffer *output,
                    struct status *status)
{
    const Ots__GetRangeRequest *request = message;
    bool backward = request->direction == OTS__DIRECTION__BACKWARD;
    struct selection selection;
    struct typed_range range;
    if (!check_request(request, status) ||
        !selection_parse(&context->schema, SELECTION_REQUEST_OF(request), context->arena,
                         &selection, status) ||
        !primary_key_parse_range(&context->schema,
                                 bytes_of_field(request->inclusive_start_primary_key),
                                 bytes_of_field(request->exclusive_end_primary_key), backward,
                                 context->arena, &range, status)) {
        return false;
    }
    struct page page = {
        .context = context,
        .limit = request->has_limit ? (size_t)request->limit : MAX_PAGE_ROWS,
        .selector.selection = &selection,
    };
    bool filled = range.is_empty || fill(&page, range.keys, backward, status);
    if (filled) {
        pack_page(&page, output);
    }
    selector_free(&page.selector);
    arena_free(&page.keys);
    buffer_free(&page.next_start);
    return filled;
}
