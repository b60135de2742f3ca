#include "tests/end_to_end/site.h"

#include "tests/support/process.h"

/* Field numbers, each after the name of its message. */
enum {
    MUTATION_DELETE_COLUMN = 2,
    MUTATION_DELETE_FAMILY = 3,
    MUTATION_DELETE_ROW = 4,
    DELETE_FAMILY = 1,
    DELETE_QUALIFIER = 2,
    CHECK_TOKEN = 2,
    RESPONSE_TOKEN = 1,
    RESPONSE_CONSISTENT = 1,
};

struct reply {
    struct event_loop *loop;
    struct buffer messages; /* End to end, which protobuf reads as one. */
    struct status status;
};

static void on_message(void *context, struct bytes message)
{
    struct reply *reply = context;
    buffer_append(&reply->messages, message);
}

static void on_finished(void *context, const struct status *status, struct bytes details)
{
    (void)details;
    struct reply *reply = context;
    reply->status = *status;
    event_loop_stop(reply->loop);
}

/* Frees `message`. Each call has its own connection, because nodes come and go. */
static struct bytes call(struct site *site, const struct deployment_node *node, const char *path,
                         struct buffer *message)
{
    static const struct grpc_client_observer observer = {on_message, on_finished};
    struct reply reply = {.loop = site->loop};
    struct grpc_client *client = grpc_client_open(site->loop, node->grpc);
    struct grpc_client_request request = {
        .path = path,
        .message = buffer_bytes(message),
        .timeout_micros = CALL_TIMEOUT_MICROS,
    };
    grpc_client_start(client, &request, &observer, &reply);
    event_loop_run(site->loop);
    grpc_client_close(client);
    CHECK(reply.status.code == STATUS_OK, "%s at %s failed with code %d: %s\n%s", path, node->name,
          reply.status.code, reply.status.message, read_text_file(node->log_path));

    struct bytes response = arena_copy(&site->arena, buffer_bytes(&reply.messages));
    buffer_free(&reply.messages);
    buffer_free(message);
    return response;
}

struct site *site_start(size_t cluster_count, size_t nodes_per_cluster)
{
    struct site *site = NEW(struct site);
    site->deployment = deployment_start(cluster_count, nodes_per_cluster);
    site->loop = event_loop_create((struct logger){0});

    struct buffer request = {0};
    bigtable_put_create_table(&request);
    call(site, site_node(site, 0, 0), BIGTABLE_ADMIN "CreateTable", &request);
    site_await_replication(site);
    return site;
}

void site_destroy(struct site *site)
{
    event_loop_destroy(site->loop);
    deployment_destroy(site->deployment);
    arena_free(&site->arena);
    free(site);
}

struct deployment_node *site_node(struct site *site, size_t cluster, size_t index)
{
    return deployment_node(site->deployment, cluster, index);
}

void site_kill_cluster(struct site *site, size_t cluster)
{
    for (size_t index = 0; index < site->deployment->nodes_per_cluster; index++) {
        deployment_kill(site_node(site, cluster, index));
    }
}

void site_restart_cluster(struct site *site, size_t cluster)
{
    for (size_t index = 0; index < site->deployment->nodes_per_cluster; index++) {
        struct deployment_node *node = site_node(site, cluster, index);
        if (node->pid == 0) {
            deployment_restart(node);
        }
    }
    deployment_leader(site->deployment, cluster);
}

void site_set(struct site *site, const struct deployment_node *node, const char *row,
              const char *family, const char *qualifier, const char *value)
{
    struct buffer request = {0};
    bigtable_put_row(&request, bytes_of_string(row));
    bigtable_put_set_cell(&request, MUTATE_ROW_MUTATIONS, family, bytes_of_string(qualifier),
                          bytes_of_string(value));
    call(site, node, BIGTABLE_DATA "MutateRow", &request);
}

static void put_deletion(struct buffer *request, const char *family, const char *qualifier)
{
    if (family == NULL) {
        wire_put_bytes(request, MUTATION_DELETE_ROW, BYTES_EMPTY);
        return;
    }
    size_t deletion =
        message_open(request, qualifier == NULL ? MUTATION_DELETE_FAMILY : MUTATION_DELETE_COLUMN);
    wire_put_bytes(request, DELETE_FAMILY, bytes_of_string(family));
    if (qualifier != NULL) {
        wire_put_bytes(request, DELETE_QUALIFIER, bytes_of_string(qualifier));
    }
    message_close(request, deletion);
}

void site_delete(struct site *site, const struct deployment_node *node, const char *row,
                 const char *family, const char *qualifier)
{
    struct buffer request = {0};
    bigtable_put_row(&request, bytes_of_string(row));
    size_t mutation = message_open(&request, MUTATE_ROW_MUTATIONS);
    put_deletion(&request, family, qualifier);
    message_close(&request, mutation);
    call(site, node, BIGTABLE_DATA "MutateRow", &request);
}

struct bytes site_read(struct site *site, const struct deployment_node *node, const char *prefix)
{
    struct buffer request = {0};
    const char *end = arena_format(&site->arena, "%s\xff", prefix);
    bigtable_put_scan(&request, bytes_of_string(prefix), bytes_of_string(end));
    return call(site, node, BIGTABLE_DATA "ReadRows", &request);
}

static void append_part(struct buffer *text, struct bytes part, char separator)
{
    buffer_append(text, part);
    buffer_put_byte(text, separator);
}

const char *site_dump(struct site *site, const struct deployment_node *node)
{
    struct reader response = reader_of(site_read(site, node, ""));
    struct buffer text = {0};
    struct chunk last = {0};
    for (struct chunk chunk; bigtable_next_chunk(&response, &chunk);) {
        last.row_key = chunk.row_key.size > 0 ? chunk.row_key : last.row_key;
        last.family = chunk.family.size > 0 ? chunk.family : last.family;
        append_part(&text, last.row_key, '/');
        append_part(&text, last.family, ':');
        append_part(&text, chunk.qualifier, '=');
        append_part(&text, chunk.value, ' ');
    }
    CHECK(reader_finished(&response), "a malformed response");
    struct bytes dump = arena_copy(&site->arena, buffer_bytes(&text));
    buffer_free(&text);
    return (const char *)dump.data;
}

struct bytes site_token(struct site *site, const struct deployment_node *node)
{
    struct buffer request = {0};
    bigtable_put_table_name(&request);
    struct bytes response = call(site, node, BIGTABLE_ADMIN "GenerateConsistencyToken", &request);
    return message_find(response, RESPONSE_TOKEN).bytes;
}

bool site_is_consistent(struct site *site, const struct deployment_node *node, struct bytes token,
                        enum token_mode mode)
{
    struct buffer request = {0};
    bigtable_put_table_name(&request);
    wire_put_bytes(&request, CHECK_TOKEN, token);
    wire_put_bytes(&request, mode, BYTES_EMPTY);
    struct bytes response = call(site, node, BIGTABLE_ADMIN "CheckConsistency", &request);
    return message_find(response, RESPONSE_CONSISTENT).varint != 0;
}

void site_await_token(struct site *site, const struct deployment_node *node, struct bytes token)
{
    AWAIT(site_is_consistent(site, node, token, READ_REMOTE_WRITES),
          "the token never became consistent at %s", node->name);
}

void site_await_replication(struct site *site)
{
    const struct deployment_node *node = site_node(site, 0, 0);
    site_await_token(site, node, site_token(site, node));
}
