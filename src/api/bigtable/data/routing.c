/* routing.c: choosing a cluster for a read, and the head of a question to another cluster:
 *
 *     byte     QUESTION_VERSION, which also stands for the rest of the question and its answer
 *     varint   the table's id
 *     varint   the number of key ranges, then the start and end of each as sized bytes */
#include "api/bigtable/data/routing.h"

enum {
    QUESTION_VERSION = 1
};

static void forget_cluster(struct routing *routing)
{
    struct route *route = &routing->route;
    size_t kept = 0;
    for (size_t index = 0; index < route->count; index++) {
        if (route->cluster_ids[index] != routing->cluster_id) {
            route->cluster_ids[kept++] = route->cluster_ids[index];
        }
    }
    route->count = kept;
    routing->cluster_id = 0;
}

static void fail_over(struct call *call, const struct status *failure)
{
    struct routing *routing = call->state;
    if (failure->code != STATUS_UNAVAILABLE || routing->route.count == 1) {
        call_fail(call, failure);
        return;
    }
    forget_cluster(routing);
    routing_read(call);
}

static void on_caught_up(struct call *call, struct bytes result)
{
    (void)result;
    routing_read(call);
}

/* An answer that the connection has no room for is dropped, and asked for again when it has. */
static void on_answer(struct call *call, struct bytes answer)
{
    const struct routing *routing = call->state;
    if (grpc_call_has_room(call->grpc)) {
        routing->steps->take_answer(call, answer);
    } else {
        call_await_writable(call, routing_read);
    }
}

static void ask_other_node(struct call *call, const struct routing *routing)
{
    const struct read_steps *steps = routing->steps;
    struct buffer question = {0};
    steps->write_question(call, &question);
    node_query(call->node, routing->cluster_id, steps->query_kind, buffer_bytes(&question),
               call_await_either(call, on_answer, fail_over));
    buffer_free(&question);
}

void routing_read(struct call *call)
{
    struct routing *routing = call->state;
    bool is_first_use = routing->cluster_id == 0;
    if (is_first_use) {
        routing->cluster_id = node_choose_cluster(call->node, &routing->route);
        routing->is_local = node_reads_locally(call->node, routing->cluster_id);
    }
    if (!routing->is_local) {
        ask_other_node(call, routing);
    } else if (is_first_use && !node_is_current(call->node)) {
        node_catch_up(call->node, &routing->route,
                      call_await_either(call, on_caught_up, fail_over));
    } else if (!grpc_call_has_room(call->grpc)) {
        call_await_writable(call, routing_read);
    } else {
        routing->steps->read_here(call);
    }
}

void question_put_head(struct buffer *question, uint32_t table_id, struct key_set rows)
{
    buffer_put_byte(question, QUESTION_VERSION);
    buffer_put_varint(question, table_id);
    buffer_put_varint(question, rows.count);
    for (size_t index = 0; index < rows.count; index++) {
        buffer_put_bytes(question, rows.ranges[index].start);
        buffer_put_bytes(question, rows.ranges[index].end);
    }
}

void question_read_head(struct reader *question, struct arena *arena, uint32_t *table_id,
                        struct key_set *rows)
{
    if (reader_byte(question) != QUESTION_VERSION) {
        reader_fail(question);
    }
    *table_id = (uint32_t)reader_bounded(question, UINT32_MAX);
    rows->count = reader_count(question);
    rows->ranges = ARENA_ARRAY(arena, struct key_range, rows->count);
    for (size_t index = 0; index < rows->count; index++) {
        rows->ranges[index].start = reader_bytes(question);
        rows->ranges[index].end = reader_bytes(question);
    }
}

bool question_fail_unreadable(struct status *status)
{
    return FAIL(status, STATUS_INTERNAL,
                "A read between clusters is damaged, or comes from another version of Rowboat");
}
