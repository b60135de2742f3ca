#include "api/tablestore/batch_shape.h"

#include "api/bigtable/message.h"
#include "api/tablestore/text.h"

bool batch_shape_add(struct batch_shape *shape, ProtobufCBinaryData table, size_t row_count,
                     struct status *status)
{
    struct bytes name = bytes_of_field(table);
    if (!text_check_table_name(name, status)) {
        return false;
    }
    shape->row_count += row_count;
    if (shape->row_count > shape->row_limit || shape->table_count == shape->row_limit) {
        return FAIL_INVALID(status, "Rows count exceeds the upper limit: %zu.", shape->row_limit);
    }
    for (size_t index = 0; index < shape->table_count; index++) {
        if (bytes_equal(shape->tables[index], name)) {
            return FAIL_INVALID(status, "Duplicated table name: '%s'.", text_show(name).text);
        }
    }
    shape->tables[shape->table_count++] = name;
    return true;
}
