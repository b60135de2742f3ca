/* mutate_rows.c: MutateRows, as one command.
 *
 * A malformed entry fails the whole call before anything is written. Any other fault belongs to its
 * entry, and the call ends OK: Go's client resends every entry of a call that fails. */
#include "api/bigtable/data/writes.h"

#include "api/bigtable/data/features.h"
#include "api/bigtable/data/row_set.h"
#include "api/bigtable/data/write_plan.h"
#include "base/protobuf_wire.h"
#include "bigtable.pb-c.h"

#define RESPONSE_SIZE MIB

/* Field numbers of MutateRowsResponse, its Entry, and google.rpc.Status. */
enum {
    RESPONSE_ENTRIES = 1,
    ENTRY_INDEX = 1,
    ENTRY_STATUS = 2,
    RPC_STATUS_CODE = 1,
    RPC_STATUS_MESSAGE = 2,
};

/* Java's client heeds no factor outside this range, and no period under a second. */
#define FASTEST_FACTOR 1.3
#define SLOWEST_FACTOR 0.7
#define RATE_PERIOD_SECONDS 1

/* Between these the factor falls evenly, so that senders slow before the node holds them back. */
#define EASY_PRESSURE 0.4
#define HARD_PRESSURE 0.8

struct batch {
    /* The entries that were kept out of the command, written as its row failures are. */
    struct buffer refusals;
    bool reports_rate;
};

/* Walks a list of row failures alongside the rows. */
struct failure_cursor {
    struct reader reader;
    size_t row;
    bool has_failure;
    size_t failed_row;
    struct status failure;
};

static void find_next_failure(struct failure_cursor *cursor)
{
    cursor->has_failure =
        command_next_row_failure(&cursor->reader, &cursor->failed_row, &cursor->failure);
}

/* Moves past one row. Returns its failure, valid until the next call, or NULL. */
static const struct status *take_outcome(struct failure_cursor *cursor)
{
    if (cursor->row == 0 || (cursor->has_failure && cursor->failed_row < cursor->row)) {
        find_next_failure(cursor);
    }
    size_t row = cursor->row++;
    return cursor->has_failure && cursor->failed_row == row ? &cursor->failure : NULL;
}

/* The status is there even when it is empty, since Go's client crashes without it. */
static void put_entry(struct buffer *output, size_t index, const struct status *failure)
{
    struct bytes message = failure != NULL ? bytes_of_string(failure->message) : BYTES_EMPTY;
    size_t status_size = 0;
    if (failure != NULL) {
        status_size = wire_varint_size(RPC_STATUS_CODE, failure->code) +
                      wire_bytes_size(RPC_STATUS_MESSAGE, message.size);
    }
    wire_put_header(output, RESPONSE_ENTRIES,
                    wire_varint_size(ENTRY_INDEX, index) +
                        wire_bytes_size(ENTRY_STATUS, status_size));
    wire_put_varint(output, ENTRY_INDEX, index);
    wire_put_header(output, ENTRY_STATUS, status_size);
    if (failure != NULL) {
        wire_put_varint(output, RPC_STATUS_CODE, failure->code);
        wire_put_bytes(output, RPC_STATUS_MESSAGE, message);
    }
}

static double rate_factor(double pressure)
{
    double strain = (pressure - EASY_PRESSURE) / (HARD_PRESSURE - EASY_PRESSURE);
    return FASTEST_FACTOR - (FASTEST_FACTOR - SLOWEST_FACTOR) * MIN(MAX(strain, 0), 1);
}

/* Encoded messages that follow each other merge, so this adds a field to the response. */
static void put_rate_limit(struct buffer *output, double pressure)
{
    Pb__Duration period = PB__DURATION__INIT;
    period.seconds = RATE_PERIOD_SECONDS;
    Pb__RateLimitInfo info = PB__RATE_LIMIT_INFO__INIT;
    info.period = &period;
    info.factor = rate_factor(pressure);
    Pb__MutateRowsResponse response = PB__MUTATE_ROWS_RESPONSE__INIT;
    response.rate_limit_info = &info;
    message_pack(&response.base, output);
}

