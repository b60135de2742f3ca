/* message_fuzz.c: a libFuzzer target. The first byte picks a data request, and the rest is its
 * encoding. It must be refused, or become a filter, key set or command that the model accepts. */
#include "api/bigtable/data/mutations.h"
#include "api/bigtable/data/row_filter.h"
#include "api/bigtable/data/row_set.h"
#include "api/bigtable/message.h"
#include "base/assert.h"
#include "bigtable.pb-c.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A filter that compiles goes to other nodes and into the log, so it must decode again. */
static void check_filter(const Pb__RowFilter *source, struct arena *arena)
{
    const struct filter *filter = NULL;
    struct filter_program *program = NULL;
    struct status status;
    if (!row_filter_convert(source, arena, &filter, &status) || filter == NULL ||
        !filter_compile(filter, &program, &status)) {
        return;
    }
    struct buffer encoded = {0};
    filter_encode(filter, &encoded);
    struct reader reader = reader_of(buffer_bytes(&encoded));
    ASSERT(filter_decode(&reader, arena) != NULL && reader_finished(&reader));
    buffer_free(&encoded);
    filter_program_free(program);
}

static void check_read(const void *message, struct arena *arena)
{
    const Pb__ReadRowsRequest *request = message;
    check_filter(request->filter, arena);
    struct key_set rows;
    struct status status;
    if (row_set_convert(request->rows, arena, &rows, &status)) {
        for (size_t index = 1; index < rows.count; index++) {
            ASSERT(key_range_precedes(rows.ranges[index - 1], rows.ranges[index].start));
        }
    }
}

static void check_command(enum command_kind kind, struct mutation_list list, struct arena *arena)
{
    struct row_write row = {.key = bytes_of_string("key"), .list = list};
    struct command command = {.kind = kind, .table_id = 1, .rows = &row, .row_count = 1};
    struct buffer encoded = {0};
    command_encode(&command, &encoded);
    ASSERT(command_decode(buffer_bytes(&encoded), arena, &command));
    ASSERT(command.rows[0].list.count == list.count);
    buffer_free(&encoded);
}

static struct mutation_converter converter_of(struct arena *arena)
{
    static const struct family family = {.name = {(const uint8_t *)"f", 1}, .id = 2};
    static const struct table table = {
        .id = 1, .granularity_micros = MILLISECOND, .families = &family, .family_count = 1};
    return (struct mutation_converter){.table = &table, .arena = arena};
}

static void check_mutations(const void *message, struct arena *arena)
{
    const Pb__MutateRowRequest *request = message;
    struct mutation_converter converter = converter_of(arena);
    struct mutation_list list;
    struct status status;
    if (mutations_check_count(request->n_mutations, &status) &&
        mutations_convert(&converter, request->mutations, request->n_mutations, &list, &status)) {
        check_command(COMMAND_MUTATE_ROWS, list, arena);
    }
}

static void check_rules(const void *message, struct arena *arena)
{
    const Pb__ReadModifyWriteRowRequest *request = message;
    struct mutation_converter converter = converter_of(arena);
    struct mutation_list list;
    struct status status;
    if (mutations_check_count(request->n_rules, &status) &&
        mutations_convert_rules(&converter, request->rules, request->n_rules, &list, &status)) {
        check_command(COMMAND_READ_MODIFY_WRITE, list, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const ProtobufCMessageDescriptor *type;
        void (*check)(const void *message, struct arena *arena);
    } requests[] = {
        {&pb__read_rows_request__descriptor, check_read},
        {&pb__mutate_row_request__descriptor, check_mutations},
        {&pb__read_modify_write_row_request__descriptor, check_rules},
    };
    struct reader reader = reader_of(bytes_of(data, size));
    size_t choice = reader_byte(&reader) % COUNT_OF(requests);
    struct arena arena = {0};
    struct status status;
    const void *message = message_unpack(requests[choice].type, reader.rest, &arena, &status);
    if (message != NULL) {
        requests[choice].check(message, &arena);
    }
    arena_free(&arena);
    return 0;
}
