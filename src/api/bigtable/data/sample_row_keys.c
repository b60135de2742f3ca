/* sample_row_keys.c: SampleRowKeys, from the store's sample and the table's initial splits.
 *
 * A question to another cluster is only a head (see routing.c). Its answer, like the result here,
 * is a list of keys as sized bytes, each followed by its offset as a varint. */
#include "api/bigtable/data/reads.h"

#include "api/bigtable/data/routing.h"
#include "api/bigtable/data/row_set.h"
#include "api/bigtable/data/target.h"
#include "api/bigtable/stored.h"
#include "bigtable.pb-c.h"

/* Apart from splits and the ends of ranges, the keys sent are this far apart. */
#define SECTION_SIZE (8 * MIB)

struct sampling {
    struct routing routing;
    uint32_t table_id;
    struct key_set rows;
};

/* Merges three ascending lists: the store's keys, the splits and the ranges. */
struct sampler {
    struct key_set rows; /* The ranges not yet ended. */
    const struct bytes *splits;
    size_t split_count;
    uint64_t offset;
    uint64_t last_offset; /* Of the last key put out. */
    struct buffer *output;
};

static void put_key(struct sampler *sampler, struct bytes key, uint64_t offset)
{
    buffer_put_bytes(sampler->output, key);
    buffer_put_varint(sampler->output, offset);
    sampler->last_offset = offset;
}

/* Puts out the splits of the current range up to `key`, or with NULL all of them. */
static void pass_splits(struct sampler *sampler, const struct bytes *key)
{
    struct key_range range = sampler->rows.ranges[0];
    for (; sampler->split_count > 0; sampler->splits++, sampler->split_count--) {
        struct bytes split = sampler->splits[0];
        if (key_range_precedes(range, split) || (key != NULL && bytes_compare(split, *key) > 0)) {
            return;
        }
        if (bytes_compare(split, range.start) > 0) {
            put_key(sampler, split, sampler->offset);
        }
    }
}

static void end_range(struct sampler *sampler)
{
    pass_splits(sampler, NULL);
    put_key(sampler, sampler->rows.ranges[0].end, sampler->offset);
    sampler->rows.ranges++;
    sampler->rows.count--;
}

static void visit_key(void *context, struct bytes key, uint64_t size)
{
    struct sampler *sampler = context;
    while (sampler->rows.count > 0 && key_range_precedes(sampler->rows.ranges[0], key)) {
        end_range(sampler);
    }
    if (sampler->rows.count == 0 || bytes_compare(key, sampler->rows.ranges[0].start) < 0) {
        return;
    }
    pass_splits(sampler, &key);
    if (sampler->offset - sampler->last_offset >= SECTION_SIZE) {
        put_key(sampler, key, sampler->offset);
    }
    sampler->offset += size;
}

/* The store's sample can miss a few small rows, whose size should still not read as 0. */
static void count_first_row(struct sampler *sampler, struct node *node, const struct table *table)
{
    store_begin_scan(node_store(node), table, sampler->rows.ranges[0], false, node_time(node));
    struct bytes key;
    if (store_next_row(node_store(node), &key) != NULL) {
        visit_key(sampler, key, key.size);
    }
}

static bool sample_keys(struct node *node, uint32_t table_id, struct key_set rows,
                        struct arena *arena, struct buffer *output, struct status *status)
{
    struct sampler sampler = {.rows = rows, .output = output};
    const struct table *table = NULL;
    if (!target_find_again(node, table_id, &table, status) ||
        !stored_initial_splits(table, arena, &sampler.splits, &sampler.split_count, status)) {
        return false;
    }
    store_sample_keys(node_store(node), table_id, visit_key, &sampler);
    while (sampler.rows.count > 0) {
        if (sampler.offset == 0) {
            count_first_row(&sampler, node, table);
        }
        end_range(&sampler);
    }
    return true;
}

bool sample_query_answer(void *node, struct bytes question, struct buffer *answer,
                         struct status *status)
{
    struct arena arena = {0};
    struct reader reader = reader_of(question);
    uint32_t table_id = 0;
    struct key_set rows;
    question_read_head(&reader, &arena, &table_id, &rows);
    bool answered = reader_finished(&reader)
                        ? sample_keys(node, table_id, rows, &arena, answer, status)
                        : question_fail_unreadable(status);
    arena_free(&arena);
    return answered;
}

static void send_key(struct call *call, struct bytes key, uint64_t offset)
{
    Pb__SampleRowKeysResponse response = PB__SAMPLE_ROW_KEYS_RESPONSE__INIT;
    response.row_key = field_of_bytes(key);
    response.offset_bytes = (int64_t)offset;
    call_send(call, &response.base);
}

static void send_keys(struct call *call, struct bytes keys)
{
    const Pb__SampleRowKeysRequest *request = call->message;
    if (keys.size == 0) {
        /* No row can be in range, but clients count on one response. */
        send_key(call, row_range_end_key(request->row_range), 0);
    }
    struct reader reader = reader_of(keys);
    while (reader_has_more(&reader)) {
        struct bytes key = reader_bytes(&reader);
        uint64_t offset = reader_varint(&reader);
        if (reader.failed) {
            struct status status;
            question_fail_unreadable(&status);
            call_fail(call, &status);
            return;
        }
        send_key(call, key, offset);
    }
    call_finish(call);
}

static void sample_here(struct call *call)
{
    const struct sampling *sampling = call->state;
    struct buffer keys = {0};
    struct status status;
    if (sample_keys(call->node, sampling->table_id, sampling->rows, call->arena, &keys, &status)) {
        send_keys(call, buffer_bytes(&keys));
    } else {
        call_fail(call, &status);
    }
    buffer_free(&keys);
}

static void write_question(const struct call *call, struct buffer *question)
{
    const struct sampling *sampling = call->state;
    question_put_head(question, sampling->table_id, sampling->rows);
}

static bool plan_sampling(const struct call *call, struct sampling *sampling, struct status *status)
{
    const Pb__SampleRowKeysRequest *request = call->message;
    if (request->materialized_view_name.len > 0) {
        return FAIL(status, STATUS_UNIMPLEMENTED, "Materialized views are not supported");
    }
    struct target target;
    struct key_range *range = ARENA_NEW(call->arena, struct key_range);
    if (!target_resolve(call, TARGET_NAMES(request), ACCESS_READ, BYTES_EMPTY, &target, status) ||
        !row_range_convert(request->row_range, call->arena, range, status)) {
        return false;
    }
    range->end = row_range_end_key(request->row_range); /* It comes last even if it is closed. */
    sampling->rows = key_set_of_ranges(range, 1);
    if (target.view != NULL) {
        sampling->rows =
            key_set_intersect(sampling->rows, view_access_rows(target.view), call->arena);
    }
    sampling->table_id = target.table->id;
    sampling->routing.route = target.route;
    return true;
}

void handle_sample_row_keys(struct call *call)
{
    static const struct read_steps steps = {sample_here, QUERY_BIGTABLE_SAMPLE, write_question,
                                            send_keys};

    struct sampling *sampling = ARENA_NEW(call->arena, struct sampling);
    sampling->routing.steps = &steps;
    call->state = sampling;
    struct status status;
    if (!plan_sampling(call, sampling, &status)) {
        call_fail(call, &status);
        return;
    }
    routing_read(call);
}
