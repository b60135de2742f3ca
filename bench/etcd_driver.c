/* etcd_driver.c: a cell is a key, and a write of several is a transaction. Reads are linearizable,
 * as they are by default. etcd has no tables, counters or filters on values. */
#include "bench/driver.h"
#include "bench/message.h"

/* Field numbers, each after the name of its message. */
enum {
    PUT_KEY = 1,
    PUT_VALUE = 2,
    RANGE_KEY = 1,
    RANGE_END = 2,
    TRANSACTION_COMPARE = 1,
    TRANSACTION_SUCCESS = 2,
    STEP_PUT = 2,
    COMPARE_RESULT = 1,
    COMPARE_KEY = 3,
    COMPARE_VERSION = 4,

    RESPONSE_SUCCEEDED = 2,
    RESPONSE_STEPS = 3,
    RESPONSE_PAIRS = 2,
    PAIR_KEY = 1,
    PAIR_VALUE = 5,
};

enum {
    RESULT_GREATER = 1
};

static void put_pair(const struct operation *operation, uint32_t row, struct buffer *request)
{
    wire_put_bytes(request, PUT_KEY, BYTES_OF(operation_key(operation, row)));
    wire_put_bytes(request, PUT_VALUE, BYTES_OF(operation_value(operation, row)));
}

static void put_step(const struct operation *operation, uint32_t row, struct buffer *request)
{
    size_t step = message_open(request, TRANSACTION_SUCCESS);
    size_t put = message_open(request, STEP_PUT);
    put_pair(operation, row, request);
    message_close(request, put);
    message_close(request, step);
}

static void encode_write(const struct operation *operation, struct buffer *request)
{
    put_pair(operation, operation->rows[0], request);
}

static void encode_wide_write(const struct operation *operation, struct buffer *request)
{
    for (uint32_t cell = 0; cell < WIDE_ROW_CELLS; cell++) {
        put_step(operation, operation->rows[0] * WIDE_ROW_CELLS + cell, request);
    }
}

static void encode_batch(const struct operation *operation, struct buffer *request)
{
    for (size_t index = 0; index < BATCH_ROWS; index++) {
        put_step(operation, operation->rows[index], request);
    }
}

static void encode_conditional_write(const struct operation *operation, struct buffer *request)
{
    size_t compare = message_open(request, TRANSACTION_COMPARE);
    wire_put_varint(request, COMPARE_RESULT, RESULT_GREATER);
    wire_put_bytes(request, COMPARE_KEY, BYTES_OF(operation_key(operation, operation->rows[0])));
    wire_put_varint(request, COMPARE_VERSION, 0);
    message_close(request, compare);
    put_step(operation, operation->rows[0], request);
}

static void encode_read(const struct operation *operation, struct buffer *request)
{
    wire_put_bytes(request, RANGE_KEY, BYTES_OF(operation_key(operation, operation->rows[0])));
}

static void encode_scan(const struct operation *operation, struct buffer *request)
{
    encode_read(operation, request);
    wire_put_bytes(request, RANGE_END,
                   BYTES_OF(operation_key(operation, operation->rows[0] + SCAN_ROWS)));
}

static void check_transaction(const struct operation *operation, struct bytes response,
                              struct answer *answer)
{
    (void)operation;
    answer_count(answer, message_find(response, RESPONSE_SUCCEEDED).varint != 0);
}

static void check_batch(const struct operation *operation, struct bytes response,
                        struct answer *answer)
{
    (void)operation;
    struct reader reader = reader_of(response);
    struct wire_field step;
    while (message_next(&reader, RESPONSE_STEPS, &step)) {
        answer_count(answer, true);
    }
}

static void check_pairs(const struct operation *operation, struct bytes response,
                        struct answer *answer)
{
    struct reader reader = reader_of(response);
    struct wire_field pair;
    while (message_next(&reader, RESPONSE_PAIRS, &pair)) {
        answer_count_row(answer, operation, message_find(pair.bytes, PAIR_KEY).bytes,
                         message_find(pair.bytes, PAIR_VALUE).bytes);
    }
}

#define PUT "/etcdserverpb.KV/Put"
#define RANGE "/etcdserverpb.KV/Range"
#define TRANSACTION "/etcdserverpb.KV/Txn"

const struct driver ETCD_DRIVER = {
    .name = "etcd",
    .transport = &GRPC_TRANSPORT,
    .methods =
        {
            [OPERATION_WRITE] = {PUT, encode_write, check_acknowledgement},
            [OPERATION_WIDE_WRITE] = {TRANSACTION, encode_wide_write, check_transaction},
            [OPERATION_BATCH] = {TRANSACTION, encode_batch, check_batch},
            [OPERATION_CONDITIONAL_WRITE] = {TRANSACTION, encode_conditional_write,
                                             check_transaction},
            [OPERATION_READ] = {RANGE, encode_read, check_pairs},
            [OPERATION_SCAN] = {RANGE, encode_scan, check_pairs},
        },
};
