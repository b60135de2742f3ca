#include "tests/end_to_end/traffic.h"

#include <inttypes.h>

#define BALLAST_SIZE (256 * KIB)

enum {
    WRITERS_PER_NODE = 12
};

/* One client, with one write under way. */
struct writer {
    struct traffic_source *traffic;
    struct grpc_client *client;
    enum write_kind kind;
    size_t row;
};

struct connection {
    struct grpc_client *client;
    struct writer writers[WRITERS_PER_NODE];
};

struct traffic_source {
    struct site *site;
    enum write_kind last_kind;
    struct connection connections[MAX_NODES];
    size_t connection_count;
    size_t busy_count;
    size_t awaited_count; /* Acknowledgements until traffic_run() returns. */
    bool finishing;

    size_t sent[WRITE_KIND_COUNT];
    size_t acknowledged[WRITE_KIND_COUNT];
    struct buffer row_acknowledged; /* A byte for each row sent. */
    const char *first_error;
};

static void start_write(struct writer *writer);

static void count_acknowledgement(struct traffic_source *traffic, const struct writer *writer)
{
    traffic->acknowledged[writer->kind]++;
    if (writer->kind == WRITE_NEW_ROW) {
        traffic->row_acknowledged.data[writer->row] = true;
    }
    if (traffic->awaited_count > 0 && --traffic->awaited_count == 0) {
        event_loop_stop(traffic->site->loop);
    }
}

static void on_finished(void *context, const struct status *status, struct bytes details)
{
    (void)details;
    struct writer *writer = context;
    struct traffic_source *traffic = writer->traffic;
    traffic->busy_count--;
    if (status->code == STATUS_OK) {
        count_acknowledgement(traffic, writer);
        if (!traffic->finishing) {
            writer->kind = (writer->kind + 1) % (traffic->last_kind + 1);
            start_write(writer);
        }
    } else if (traffic->first_error == NULL) {
        traffic->first_error =
            arena_format(&traffic->site->arena, "code %d: %s", status->code, status->message);
    }
    if (traffic->busy_count == 0) {
        event_loop_stop(traffic->site->loop);
    }
}

static struct bytes row_key(const struct traffic_source *traffic, size_t row)
{
    return bytes_of_string(arena_format(&traffic->site->arena, "row-%08zu", row));
}

/* Both cells hold the row's key. */
static void put_new_row(struct writer *writer, struct buffer *message)
{
    struct traffic_source *traffic = writer->traffic;
    writer->row = traffic->row_acknowledged.size;
    buffer_put_byte(&traffic->row_acknowledged, false);
    struct bytes key = row_key(traffic, writer->row);
    bigtable_put_row(message, key);
    bigtable_put_set_cell(message, MUTATE_ROW_MUTATIONS, "a", LITERAL("q"), key);
    bigtable_put_set_cell(message, MUTATE_ROW_MUTATIONS, "b", LITERAL("q"), key);
}

static void put_ballast(const struct traffic_source *traffic, struct buffer *message)
{
    const char *key =
        arena_format(&traffic->site->arena, "ballast-%zu", traffic->sent[WRITE_BALLAST]);
    uint8_t *zeros = memory_allocate_zeroed(BALLAST_SIZE, 1);
    bigtable_put_row(message, bytes_of_string(key));
    bigtable_put_set_cell(message, MUTATE_ROW_MUTATIONS, "a", LITERAL("q"),
                          bytes_of(zeros, BALLAST_SIZE));
    free(zeros);
}

/* Returns the method's path. */
static const char *put_write(struct writer *writer, struct buffer *message)
{
    switch (writer->kind) {
    case WRITE_SUM:
        bigtable_put_row(message, LITERAL("sum"));
        bigtable_put_add_to_cell(message, MUTATE_ROW_MUTATIONS);
        break;
    case WRITE_INCREMENT:
        bigtable_put_row(message, LITERAL("increment"));
        bigtable_put_increment(message);
        return BIGTABLE_DATA "ReadModifyWriteRow";
    case WRITE_BALLAST:
        put_ballast(writer->traffic, message);
        break;
    default:
        put_new_row(writer, message);
    }
    return BIGTABLE_DATA "MutateRow";
}

