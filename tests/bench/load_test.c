/* load_test.c: the load generator scores no wrong answer, and chooses rows as it says. */
#include "bench/driver.h"
#include "bench/message.h"
#include "bench/workload.h"
#include "tests/support/test.h"

enum {
    ROW_COUNT = 10000
};

/* Answers a filtered scan from row 20 with `count` rows, whose keys and values may be shifted. */
static bool scan_is_right(uint32_t count, uint32_t key_shift, uint32_t value_shift)
{
    struct operation scan = {.kind = OPERATION_FILTERED_SCAN, .rows = {20}};
    struct answer answer = {0};
    for (uint32_t index = 0; index < count; index++) {
        uint32_t row = scan.rows[0] + index * FILTERED_SCAN_STEP;
        answer_count_row(&answer, &scan, BYTES_OF(operation_key(&scan, row + key_shift)),
                         BYTES_OF(operation_value(&scan, row + value_shift)));
    }
    return answer_is_right(&answer, &scan);
}

TEST(load, a_scan_needs_exactly_its_rows)
{
    cr_assert(scan_is_right(100, 0, 0));
    cr_assert_not(scan_is_right(0, 0, 0));
    cr_assert_not(scan_is_right(99, 0, 0));
    cr_assert_not(scan_is_right(101, 0, 0));
    cr_assert_not(scan_is_right(100, 1, 0));
    cr_assert_not(scan_is_right(100, 0, 1));
}

static bool counter_is_right(struct bytes value)
{
    struct operation read = {.kind = OPERATION_READ_COUNTER, .counter_total = 5};
    struct answer answer = {0};
    answer_count_row(&answer, &read, BYTES_OF(operation_key(&read, 0)), value);
    return answer_is_right(&answer, &read);
}

TEST(load, a_counter_needs_its_exact_total)
{
    cr_assert(counter_is_right(LITERAL("\0\0\0\0\0\0\0\5")));
    cr_assert_not(counter_is_right(LITERAL("\0\0\0\0\0\0\0\6")));
    cr_assert_not(counter_is_right(BYTES_EMPTY));
}

/* `last_entry` is the last of a MutateRowsResponse whose other entries all succeeded. */
static bool batch_is_right(struct bytes last_entry)
{
    struct buffer response = {0};
    for (size_t index = 1; index <= BATCH_ROWS; index++) {
        wire_put_bytes(&response, 1, index < BATCH_ROWS ? BYTES_EMPTY : last_entry);
    }
    struct operation batch = {.kind = OPERATION_BATCH};
    struct answer answer = {0};
    BIGTABLE_DRIVER.methods[OPERATION_BATCH].check(&batch, buffer_bytes(&response), &answer);
    buffer_free(&response);
    return answer_is_right(&answer, &batch);
}

TEST(load, one_failed_row_fails_a_batch)
{
    cr_assert(batch_is_right(BYTES_EMPTY));
    cr_assert_not(batch_is_right(LITERAL("\x12\x02\x08\x05"))); /* status { code: NOT_FOUND } */
}

TEST(load, filling_writes_each_row_once_and_out_of_order)
{
    struct generator generator;
    generator_init(&generator, workload_find("fill"), (struct row_span){0, ROW_COUNT}, 1);
    bool written[ROW_COUNT] = {0};
    size_t count = 0;
    size_t in_place_count = 0;
    for (struct operation batch; generator_next(&generator, &batch);) {
        for (size_t index = 0; index < BATCH_ROWS; index++) {
            uint32_t row = batch.rows[index];
            CHECK(row < ROW_COUNT && !written[row], "row %u", row);
            written[row] = true;
            in_place_count += row == count++;
        }
    }
    cr_assert_eq(count, ROW_COUNT);
    cr_assert_lt(in_place_count, 10);
    generator_free(&generator);
}

TEST(load, workloads_keep_to_their_span)
{
    struct row_span span = {.first = 5 * ROW_COUNT, .count = ROW_COUNT};
    const char *names[] = {"fill", "write", "batch", "ycsb-a", "scan"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        struct generator generator;
        generator_init(&generator, workload_find(names[index]), span, 1);
        struct operation operation;
        for (size_t count = 0; count < 1000 && generator_next(&generator, &operation); count++) {
            uint32_t row = operation.rows[0];
            uint32_t end = row + (operation.kind == OPERATION_SCAN ? SCAN_ROWS : 1);
            CHECK(row >= span.first && end <= span.first + span.count, "%s", names[index]);
        }
        generator_free(&generator);
    }
}

/* Zipf's law with YCSB's exponent gives the first of 10,000 rows 9.8% of the operations. */
TEST(load, ycsb_a_is_half_reads_with_a_hot_row)
{
    struct generator generator;
    generator_init(&generator, workload_find("ycsb-a"), (struct row_span){0, ROW_COUNT}, 1);
    size_t read_count = 0;
    size_t hot_count = 0;
    for (size_t index = 0; index < 10000; index++) {
        struct operation operation;
        generator_next(&generator, &operation);
        read_count += operation.kind == OPERATION_READ;
        hot_count += operation.rows[0] == generator.shuffled_rows[0];
    }
    cr_assert(read_count > 4800 && read_count < 5200, "%zu", read_count);
    cr_assert(hot_count > 900 && hot_count < 1150, "%zu", hot_count);
    generator_free(&generator);
}
