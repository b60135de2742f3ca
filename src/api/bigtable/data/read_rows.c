/* read_rows.c: ReadRows. Each slice of the scan becomes a response, and the next slice waits until
 * the client has taken it. */
#include "api/bigtable/data/reads.h"

#include <openssl/evp.h>

#include "api/bigtable/data/chunks.h"
#include "api/bigtable/data/features.h"
#include "api/bigtable/data/routing.h"
#include "api/bigtable/data/row_filter.h"
#include "api/bigtable/data/row_set.h"
#include "api/bigtable/data/scan_query.h"
#include "api/bigtable/data/target.h"

/* Local slices start small and double, so that the client has its first rows early. */
#define FIRST_SLICE_SIZE (32 * KIB)

struct read {
    struct routing routing;
    struct scan scan;
    int64_t start_time; /* Monotonic; set only for request stats. */
    size_t slice_size;

    struct buffer chunks; /* Of the last slice. A large row takes several responses. */
    size_t sent_size;
};

static bool wants_stats(const struct call *call)
{
    const Pb__ReadRowsRequest *request = call->message;
    return request->request_stats_view ==
           PB__READ_ROWS_REQUEST__REQUEST_STATS_VIEW__REQUEST_STATS_FULL;
}

static void send_stats(struct call *call)
{
    const struct read *read = call->state;
    Pb__ReadIterationStats iteration = PB__READ_ITERATION_STATS__INIT;
    iteration.rows_seen_count = (int64_t)read->scan.counts.rows_seen;
    iteration.rows_returned_count = (int64_t)read->scan.counts.rows_returned;
    iteration.cells_seen_count = (int64_t)read->scan.counts.cells_seen;
    iteration.cells_returned_count = (int64_t)read->scan.counts.cells_returned;

    int64_t elapsed = MAX(runtime_now(node_runtime(call->node)) - read->start_time, 1);
    Pb__Duration duration = PB__DURATION__INIT;
    duration.seconds = elapsed / SECOND;
    duration.nanos = (int32_t)(elapsed % SECOND * 1000);
    Pb__RequestLatencyStats latency = PB__REQUEST_LATENCY_STATS__INIT;
    latency.frontend_server_latency = &duration;

    Pb__FullReadStatsView view = PB__FULL_READ_STATS_VIEW__INIT;
    view.read_iteration_stats = &iteration;
    view.request_latency_stats = &latency;
    Pb__RequestStats stats = PB__REQUEST_STATS__INIT;
    stats.stats_view_case = PB__REQUEST_STATS__STATS_VIEW_FULL_READ_STATS_VIEW;
    stats.full_read_stats_view = &view;
    Pb__ReadRowsResponse response = PB__READ_ROWS_RESPONSE__INIT;
    response.request_stats = &stats;
    call_send(call, &response.base);
}

/* After a slice without rows, so that the client neither gives up nor retries from further back. */
static void send_progress(struct call *call)
{
    const struct read *read = call->state;
    if (read->scan.last_key.size > 0 && features_of(call)->last_scanned_row_responses) {
        Pb__ReadRowsResponse response = PB__READ_ROWS_RESPONSE__INIT;
        response.last_scanned_row_key = field_of_bytes(buffer_bytes(&read->scan.last_key));
        call_send(call, &response.base);
    }
}

/* Java's client finds the key here, to go on past the row. */
static void pack_large_row_info(struct bytes key, struct arena *arena, struct buffer *output)
{
    uint8_t *encoded_key = arena_allocate(arena, howmany(key.size, 3) * 4 + 1);
    int encoded_size = EVP_EncodeBlock(encoded_key, key.data, (int)key.size);
    Pb__ErrorInfo__MetadataEntry entry = PB__ERROR_INFO__METADATA_ENTRY__INIT;
    entry.key = field_of_string("rowKeyBase64Encoded");
    entry.value = field_of_bytes(bytes_of(encoded_key, (size_t)encoded_size));

    Pb__ErrorInfo info = PB__ERROR_INFO__INIT;
    info.reason = field_of_string("LargeRowReadError");
    info.domain = field_of_string("bigtable.googleapis.com");
    info.metadata = (Pb__ErrorInfo__MetadataEntry *[]){&entry};
    info.n_metadata = 1;
    message_pack(&info.base, output);
}

static void fail_on_large_row(struct call *call, struct bytes key)
{
    struct status failure;
    status_set(&failure, STATUS_FAILED_PRECONDITION,
               "Row '%s' is larger than %zu MiB; use a filter to read it in parts",
               bytes_quote(key).text, MAX_ROW_SIZE / MIB);
    struct buffer info = {0};
    pack_large_row_info(key, call->arena, &info);
    Pb__Any detail = PB__ANY__INIT;
    detail.type_url = field_of_string("type.googleapis.com/google.rpc.ErrorInfo");
    detail.value = field_of_bytes(buffer_bytes(&info));

    Pb__Status status = PB__STATUS__INIT;
    status.code = (int32_t)failure.code;
    status.message = field_of_string(failure.message);
    status.details = (Pb__Any *[]){&detail};
    status.n_details = 1;
    struct buffer details = {0};
    message_pack(&status.base, &details);
    call_fail_with_details(call, &failure, buffer_bytes(&details));
    buffer_free(&details);
    buffer_free(&info);
}

/* Go's client fails a response that ends inside a row. */
static bool client_takes_split_rows(const struct call *call)
{
    static const char go[] = "grpc-go";
    struct bytes agent = grpc_call_header(call->grpc, "user-agent");
    return agent.size == 0 || memmem(agent.data, agent.size, go, strlen(go)) == NULL;
}

