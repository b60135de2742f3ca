#include "bench/workload.h"

#include <math.h>

#include "base/assert.h"
#include "base/memory.h"

#define ZIPFIAN_EXPONENT 0.99

const struct workload WORKLOADS[] = {
    {"fill", "write each row once; from row 0, create the table first", OPERATION_BATCH,
     ROWS_EACH_ONCE, 0},
    {"write", "write 1 cell", OPERATION_WRITE, ROWS_UNIFORM, 0},
    {"write-10", "write 10 cells of a row", OPERATION_WIDE_WRITE, ROWS_UNIFORM, 0},
    {"batch", "write 100 rows", OPERATION_BATCH, ROWS_UNIFORM, 0},
    {"conditional", "write a row if it exists", OPERATION_CONDITIONAL_WRITE, ROWS_UNIFORM, 0},
    {"increment", "increment one hot cell", OPERATION_INCREMENT, ROWS_ONE, 0},
    {"sum", "add to one hot aggregate", OPERATION_SUM, ROWS_ONE, 0},
    {"read", "read a row", OPERATION_READ, ROWS_UNIFORM, 0},
    {"ycsb-a", "half reads and half writes, on Zipfian rows", OPERATION_WRITE, ROWS_ZIPFIAN, 50},
    {"scan", "read 1,000 rows", OPERATION_SCAN, ROWS_UNIFORM, 0},
    {"filtered-scan", "match 100 of 1,000 rows by value", OPERATION_FILTERED_SCAN, ROWS_UNIFORM, 0},
    {0},
};

const struct workload *workload_find(const char *name)
{
    for (const struct workload *workload = WORKLOADS; workload->name != NULL; workload++) {
        if (strcmp(workload->name, name) == 0) {
            return workload;
        }
    }
    return NULL;
}

static uint32_t *shuffle_rows(struct row_span span, struct random *random)
{
    uint32_t *rows = memory_allocate_zeroed(span.count, sizeof *rows);
    for (uint32_t index = 0; index < span.count; index++) {
        uint64_t place = random_below(random, (uint64_t)index + 1);
        rows[index] = rows[place];
        rows[place] = span.first + index;
    }
    return rows;
}

void generator_init(struct generator *generator, const struct workload *workload,
                    struct row_span span, uint64_t seed)
{
    ASSERT(span.count > 0 && span.count % SCAN_ROWS == 0 && span.first % SCAN_ROWS == 0);
    *generator = (struct generator){.workload = workload, .random = {seed}, .span = span};
    generator->hot_row = (uint32_t)random_next(&generator->random);
    if (workload->kind == OPERATION_BATCH || workload->row_choice == ROWS_ZIPFIAN) {
        generator->shuffled_rows = shuffle_rows(span, &generator->random);
    }
}

void generator_free(struct generator *generator)
{
    free(generator->shuffled_rows);
}

/* Inverts the integral of the distribution, which is near enough to its sum when each rank takes
 * the unit interval around it. */
static uint32_t zipfian_rank(struct generator *generator)
{
    double power = 1 - ZIPFIAN_EXPONENT;
    double low = pow(0.5, power);
    double high = pow(generator->span.count + 0.5, power);
    double fraction = ldexp((double)random_next(&generator->random), -64);
    double rank = pow(low + fraction * (high - low), 1 / power) - 0.5;
    return MIN((uint32_t)rank, generator->span.count - 1);
}

static uint32_t choose_row(struct generator *generator)
{
    switch (generator->workload->row_choice) {
    case ROWS_ZIPFIAN:
        return generator->shuffled_rows[zipfian_rank(generator)];
    case ROWS_ONE:
        return generator->hot_row;
    default:
        return generator->span.first +
               (uint32_t)random_below(&generator->random, generator->span.count);
    }
}

/* A run of the shuffled rows, because etcd refuses a transaction that names a key twice. */
static void choose_batch(struct generator *generator, struct operation *operation)
{
    for (size_t index = 0; index < BATCH_ROWS; index++) {
        operation->rows[index] = generator->shuffled_rows[generator->position++];
    }
    if (generator->workload->row_choice != ROWS_EACH_ONCE) {
        generator->position =
            (uint32_t)random_below(&generator->random, generator->span.count - BATCH_ROWS + 1);
    }
}

/* A scan starts on a row that the filter passes, and ends within the table. */
static uint32_t choose_scan_start(struct generator *generator)
{
    uint32_t start_count = (generator->span.count - SCAN_ROWS) / FILTERED_SCAN_STEP + 1;
    uint32_t start = (uint32_t)random_below(&generator->random, start_count);
    return generator->span.first + start * FILTERED_SCAN_STEP;
}

bool generator_next(struct generator *generator, struct operation *operation)
{
    if (generator->position == generator->span.count) {
        return false;
    }
    bool reads = random_below(&generator->random, 100) < generator->workload->read_percent;
    operation->kind = reads ? OPERATION_READ : generator->workload->kind;
    operation->salt = random_next(&generator->random);
    if (operation->kind == OPERATION_BATCH) {
        choose_batch(generator, operation);
    } else if (operation->kind == OPERATION_SCAN || operation->kind == OPERATION_FILTERED_SCAN) {
        operation->rows[0] = choose_scan_start(generator);
    } else {
        operation->rows[0] = choose_row(generator);
    }
    return true;
}
