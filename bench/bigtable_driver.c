#include "bench/bigtable_messages.h"
#include "bench/driver.h"

/* Field numbers, each after the name of its message. */
enum {
    MUTATE_ROWS_ENTRIES = 2,
    ENTRY_ROW_KEY = 1,
    ENTRY_MUTATIONS = 2,
    CHECK_AND_MUTATE_TRUE_MUTATIONS = 4,
    CHECK_AND_MUTATE_PREDICATE = 6,
    FILTER_VALUE_REGEX = 9,
    FILTER_CELLS_PER_COLUMN = 12,

    RESPONSE_ENTRIES = 1,
    ENTRY_STATUS = 2,
    STATUS_CODE = 1,
    RESPONSE_PREDICATE_MATCHED = 1,
};

static void put_first_row(const struct operation *operation, struct buffer *request)
{
    bigtable_put_row(request, BYTES_OF(operation_key(operation, operation->rows[0])));
}

static void put_cell(const struct operation *operation, uint32_t row, char qualifier,
                     struct buffer *request, uint32_t number)
{
    bigtable_put_set_cell(request, number, "a", bytes_of(&qualifier, 1),
                          BYTES_OF(operation_value(operation, row)));
}

static void put_latest_filter(struct buffer *request, uint32_t number)
{
    size_t filter = message_open(request, number);
    wire_put_varint(request, FILTER_CELLS_PER_COLUMN, 1);
    message_close(request, filter);
}

static void encode_create_table(const struct operation *operation, struct buffer *request)
{
    (void)operation;
    bigtable_put_create_table(request);
}

static void encode_write(const struct operation *operation, struct buffer *request)
{
    put_first_row(operation, request);
    put_cell(operation, operation->rows[0], '0', request, MUTATE_ROW_MUTATIONS);
}

static void encode_wide_write(const struct operation *operation, struct buffer *request)
{
    put_first_row(operation, request);
    for (uint32_t cell = 0; cell < WIDE_ROW_CELLS; cell++) {
        put_cell(operation, cell, (char)('0' + cell), request, MUTATE_ROW_MUTATIONS);
    }
}

static void encode_batch(const struct operation *operation, struct buffer *request)
{
    bigtable_put_table_name(request);
    for (size_t index = 0; index < BATCH_ROWS; index++) {
        uint32_t row = operation->rows[index];
        size_t entry = message_open(request, MUTATE_ROWS_ENTRIES);
        wire_put_bytes(request, ENTRY_ROW_KEY, BYTES_OF(operation_key(operation, row)));
        put_cell(operation, row, '0', request, ENTRY_MUTATIONS);
        message_close(request, entry);
    }
}

static void encode_conditional_write(const struct operation *operation, struct buffer *request)
{
    put_first_row(operation, request);
    put_cell(operation, operation->rows[0], '0', request, CHECK_AND_MUTATE_TRUE_MUTATIONS);
    put_latest_filter(request, CHECK_AND_MUTATE_PREDICATE);
}

static void encode_increment(const struct operation *operation, struct buffer *request)
{
    put_first_row(operation, request);
    bigtable_put_increment(request);
}

static void encode_sum(const struct operation *operation, struct buffer *request)
{
    put_first_row(operation, request);
    bigtable_put_add_to_cell(request, MUTATE_ROW_MUTATIONS);
}

static void encode_read(const struct operation *operation, struct buffer *request)
{
    bigtable_put_read(request, BYTES_OF(operation_key(operation, operation->rows[0])));
    put_latest_filter(request, READ_ROWS_FILTER);
}

static void encode_scan(const struct operation *operation, struct buffer *request)
{
    uint32_t first = operation->rows[0];
    bigtable_put_scan(request, BYTES_OF(operation_key(operation, first)),
                      BYTES_OF(operation_key(operation, first + SCAN_ROWS)));
}

static void encode_filtered_scan(const struct operation *operation, struct buffer *request)
{
    encode_scan(operation, request);
    size_t filter = message_open(request, READ_ROWS_FILTER);
    wire_put_bytes(request, FILTER_VALUE_REGEX, bytes_of_string(FILTERED_SCAN_PATTERN));
    message_close(request, filter);
}

static void check_batch(const struct operation *operation, struct bytes response,
                        struct answer *answer)
{
    (void)operation;
    struct reader reader = reader_of(response);
    struct wire_field entry;
    while (message_next(&reader, RESPONSE_ENTRIES, &entry)) {
        struct bytes status = message_find(entry.bytes, ENTRY_STATUS).bytes;
        answer_count(answer, message_find(status, STATUS_CODE).varint == 0);
    }
}

static void check_condition(const struct operation *operation, struct bytes response,
                            struct answer *answer)
{
    (void)operation;
    answer_count(answer, message_find(response, RESPONSE_PREDICATE_MATCHED).varint != 0);
}

static void check_increment(const struct operation *operation, struct bytes response,
                            struct answer *answer)
{
    (void)operation;
    answer_count(answer, bigtable_incremented_value(response) > 0);
}

/* Every row that is read has one small cell, and so one chunk. */
static void check_rows(const struct operation *operation, struct bytes response,
                       struct answer *answer)
{
    struct reader reader = reader_of(response);
    struct chunk chunk;
    while (bigtable_next_chunk(&reader, &chunk)) {
        answer_count_row(answer, operation, chunk.row_key, chunk.value);
        answer->wrong |= !chunk.commits_row;
    }
}

#define CREATE_TABLE BIGTABLE_ADMIN "CreateTable"
#define MUTATE_ROW BIGTABLE_DATA "MutateRow"
#define MUTATE_ROWS BIGTABLE_DATA "MutateRows"
#define CHECK_AND_MUTATE BIGTABLE_DATA "CheckAndMutateRow"
#define READ_MODIFY_WRITE BIGTABLE_DATA "ReadModifyWriteRow"
#define READ_ROWS BIGTABLE_DATA "ReadRows"

const struct driver BIGTABLE_DRIVER = {
    .name = "bigtable",
    .transport = &GRPC_TRANSPORT,
    .methods =
        {
            [OPERATION_CREATE_TABLE] = {CREATE_TABLE, encode_create_table, check_acknowledgement},
            [OPERATION_WRITE] = {MUTATE_ROW, encode_write, check_acknowledgement},
            [OPERATION_WIDE_WRITE] = {MUTATE_ROW, encode_wide_write, check_acknowledgement},
            [OPERATION_BATCH] = {MUTATE_ROWS, encode_batch, check_batch},
            [OPERATION_CONDITIONAL_WRITE] = {CHECK_AND_MUTATE, encode_conditional_write,
                                             check_condition},
            [OPERATION_INCREMENT] = {READ_MODIFY_WRITE, encode_increment, check_increment},
            [OPERATION_SUM] = {MUTATE_ROW, encode_sum, check_acknowledgement},
            [OPERATION_READ_COUNTER] = {READ_ROWS, encode_read, check_rows},
            [OPERATION_READ] = {READ_ROWS, encode_read, check_rows},
            [OPERATION_SCAN] = {READ_ROWS, encode_scan, check_rows},
            [OPERATION_FILTERED_SCAN] = {READ_ROWS, encode_filtered_scan, check_rows},
        },
};
