#include "api/tablestore/responses.h"

#include "api/bigtable/message.h"

#define CAPACITY_UNIT_SIZE (4 * KIB)

struct bytes response_pack(const ProtobufCMessage *message, struct arena *arena)
{
    uint8_t *packed = arena_allocate(arena, protobuf_c_message_get_packed_size(message));
    return bytes_of(packed, protobuf_c_message_pack(message, packed));
}

size_t response_cells_size(struct typed_cells cells)
{
    size_t size = 0;
    for (size_t index = 0; index < cells.count; index++) {
        size += cells.cells[index].name.size + typed_value_size(cells.cells[index].value);
    }
    return size;
}

Ots__ConsumedCapacity *response_consumed(size_t read_size, size_t written_size, struct arena *arena)
{
    Ots__CapacityUnit *units = message_create(&ots__capacity_unit__descriptor, arena);
    units->has_read = true;
    units->read = (int32_t)howmany(read_size, CAPACITY_UNIT_SIZE);
    units->has_write = true;
    units->write = (int32_t)howmany(written_size, CAPACITY_UNIT_SIZE);

    Ots__ConsumedCapacity *consumed = message_create(&ots__consumed_capacity__descriptor, arena);
    consumed->capacity_unit = units;
    return consumed;
}

Ots__RowResponse response_of_row(const struct row_answer *answer)
{
    Ots__RowResponse response = OTS__ROW_RESPONSE__INIT;
    response.consumed = answer->consumed;
    response.has_row = answer->has_row;
    response.row = field_of_bytes(answer->row);
    return response;
}

Ots__RowInBatchResponse *response_batch_row(const struct row_answer *answer, struct arena *arena)
{
    Ots__RowInBatchResponse *row = message_create(&ots__row_in_batch_response__descriptor, arena);
    row->is_ok = true;
    row->consumed = answer->consumed;
    row->has_row = answer->has_row;
    row->row = field_of_bytes(answer->row);
    return row;
}

Ots__RowInBatchResponse *response_failed_row(const struct status *failure, struct arena *arena)
{
    Ots__RowInBatchResponse *row = message_create(&ots__row_in_batch_response__descriptor, arena);
    row->error = ARENA_NEW(arena, Ots__Error);
    *row->error =
        error_describe(error_code_of(failure->code), arena_format(arena, "%s", failure->message));
    return row;
}

Ots__TableInBatchResponse response_batch_table(ProtobufCBinaryData name, size_t row_count,
                                               struct arena *arena)
{
    Ots__TableInBatchResponse table = OTS__TABLE_IN_BATCH_RESPONSE__INIT;
    table.table_name = name;
    table.n_rows = row_count;
    table.rows = ARENA_ARRAY(arena, Ots__RowInBatchResponse *, row_count);
    return table;
}