static void start_write(struct writer *writer)
{
    static const struct grpc_client_observer observer = {.finished = on_finished};
    struct buffer message = {0};
    struct grpc_client_request request = {
        .path = put_write(writer, &message),
        .timeout_micros = CALL_TIMEOUT_MICROS,
    };
    request.message = buffer_bytes(&message);
    grpc_client_start(writer->client, &request, &observer, writer);
    buffer_free(&message);
    writer->traffic->sent[writer->kind]++;
    writer->traffic->busy_count++;
}

struct traffic_source *traffic_create(struct site *site, enum write_kind last_kind)
{
    struct traffic_source *traffic = NEW(struct traffic_source);
    traffic->site = site;
    traffic->last_kind = last_kind;
    return traffic;
}

void traffic_destroy(struct traffic_source *traffic)
{
    buffer_free(&traffic->row_acknowledged);
    free(traffic);
}

void traffic_connect(struct traffic_source *traffic, const struct deployment_node *node)
{
    struct connection *connection = &traffic->connections[traffic->connection_count++];
    connection->client = grpc_client_open(traffic->site->loop, node->grpc);
    for (size_t index = 0; index < WRITERS_PER_NODE; index++) {
        connection->writers[index] = (struct writer){
            .traffic = traffic,
            .client = connection->client,
            .kind = index % (traffic->last_kind + 1),
        };
        start_write(&connection->writers[index]);
    }
}

void traffic_run(struct traffic_source *traffic, size_t acknowledgement_count)
{
    traffic->awaited_count = acknowledgement_count;
    event_loop_run(traffic->site->loop);
    CHECK(traffic->busy_count > 0, "every client failed, the first with %s", traffic->first_error);
}

void traffic_finish(struct traffic_source *traffic)
{
    traffic->finishing = true;
    event_loop_run(traffic->site->loop);
    traffic->finishing = false;
    while (traffic->connection_count > 0) {
        grpc_client_close(traffic->connections[--traffic->connection_count].client);
    }
}

const char *traffic_first_error(const struct traffic_source *traffic)
{
    return traffic->first_error;
}

/* Consumes the next row of the response if it is whole and has that key. */
static bool take_row(struct reader *response, struct bytes key)
{
    struct reader rest = *response;
    struct chunk first;
    struct chunk second;
    bool found = bigtable_next_chunk(&rest, &first) && bigtable_next_chunk(&rest, &second) &&
                 bytes_equal(first.row_key, key) && bytes_equal(first.value, key) &&
                 bytes_equal(second.value, key) && second.commits_row;
    if (found) {
        *response = rest;
    }
    return found;
}

static const char *audit_rows(const struct traffic_source *traffic,
                              const struct deployment_node *node)
{
    struct reader response = reader_of(site_read(traffic->site, node, "row-"));
    for (size_t row = 0; row < traffic->row_acknowledged.size; row++) {
        if (!take_row(&response, row_key(traffic, row)) && traffic->row_acknowledged.data[row]) {
            return arena_format(&traffic->site->arena, "row %zu is lost or damaged", row);
        }
    }
    struct chunk stray;
    return bigtable_next_chunk(&response, &stray) ? "a row is partial or was never written" : "";
}

static const char *audit_counter(const struct traffic_source *traffic,
                                 const struct deployment_node *node, enum write_kind kind,
                                 const char *row)
{
    struct reader response = reader_of(site_read(traffic->site, node, row));
    struct chunk newest = {0};
    bigtable_next_chunk(&response, &newest);
    struct reader value = reader_of(newest.value);
    uint64_t total = reader_uint64(&value);
    if (total >= traffic->acknowledged[kind] && total <= traffic->sent[kind]) {
        return "";
    }
    return arena_format(&traffic->site->arena, "%s is %" PRIu64 ", with %zu of %zu acknowledged",
                        row, total, traffic->acknowledged[kind], traffic->sent[kind]);
}

const char *traffic_audit(const struct traffic_source *traffic, const struct deployment_node *node)
{
    const char *rows = audit_rows(traffic, node);
    const char *sum = audit_counter(traffic, node, WRITE_SUM, "sum");
    const char *increment = audit_counter(traffic, node, WRITE_INCREMENT, "increment");
    return arena_format(&traffic->site->arena, "%s%s%s", rows, sum, increment);
}
