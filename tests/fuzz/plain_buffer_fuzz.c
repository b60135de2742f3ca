/* plain_buffer_fuzz.c: a libFuzzer target. The values of a row that is accepted must encode to a
 * row that is accepted and encodes alike, and the checks of a write must survive it. The input is
 * also tried as a filter, which holds a value of its own. */
#include "api/bigtable/message.h"
#include "api/tablestore/filters.h"
#include "api/tablestore/row_plan.h"
#include "base/assert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put_values(struct buffer *output, struct plain_cells attributes)
{
    struct plain_writer writer = plain_writer_begin(output, (struct typed_cells){0});
    for (size_t index = 0; index < attributes.count; index++) {
        if (attributes.cells[index].content == PLAIN_VALUE) {
            plain_writer_add(&writer, &attributes.cells[index]);
        }
    }
    plain_writer_end(&writer);
}

static void check_round_trip(const struct plain_row *row, struct arena *arena)
{
    struct buffer first = {0};
    struct buffer second = {0};
    struct plain_row again;
    struct status status;
    put_values(&first, row->attributes);
    ASSERT(plain_buffer_decode(buffer_bytes(&first), arena, &again, &status));
    put_values(&second, again.attributes);
    ASSERT(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_free(&second);
    buffer_free(&first);
}

/* In a table whose key is the one STRING column "k". */
static void check_write(const struct plain_row *row, struct arena *arena)
{
    Ots__PrimaryKeySchema column = {
        .name = field_of_string("k"),
        .type = OTS__PRIMARY_KEY_TYPE__STRING,
    };
    Ots__TableOptions options = {
        .time_to_live = TIME_TO_LIVE_FOREVER,
        .deviation_cell_version_in_sec = INT64_MAX,
        .allow_update = true,
    };
    struct write_context context = {
        .schema.description = &(Ots__DescribeTableResponse){.table_options = &options},
        .schema.key_columns = (Ots__PrimaryKeySchema *[]){&column},
        .schema.key_count = 1,
        .arena = arena,
    };
    struct status status;
    struct edits edits;
    edits_parse(&context, OTS__OPERATION_TYPE__UPDATE, row, &edits, &status);

    struct primary_key key;
    if (primary_key_parse(&context.schema, row->key, true, arena, &key, &status)) {
        struct primary_key decoded;
        primary_key_decode(&context.schema, key.encoded, arena, &decoded);
        ASSERT(typed_value_compare(decoded.columns[0].value, key.columns[0].value) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct status status;
    struct plain_row row;
    if (plain_buffer_decode(bytes_of(data, size), &arena, &row, &status)) {
        check_round_trip(&row, &arena);
        check_write(&row, &arena);
    }
    struct read_filter filter;
    filters_parse_read_filter(bytes_of(data, size), &arena, &filter, &status);
    arena_free(&arena);
    return 0;
}
