/* get_row.c: reading rows by their keys. */
#include "api/bigtable/message.h"
#include "api/tablestore/readers.h"
#include "api/tablestore/responses.h"
#include "api/tablestore/selection.h"

static bool read_key(const struct read_context *context, const struct selection *selection,
                     ProtobufCBinaryData buffer, struct row_answer *answer, struct status *status)
{
    struct arena *arena = context->arena;
    struct primary_key key;
    if (!primary_key_parse_buffer(&context->schema, bytes_of_field(buffer), arena, &key, status)) {
        return false;
    }
    struct cell_source *cells = store_read_row(node_store(context->node), context->schema.table,
                                               key.encoded, node_time(context->node));
    struct selector selector = {.selection = selection};
    bool read = selector_add_row(&selector, &key, cells, status);
    *answer = (struct row_answer){
        .consumed = response_consumed(MAX(selector.scanned_size, 1), 0, arena),
        .has_row = true,
        .row = arena_keep(arena, &selector.rows),
    };
    selector_free(&selector);
    return read;
}

bool read_one_row(const struct read_context *context, const void *message, struct buffer *output,
                  struct status *status)
{
    const Ots__GetRowRequest *request = message;
    struct selection selection;
    struct row_answer answer;
    if (!error_check_no_transaction(request->transaction_id, status) ||
        !selection_parse(&context->schema, SELECTION_REQUEST_OF(request), context->arena,
                         &selection, status) ||
        !read_key(context, &selection, request->primary_key, &answer, status)) {
        return false;
    }
    Ots__RowResponse response = response_of_row(&answer);
    message_pack(&response.base, output);
    return true;
}

/* A key that does not match the schema fails only its own row. */
static bool read_listed_row(const struct read_context *context, const struct selection *selection,
                            ProtobufCBinaryData key, Ots__RowInBatchResponse **row_out,
                            struct status *status)
{
    struct row_answer answer;
    struct status failure;
    if (read_key(context, selection, key, &answer, &failure)) {
        *row_out = response_batch_row(&answer, context->arena);
    } else if (failure.code == STATUS_INVALID_KEY) {
        *row_out = response_failed_row(&failure, context->arena);
    } else {
        *status = failure;
        return false;
    }
    return true;
}

bool read_listed_rows(const struct read_context *context, const void *message,
                      struct buffer *output, struct status *status)
{
    const Ots__TableInBatchGetRowRequest *request = message;
    struct selection selection;
    if (!selection_parse(&context->schema, SELECTION_REQUEST_OF(request), context->arena,
                         &selection, status)) {
        return false;
    }
    Ots__TableInBatchResponse response =
        response_batch_table(request->table_name, request->n_primary_key, context->arena);
    size_t size = 0;
    for (size_t index = 0; index < request->n_primary_key; index++) {
        Ots__RowInBatchResponse **row = &response.rows[index];
        if (!read_listed_row(context, &selection, request->primary_key[index], row, status)) {
            return false;
        }
        size += (*row)->row.len;
        if (!selection_check_response_size(size, status)) {
            return false;
        }
    }
    message_pack(&response.base, output);
    return true;
}
