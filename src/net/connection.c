#include "net/connection.h"

#include <netinet/tcp.h>

#include "base/memory.h"

#define MAX_UNSENT_TLS_ANSWERS (64 * KIB)

enum {
    KEEPALIVE_SECONDS = 30 /* Finds machines that vanished while the connection was idle. */
};

struct connection {
    struct event_loop *loop;
    const struct connection_observer *observer;
    void *context;
    struct dialer *dialer; /* Until the socket exists. */
    uv_tcp_t *socket;
    int64_t patience_micros;
    struct buffer output;
    struct timer flush;
    struct timer deadline;
    bool writing; /* A slow write is under way, and flushes when it is done. */
    bool paused;
    struct secure_layer *secure; /* NULL without TLS. */
};

struct secure_layer {
    struct tls_session *session;
    struct buffer batch;   /* Output that is being sealed, a piece each turn. */
    struct bytes unsealed; /* The rest of it. */
    char *failure;         /* Ends the connection once the other end has been told. */
};

/* Output that the kernel did not take at once. It may outlive the connection. */
struct slow_write {
    uv_write_t request;
    struct buffer output;
};

static void end(struct connection *connection, int error)
{
    const char *reason = error == UV_EOF ? "the connection was closed" : uv_strerror(error);
    if (connection->secure != NULL && connection->secure->failure != NULL) {
        reason = connection->secure->failure;
    }
    connection->observer->ended(connection->context, reason);
}

static void free_slow_write(struct slow_write *write)
{
    buffer_free(&write->output);
    free(write);
}

static void on_written(uv_write_t *request, int error)
{
    struct connection *connection = request->handle->data;
    free_slow_write(CONTAINER_OF(request, struct slow_write, request));
    if (connection == NULL) {
        return;
    }
    if (error != 0) {
        end(connection, error);
        return;
    }
    connection->writing = false;
    connection_flush_soon(connection);
}

static uv_buf_t output_from(const struct buffer *output, size_t offset)
{
    return (uv_buf_t){.base = (char *)output->data + offset, .len = output->size - offset};
}

static int write_slowly(struct connection *connection, struct buffer *output, size_t offset)
{
    struct slow_write *write = NEW(struct slow_write);
    write->output = *output;
    *output = (struct buffer){0};

    uv_buf_t rest = output_from(&write->output, offset);
    int error = uv_write(&write->request, (uv_stream_t *)connection->socket, &rest, 1, on_written);
    if (error != 0) {
        free_slow_write(write);
    }
    connection->writing = error == 0;
    return error;
}

static int write_output(struct connection *connection, struct buffer *output)
{
    if (output->size == 0) {
        return 0;
    }
    uv_buf_t all = output_from(output, 0);
    int written = uv_try_write((uv_stream_t *)connection->socket, &all, 1);
    if (written == UV_EAGAIN) {
        return write_slowly(connection, output, 0);
    }
    if (written < 0) {
        return written;
    }
    if ((size_t)written < all.len) {
        return write_slowly(connection, output, (size_t)written);
    }
    buffer_clear(output);
    return 0;
}

static enum production produce(struct connection *connection)
{
    return connection->observer->produce == NULL
               ? PRODUCED_ALL
               : connection->observer->produce(connection->context, &connection->output);
}

static enum production start_batch(struct connection *connection)
{
    struct secure_layer *secure = connection->secure;
    enum production production = produce(connection);
    struct buffer spent = secure->batch;
    secure->batch = connection->output;
    secure->unsealed = buffer_bytes(&secure->batch);
    connection->output = spent;
    return production;
}

static enum production produce_sealed(struct connection *connection)
{
    struct secure_layer *secure = connection->secure;
    if (secure->failure != NULL) {
        return PRODUCED_LAST;
    }
    enum production production =
        secure->unsealed.size == 0 ? start_batch(connection) : PRODUCED_SOME;
    size_t waiting = secure->unsealed.size;
    struct status status;
    if (!tls_session_seal(secure->session, &secure->unsealed, &status)) {
        secure->failure = memory_copy_string(status.message);
        return PRODUCED_LAST;
    }
    if (secure->unsealed.size > 0) {
        /* During the handshake nothing is taken, and its next input asks for another flush. */
        return secure->unsealed.size < waiting ? PRODUCED_SOME : PRODUCED_ALL;
    }
    buffer_clear(&secure->batch);
    if (production == PRODUCED_LAST) {
        tls_session_end(secure->session);
    }
    return production;
}

static void flush(void *context)
{
    struct connection *connection = context;
    if (connection->socket == NULL || connection->writing) {
        return;
    }
    struct secure_layer *secure = connection->secure;
    enum production production = secure == NULL ? produce(connection) : produce_sealed(connection);
    int error = write_output(connection, secure == NULL ? &connection->output
                                                        : tls_session_output(secure->session));
    if (error != 0) {
        end(connection, error);
    } else if (production == PRODUCED_LAST && !connection->writing) {
        end(connection, UV_EOF);
    } else if (production == PRODUCED_SOME) {
        timer_start(&connection->flush, 0);
    }
}

static void on_deadline(void *connection)
{
    end(connection, UV_ETIMEDOUT);
}

static void lend_read_buffer(uv_handle_t *socket, size_t suggested_size, uv_buf_t *buffer)
{
    (void)suggested_size;
    struct connection *connection = socket->data;
    *buffer = event_loop_read_buffer(connection->loop);
}