static void answer(struct call *call, struct bytes result)
{
    const Pb__MutateRowsRequest *request = call->message;
    const struct batch *batch = call->state;
    struct failure_cursor refused = {.reader = reader_of(buffer_bytes(&batch->refusals))};
    struct failure_cursor executed = {.reader = reader_of(result)};

    for (size_t index = 0; index < request->n_entries;) {
        struct buffer *output = call_begin_message(call);
        size_t full_size = output->size + RESPONSE_SIZE;
        for (; index < request->n_entries && output->size < full_size; index++) {
            const struct status *refusal = take_outcome(&refused);
            put_entry(output, index, refusal != NULL ? refusal : take_outcome(&executed));
        }
        if (batch->reports_rate) {
            put_rate_limit(output, node_pressure(call->node));
        }
        call_end_message(call);
    }
    call_finish(call);
}

static bool convert_entry(struct write_plan *plan, const Pb__MutateRowsRequest__Entry *entry,
                          struct row_write *row, struct status *status)
{
    row->key = bytes_of_field(entry->row_key);
    return row_key_check(row->key, status) && mutations_check_count(entry->n_mutations, status) &&
           mutations_convert(&plan->converter, entry->mutations, entry->n_mutations, &row->list,
                             status) &&
           idempotency_convert(entry->idempotency, &row->idempotency_token, status);
}

static bool plan_entries(const struct call *call, struct write_plan *plan, struct status *status)
{
    const Pb__MutateRowsRequest *request = call->message;
    struct batch *batch = call->state;
    int64_t now = node_time(call->node);
    struct row_write *rows = arena_allocate(call->arena, request->n_entries * sizeof *rows);
    plan->command.rows = rows;

    for (size_t index = 0; index < request->n_entries; index++) {
        const Pb__MutateRowsRequest__Entry *entry = request->entries[index];
        struct row_write *row = &rows[plan->command.row_count];
        if (!convert_entry(plan, entry, row, status)) {
            status_add_context(status, "Error in entry %zu", index);
            return false;
        }
        struct status refusal;
        if (write_plan_check_view(plan, row->key, row->list, &refusal) &&
            idempotency_check_age(entry->idempotency, now, &refusal)) {
            plan->command.row_count++;
        } else {
            command_put_row_failure(&batch->refusals, index, &refusal);
        }
    }
    return true;
}

static bool plan_batch(const struct call *call, struct write_plan *plan, struct status *status)
{
    const Pb__MutateRowsRequest *request = call->message;
    size_t mutation_count = 0;
    for (size_t index = 0; index < request->n_entries; index++) {
        mutation_count += request->entries[index]->n_mutations;
    }
    struct bytes only_key =
        request->n_entries == 1 ? bytes_of_field(request->entries[0]->row_key) : BYTES_EMPTY;
    return write_plan_begin(plan, call, COMMAND_MUTATE_ROWS, TARGET_NAMES(request), only_key,
                            status) &&
           mutations_check_count(mutation_count, status) && plan_entries(call, plan, status);
}

static bool wants_rate(const struct call *call, const struct route *route)
{
    if (route->count != 1) {
        return false;
    }
    const Pb__FeatureFlags *features = features_of(call);
    return features->mutate_rows_rate_limit || features->mutate_rows_rate_limit2;
}

static void free_batch(struct call *call)
{
    struct batch *batch = call->state;
    buffer_free(&batch->refusals);
}

void handle_mutate_rows(struct call *call)
{
    struct batch *batch = ARENA_NEW(call->arena, struct batch);
    call->state = batch;
    call->cleanup = free_batch;

    struct write_plan plan;
    struct status status;
    if (!plan_batch(call, &plan, &status)) {
        call_fail(call, &status);
        return;
    }
    batch->reports_rate = wants_rate(call, &plan.target.route);
    if (plan.command.row_count == 0) {
        answer(call, BYTES_EMPTY);
        return;
    }
    write_plan_submit(&plan, call, answer);
}
