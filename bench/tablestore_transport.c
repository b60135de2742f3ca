/* tablestore_transport.c: signed HTTP/1.1 requests. It reads only what Rowboat's responses hold,
 * since libcurl would take more of the shared cores than the server that is being measured. */
#include <err.h>
#include <time.h>

#include "api/tablestore/signer.h"
#include "bench/message.h"
#include "bench/transport.h"
#include "net/connection.h"

#define HEAD_END "\r\n\r\n"
#define LENGTH_HEADER "\r\nContent-Length:"

enum {
    ERROR_MESSAGE_FIELD = 2
};

struct client {
    struct connection *connection; /* NULL once it has ended. */
    struct signer *signer;
    struct buffer input;
    const struct grpc_client_observer *observer; /* NULL between calls. */
    void *context;
};

static void finish(struct client *client, const struct status *status)
{
    const struct grpc_client_observer *observer = client->observer;
    client->observer = NULL;
    client->input.size = 0;
    if (observer != NULL) {
        observer->finished(client->context, status, BYTES_EMPTY);
    }
}

static void on_ended(void *context, const char *reason)
{
    struct client *client = context;
    struct status status;
    status_set(&status, STATUS_UNAVAILABLE, "%s", reason);
    connection_close(client->connection);
    client->connection = NULL;
    finish(client, &status);
}

/* Returns false until the whole response has arrived. */
static bool find_body(struct buffer *input, struct bytes *body)
{
    *buffer_reserve(input, 1) = '\0';
    const char *head = (const char *)input->data;
    const char *end = strstr(head, HEAD_END);
    const char *length = end != NULL ? strstr(head, LENGTH_HEADER) : NULL;
    if (length == NULL) {
        return false;
    }
    *body = bytes_skip(buffer_bytes(input), (size_t)(end - head) + strlen(HEAD_END));
    return body->size >= strtoul(length + strlen(LENGTH_HEADER), NULL, 10);
}

static void on_received(void *context, struct bytes input)
{
    struct client *client = context;
    buffer_append(&client->input, input);
    struct bytes body;
    if (client->observer == NULL || !find_body(&client->input, &body)) {
        return;
    }
    struct status status = {0};
    if (bytes_starts_with(buffer_bytes(&client->input), bytes_of_string("HTTP/1.1 200 "))) {
        client->observer->message(client->context, body);
    } else {
        status_set(&status, STATUS_UNKNOWN, "%s",
                   bytes_quote(message_find(body, ERROR_MESSAGE_FIELD).bytes).text);
    }
    finish(client, &status);
}

static void *open_client(struct event_loop *loop, const char *address)
{
    static const struct connection_observer observer = {on_received, NULL, on_ended};
    struct address parsed;
    struct status status;
    if (!address_parse(address, &parsed, &status)) {
        errx(EXIT_FAILURE, "%s", status.message);
    }
    struct client *client = NEW(struct client);
    client->signer = signer_create();
    client->connection = connection_dial(loop, &parsed, 0, &observer, client);
    return client;
}

static void close_client(void *connection)
{
    struct client *client = connection;
    if (client->connection != NULL) {
        connection_close(client->connection);
    }
    signer_destroy(client->signer);
    buffer_free(&client->input);
    free(client);
}

static bool is_broken(const void *connection)
{
    return ((const struct client *)connection)->connection == NULL;
}

static void put_line(struct buffer *output, const char *first, const char *second,
                     const char *third)
{
    const char *parts[] = {first, second, third, "\r\n"};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        buffer_append(output, bytes_of_string(parts[index]));
    }
}

static void put_signed_headers(struct signer *signer, const struct grpc_client_request *request,
                               struct buffer *output)
{
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S.000Z", gmtime_r(&now, &(struct tm){0}));
    struct digest md5 = signer_md5(signer, request->message);
    struct http_header headers[] = {
        {"x-ots-accesskeyid", "rowboat"}, {"x-ots-apiversion", "2015-12-31"},
        {"x-ots-contentmd5", md5.text},   {"x-ots-date", date},
        {"x-ots-instancename", "bench"},
    };
    for (size_t index = 0; index < COUNT_OF(headers); index++) {
        put_line(output, headers[index].name, ": ", headers[index].value);
    }
    struct signed_message message = {request->path + 1, headers, COUNT_OF(headers)};
    put_line(output, SIGNATURE_V2_HEADER, ": ",
             signer_sign_request(signer, SIGNATURE_V2, "rowboat", &message).text);
}

static void start(void *connection, const struct grpc_client_request *request,
                  const struct grpc_client_observer *observer, void *context)
{
    struct client *client = connection;
    if (is_broken(client)) {
        errx(EXIT_FAILURE, "the server closed an idle connection");
    }
    client->observer = observer;
    client->context = context;

    struct buffer *output = connection_output(client->connection);
    char length[24];
    snprintf(length, sizeof length, "%zu", request->message.size);
    put_line(output, "POST ", request->path, " HTTP/1.1");
    put_line(output, "Host", ": ", "localhost");
    put_line(output, "Content-Length", ": ", length);
    put_signed_headers(client->signer, request, output);
    put_line(output, "", "", "");
    buffer_append(output, request->message);
}

const struct transport TABLESTORE_TRANSPORT = {false, open_client, close_client, is_broken, start};