/* Returns what the input holds for the observer. */
static struct bytes unseal(struct connection *connection, struct bytes sealed)
{
    struct secure_layer *secure = connection->secure;
    struct bytes plain = BYTES_EMPTY;
    struct status status;
    if (secure->failure != NULL) {
        return plain;
    }
    bool opened = tls_session_open(secure->session, sealed, &plain, &status);
    if (!opened) {
        secure->failure = memory_copy_string(status.message);
    }
    /* TLS answers some input by itself. A client that never reads may not pile those answers up. */
    if (!opened || tls_session_output(secure->session)->size > MAX_UNSENT_TLS_ANSWERS) {
        connection_set_deadline(connection, 0);
    }
    connection_flush_soon(connection);
    return plain;
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection = socket->data;
    if (size < 0) {
        end(connection, (int)size);
        return;
    }
    struct bytes input = bytes_of(buffer->base, (size_t)size);
    if (connection->secure != NULL) {
        input = unseal(connection, input);
    }
    if (input.size > 0) {
        connection->observer->received(connection->context, input);
    }
}

static void attach(struct connection *connection, uv_tcp_t *socket)
{
    connection->socket = socket;
    socket->data = connection;
    uv_tcp_nodelay(socket, true);
    uv_tcp_keepalive(socket, true, KEEPALIVE_SECONDS);

    uv_os_fd_t descriptor = -1;
    unsigned patience_millis = (unsigned)(connection->patience_micros / MILLISECOND);
    uv_fileno((uv_handle_t *)socket, &descriptor);
    setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_millis, sizeof patience_millis);

    connection_pause_reading(connection, connection->paused);
    connection_flush_soon(connection);
}

static void on_dialled(void *context, uv_tcp_t *socket, int error)
{
    struct connection *connection = context;
    connection->dialer = NULL;
    if (error != 0) {
        end(connection, error);
    } else {
        attach(connection, socket);
    }
}

static struct connection *create(struct event_loop *loop,
                                 const struct connection_observer *observer, void *context)
{
    struct connection *connection = NEW(struct connection);
    connection->loop = loop;
    connection->observer = observer;
    connection->context = context;
    timer_init(&connection->flush, event_loop_runtime(loop), flush, connection);
    timer_init(&connection->deadline, event_loop_runtime(loop), on_deadline, connection);
    return connection;
}

struct connection *connection_accept(struct event_loop *loop, uv_tcp_t *socket,
                                     const struct connection_observer *observer, void *context)
{
    struct connection *connection = create(loop, observer, context);
    attach(connection, socket);
    return connection;
}

struct connection *connection_dial(struct event_loop *loop, const struct address *address,
                                   int64_t patience_micros,
                                   const struct connection_observer *observer, void *context)
{
    struct connection *connection = create(loop, observer, context);
    connection->patience_micros = patience_micros;
    connection->dialer = dialer_start(loop, address, on_dialled, connection);
    if (connection->dialer == NULL) {
        connection_set_deadline(connection, 0);
    }
    return connection;
}

void connection_secure(struct connection *connection, struct tls_session *session)
{
    connection->secure = NEW(struct secure_layer);
    connection->secure->session = session;
}

bool connection_is_with(const struct connection *connection, const char *node_name)
{
    return connection->secure != NULL &&
           tls_session_is_with(connection->secure->session, node_name);
}

static void free_secure_layer(struct secure_layer *secure)
{
    tls_session_free(secure->session);
    buffer_free(&secure->batch);
    free(secure->failure);
    free(secure);
}

void connection_close(struct connection *connection)
{
    if (connection->secure != NULL) {
        free_secure_layer(connection->secure);
    }
    if (connection->dialer != NULL) {
        dialer_cancel(connection->dialer);
    }
    if (connection->socket != NULL) {
        socket_close(connection->socket);
    }
    timer_stop(&connection->flush);
    timer_stop(&connection->deadline);
    buffer_free(&connection->output);
    free(connection);
}

void connection_flush_soon(struct connection *connection)
{
    timer_start_this_turn(&connection->flush);
}

struct buffer *connection_output(struct connection *connection)
{
    connection_flush_soon(connection);
    return &connection->output;
}

size_t connection_backlog(const struct connection *connection)
{
    const uv_stream_t *stream = (const uv_stream_t *)connection->socket;
    size_t unsealed = connection->secure == NULL ? 0 : connection->secure->unsealed.size;
    return connection->output.size + unsealed +
           (stream == NULL ? 0 : uv_stream_get_write_queue_size(stream));
}

void connection_trim(struct connection *connection)
{
    if (connection->output.size == 0) {
        buffer_free(&connection->output);
    }
    if (connection->secure != NULL && connection_backlog(connection) == 0) {
        struct buffer *sealed = tls_session_output(connection->secure->session);
        buffer_free(&connection->secure->batch);
        if (sealed->size == 0) {
            buffer_free(sealed);
        }
    }
}

void connection_set_deadline(struct connection *connection, int64_t delay_micros)
{
    timer_start(&connection->deadline, delay_micros);
}

void connection_clear_deadline(struct connection *connection)
{
    timer_stop(&connection->deadline);
}

void connection_pause_reading(struct connection *connection, bool paused)
{
    connection->paused = paused;
    if (connection->socket == NULL) {
        return;
    }
    if (paused) {
        uv_read_stop((uv_stream_t *)connection->socket);
    } else {
        uv_read_start((uv_stream_t *)connection->socket, lend_read_buffer, on_read);
    }
}