static void send_chunks(struct call *call);

/* Follows each response, and each slice that made none. */
static void go_on(struct call *call)
{
    const struct read *read = call->state;
    if (read->chunks.size > 0) {
        call_await_writable(call, send_chunks);
    } else if (!scan_is_finished(&read->scan)) {
        call_await_writable(call, routing_read);
    } else if (read->scan.met_large_row) {
        fail_on_large_row(call, buffer_bytes(&read->scan.last_key));
    } else {
        if (wants_stats(call)) {
            send_stats(call);
        }
        call_finish(call);
    }
}

static void send_chunks(struct call *call)
{
    struct read *read = call->state;
    struct bytes next = bytes_skip(buffer_bytes(&read->chunks), read->sent_size);
    if (next.size > MAX_RESPONSE_SIZE) {
        next.size = chunks_response_size(next, client_takes_split_rows(call));
    }
    buffer_append(call_begin_message(call), next);
    call_end_message(call);
    read->sent_size += next.size;
    if (read->sent_size == read->chunks.size) {
        buffer_clear(&read->chunks);
        read->sent_size = 0;
    }
    go_on(call);
}

static void send_slice(struct call *call)
{
    const struct read *read = call->state;
    if (read->chunks.size > 0) {
        send_chunks(call);
        return;
    }
    if (!scan_is_finished(&read->scan)) {
        send_progress(call);
    }
    go_on(call);
}

static void read_here(struct call *call)
{
    struct read *read = call->state;
    struct status status;
    if (!scan_slice(&read->scan, call->node, read->slice_size, &read->chunks, &status)) {
        call_fail(call, &status);
        return;
    }
    read->slice_size = MIN(2 * read->slice_size, FULL_SLICE_SIZE);
    send_slice(call);
}

static void write_question(const struct call *call, struct buffer *question)
{
    const struct read *read = call->state;
    scan_query_write_question(&read->scan, question);
}

static void take_answer(struct call *call, struct bytes answer)
{
    struct read *read = call->state;
    struct bytes chunks;
    struct status status;
    if (!scan_query_take_answer(&read->scan, answer, &chunks, &status)) {
        call_fail(call, &status);
        return;
    }
    buffer_assign(&read->chunks, chunks);
    send_slice(call);
}

static bool check_options(const struct call *call, struct status *status)
{
    const Pb__ReadRowsRequest *request = call->message;
    if (request->materialized_view_name.len > 0) {
        return FAIL(status, STATUS_UNIMPLEMENTED, "Materialized views are not supported");
    }
    if (request->rows_limit < 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "rows_limit must not be negative");
    }
    if (request->reversed && !features_of(call)->reverse_scans) {
        return FAIL(status, STATUS_UNIMPLEMENTED,
                    "A reversed read needs reverse_scans in the bigtable-features header");
    }
    return true;
}

/* Row affinity covers a read of one key, but not a range that holds one row. */
static struct bytes only_key(const Pb__RowSet *rows)
{
    if (rows == NULL || rows->n_row_keys != 1 || rows->n_row_ranges != 0) {
        return BYTES_EMPTY;
    }
    return bytes_of_field(rows->row_keys[0]);
}

/* Leaves out the rows that the view hides, and those that cannot pass the filter. */
static void narrow_rows(struct scan *scan, const struct view_access *view, struct arena *arena)
{
    if (view != NULL) {
        scan->rows = key_set_intersect(scan->rows, view_access_rows(view), arena);
    }
    struct bytes prefix = scan->program != NULL ? filter_row_prefix(scan->program) : BYTES_EMPTY;
    if (prefix.size > 0) {
        struct key_range range = key_range_of_prefix(prefix, arena);
        scan->rows = key_set_intersect(scan->rows, key_set_of_ranges(&range, 1), arena);
    }
}

static bool plan_read(const struct call *call, struct read *read, struct status *status)
{
    const Pb__ReadRowsRequest *request = call->message;
    struct scan *scan = &read->scan;
    struct target target;
    if (!check_options(call, status) ||
        !target_resolve(call, TARGET_NAMES(request), ACCESS_READ, only_key(request->rows), &target,
                        status) ||
        !row_set_convert(request->rows, call->arena, &scan->rows, status) ||
        !row_filter_convert(request->filter, call->arena, &scan->filter, status) ||
        !target_compile_filter(&target, &scan->filter, call->arena, &scan->program, status)) {
        return false;
    }
    narrow_rows(scan, target.view, call->arena);
    scan->table_id = target.table->id;
    scan->reversed = request->reversed;
    scan->row_limit = (uint64_t)request->rows_limit;
    read->routing.route = target.route;
    return true;
}

static void free_read(struct call *call)
{
    struct read *read = call->state;
    scan_free(&read->scan);
    buffer_free(&read->chunks);
}

void handle_read_rows(struct call *call)
{
    static const struct read_steps steps = {read_here, QUERY_BIGTABLE_READ, write_question,
                                            take_answer};

    struct read *read = ARENA_NEW(call->arena, struct read);
    read->routing.steps = &steps;
    read->slice_size = FIRST_SLICE_SIZE;
    call->state = read;
    call->cleanup = free_read;
    if (wants_stats(call)) {
        read->start_time = runtime_now(node_runtime(call->node));
    }
    struct status status;
    if (!plan_read(call, read, &status)) {
        call_fail(call, &status);
        return;
    }
    routing_read(call);
}
