/* peer_transport.c: a node sends on connections that it dials, one for each peer and channel, and
 * receives on those that it accepts. Dialling is driven by sending, so an idle node is silent. */
#include "net/peer_transport.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/memory.h"
#include "net/connection.h"
#include "net/peer_frame.h"

#define HANDSHAKE_TIMEOUT (5 * SECOND)
#define PATIENCE (5 * SECOND) /* After a cut, redialling beats TCP's ever slower retries. */
#define SHORTEST_BACKOFF (10 * MILLISECOND)
#define LONGEST_BACKOFF (500 * MILLISECOND)
#define LOGGED_OUTAGE SECOND /* Nodes that start or stop together miss each other for less. */
#define WARNING_INTERVAL (10 * SECOND)
#define MAX_BACKLOG (32 * MIB) /* Below it a link takes one more message, of any allowed size. */
#define MAX_INBOUND 512

struct outbound {
    struct peer *peer;
    enum channel channel;
    struct connection *connection; /* NULL between attempts. */
    struct peer_decoder decoder;   /* For the other end's hello. */
    int64_t backoff;               /* 0 until an attempt fails, and again once one succeeds. */
    int64_t retry_time;
    int64_t first_failure_time;
    uint64_t failure_hash; /* Of the last reason logged, so that only a new one is logged. */
};

struct peer {
    struct peer_transport *transport;
    TAILQ_ENTRY(peer) link;
    uint32_t id;
    struct address address;
    struct outbound channels[CHANNEL_COUNT];
};

struct inbound {
    struct peer_transport *transport;
    TAILQ_ENTRY(inbound) link;
    struct connection *connection;
    struct peer_decoder decoder;
    bool admitted;
};

struct peer_transport {
    struct network network;
    struct event_loop *loop;
    struct runtime *runtime;
    struct peer_transport_options options;
    struct listener *listener;
    TAILQ_HEAD(, peer) peers;
    TAILQ_HEAD(, inbound) inbound;
    size_t inbound_count;
    int64_t next_warning_time;
};

static struct peer *find_peer(struct peer_transport *transport, uint32_t node_id)
{
    struct peer *peer;
    TAILQ_FOREACH (peer, &transport->peers, link) {
        if (peer->id == node_id) {
            return peer;
        }
    }
    return NULL;
}

static void hint_disconnected(struct peer_transport *transport, uint32_t node_id)
{
    if (transport->network.disconnected != NULL) {
        transport->network.disconnected(transport->network.context, node_id);
    }
}

static void send_hello(struct peer_transport *transport, struct connection *connection,
                       uint32_t receiver_id, enum channel channel)
{
    const struct peer_hello hello = {
        .deployment_id = transport->options.deployment_id,
        .sender_id = transport->options.node_id,
        .receiver_id = receiver_id,
        .channel = channel,
    };
    peer_put_hello(connection_output(connection), &hello);
}

static bool check_hello(const struct peer_transport *transport, const struct peer_hello *hello,
                        struct status *status)
{
    if (hello->deployment_id != transport->options.deployment_id) {
        return FAIL(status, STATUS_PERMISSION_DENIED, "it belongs to another deployment");
    }
    if (hello->receiver_id != transport->options.node_id) {
        return FAIL(status, STATUS_PERMISSION_DENIED,
                    "it wants node %" PRIu32 ", and this is node %" PRIu32, hello->receiver_id,
                    transport->options.node_id);
    }
    return true;
}

static void hang_up(struct outbound *outbound)
{
    if (outbound->connection != NULL) {
        connection_close(outbound->connection);
        outbound->connection = NULL;
    }
    peer_decoder_free(&outbound->decoder);
}

static void log_failure(struct outbound *outbound, const char *reason)
{
    struct peer *peer = outbound->peer;
    struct runtime *runtime = peer->transport->runtime;
    if (outbound->backoff == 0) {
        outbound->first_failure_time = runtime_now(runtime);
        outbound->failure_hash = 0;
    }
    uint64_t failure_hash = XXH3_64bits(reason, strlen(reason));
    if (runtime_now(runtime) - outbound->first_failure_time >= LOGGED_OUTAGE &&
        failure_hash != outbound->failure_hash) {
        outbound->failure_hash = failure_hash;
        LOG_INFO(&runtime->logger, "cannot reach node %" PRIu32 " at %s port %u: %s", peer->id,
                 peer->address.host, peer->address.port, reason);
    }
}

static void on_outbound_ended(void *context, const char *reason)
{
    struct outbound *outbound = context;
    struct peer *peer = outbound->peer;
    struct runtime *runtime = peer->transport->runtime;
    if (outbound->channel == CHANNEL_CONTROL) {
        log_failure(outbound, reason);
    }
    hang_up(outbound);
    outbound->backoff = MIN(MAX(2 * outbound->backoff, SHORTEST_BACKOFF), LONGEST_BACKOFF);
    outbound->retry_time = runtime_now(runtime) + outbound->backoff;
    hint_disconnected(peer->transport, peer->id);
}

static void on_outbound_received(void *context, struct bytes input)
{
    struct outbound *outbound = context;
    struct status status = {STATUS_INVALID_ARGUMENT, "it sent more than a hello"};
    struct bytes message;
    enum peer_event event = outbound->decoder.greeted
                                ? PEER_FAULT
                                : peer_decoder_next(&outbound->decoder, &input, &message, &status);
    if (event == PEER_NEEDS_INPUT) {
        return;
    }
    if (event != PEER_HELLO ||
        !check_hello(outbound->peer->transport, &outbound->decoder.hello, &status)) {
        on_outbound_ended(outbound, status.message);
        return;
    }
    connection_clear_deadline(outbound->connection);
    outbound->backoff = 0;
}

/* Messages may follow the hello at once: the other end checks it before it reads them. */
static void dial(struct outbound *outbound)
{
    static const struct connection_observer observer = {
        .received = on_outbound_received,
        .ended = on_outbound_ended,
    };

    struct peer *peer = outbound->peer;
    const struct peer_transport_options *options = &peer->transport->options;
    const char *name = options->tls == NULL ? NULL : options->name_of(options->context, peer->id);
    if (options->tls != NULL && name == NULL) {
        return;
    }
    outbound->connection =
        connection_dial(peer->transport->loop, &peer->address, PATIENCE, &observer, outbound);
    if (options->tls != NULL) {
        connection_secure(outbound->connection, tls_session_dial(options->tls, name));
    }
    connection_set_deadline(outbound->connection, HANDSHAKE_TIMEOUT);
    send_hello(peer->transport, outbound->connection, peer->id, outbound->channel);
}

static bool send_message(struct network *network, uint32_t node_id, enum channel channel,
                         const struct bytes *parts, size_t part_count)
{
    struct peer_transport *transport = CONTAINER_OF(network, struct peer_transport, network);
    struct peer *peer = find_peer(transport, node_id);
    if (peer == NULL || bytes_total_size(parts, part_count) > channel_max_message_size(channel)) {
        return false;
    }
    struct outbound *outbound = &peer->channels[channel];
    if (outbound->connection == NULL && runtime_now(transport->runtime) >= outbound->retry_time) {
        dial(outbound);
    }
    if (outbound->connection == NULL || connection_backlog(outbound->connection) >= MAX_BACKLOG) {
        return false;
    }
    peer_put_frame(connection_output(outbound->connection), parts, part_count);
    return true;
}

static void add_peer(struct peer_transport *transport, uint32_t node_id,
                     const struct address *address)
{
    struct peer *peer = NEW(struct peer);
    peer->transport = transport;
    peer->id = node_id;
    peer->address = *address;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        peer->channels[channel] = (struct outbound){.peer = peer, .channel = channel};
    }
    TAILQ_INSERT_TAIL(&transport->peers, peer, link);
}

static void remove_peer(struct peer_transport *transport, struct peer *peer)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        hang_up(&peer->channels[channel]);
    }
    TAILQ_REMOVE(&transport->peers, peer, link);
    free(peer);
}

static void set_address(struct network *network, uint32_t node_id, const char *text)
{
    struct peer_transport *transport = CONTAINER_OF(network, struct peer_transport, network);
    struct address address;
    struct status status;
    bool valid = text != NULL && address_parse(text, &address, &status);
    if (text != NULL && !valid) {
        LOG_WARNING(&transport->runtime->logger, "node %" PRIu32 ": %s", node_id, status.message);
    }
    struct peer *peer = find_peer(transport, node_id);
    if (peer != NULL && valid && address_equal(&peer->address, &address)) {
        return;
    }
    if (peer != NULL) {
        remove_peer(transport, peer);
    }
    if (valid) {
        add_peer(transport, node_id, &address);
    }
}

static void free_inbound(struct peer_transport *transport, struct inbound *inbound)
{
    connection_close(inbound->connection);
    peer_decoder_free(&inbound->decoder);
    TAILQ_REMOVE(&transport->inbound, inbound, link);
    transport->inbound_count--;
    free(inbound);
}

static void on_inbound_ended(void *context, const char *reason)
{
    (void)reason;
    struct inbound *inbound = context;
    struct peer_transport *transport = inbound->transport;
    bool admitted = inbound->admitted;
    uint32_t sender_id = inbound->decoder.hello.sender_id;
    free_inbound(transport, inbound);
    if (admitted) {
        hint_disconnected(transport, sender_id);
    }
}

static void expel(struct inbound *inbound, const struct status *cause)
{
    struct peer_transport *transport = inbound->transport;
    int64_t now = runtime_now(transport->runtime);
    if (now >= transport->next_warning_time) {
        transport->next_warning_time = now + WARNING_INTERVAL;
        LOG_WARNING(&transport->runtime->logger, "closed a connection to the peer port: %s",
                    cause->message);
    }
    on_inbound_ended(inbound, cause->message);
}

static bool check_certificate(const struct inbound *inbound, struct status *status)
{
    const struct peer_transport_options *options = &inbound->transport->options;
    if (options->tls == NULL) {
        return true;
    }
    const char *name = options->name_of(options->context, inbound->decoder.hello.sender_id);
    return name == NULL || connection_is_with(inbound->connection, name) ||
           FAIL(status, STATUS_PERMISSION_DENIED,
                "it claims to be %s, but its certificate does not say so", name);
}

static bool admit(struct inbound *inbound, struct status *status)
{
    struct peer_transport *transport = inbound->transport;
    const struct peer_hello *hello = &inbound->decoder.hello;
    if (!check_hello(transport, hello, status) || !check_certificate(inbound, status)) {
        return false;
    }
    inbound->admitted = true;
    connection_clear_deadline(inbound->connection);
    send_hello(transport, inbound->connection, hello->sender_id, hello->channel);

    /* The sender is evidently up, so an answer to it need not wait out a backoff. */
    struct peer *peer = find_peer(transport, hello->sender_id);
    for (enum channel channel = 0; peer != NULL && channel < CHANNEL_COUNT; channel++) {
        peer->channels[channel].retry_time = 0;
    }
    return true;
}

static void on_inbound_received(void *context, struct bytes input)
{
    struct inbound *inbound = context;
    struct network *network = &inbound->transport->network;
    for (;;) {
        struct bytes message;
        struct status status;
        enum peer_event event = peer_decoder_next(&inbound->decoder, &input, &message, &status);
        if (event == PEER_NEEDS_INPUT) {
            return;
        }
        if (event == PEER_FAULT || (event == PEER_HELLO && !admit(inbound, &status))) {
            expel(inbound, &status);
            return;
        }
        if (event == PEER_MESSAGE && network->receive != NULL) {
            network->receive(network->context, inbound->decoder.hello.sender_id, message);
        }
    }
}

static void on_accepted(void *context, uv_tcp_t *socket)
{
    static const struct connection_observer observer = {
        .received = on_inbound_received,
        .ended = on_inbound_ended,
    };

    struct peer_transport *transport = context;
    if (transport->inbound_count >= MAX_INBOUND) {
        socket_close(socket);
        return;
    }
    struct inbound *inbound = NEW(struct inbound);
    inbound->transport = transport;
    inbound->connection = connection_accept(transport->loop, socket, &observer, inbound);
    if (transport->options.tls != NULL) {
        connection_secure(inbound->connection,
                          tls_session_accept(transport->options.tls, TLS_FOR_PEERS));
    }
    connection_set_deadline(inbound->connection, HANDSHAKE_TIMEOUT);
    TAILQ_INSERT_TAIL(&transport->inbound, inbound, link);
    transport->inbound_count++;
}

bool peer_transport_open(struct event_loop *loop, const struct peer_transport_options *options,
                         struct peer_transport **transport_out, struct status *status)
{
    struct peer_transport *transport = NEW(struct peer_transport);
    transport->network = (struct network){.set_address = set_address, .send = send_message};
    transport->loop = loop;
    transport->runtime = event_loop_runtime(loop);
    transport->options = *options;
    TAILQ_INIT(&transport->peers);
    TAILQ_INIT(&transport->inbound);
    if (options->listen_address != NULL &&
        !listener_open(loop, options->listen_address, options->tls != NULL, on_accepted, transport,
                       &transport->listener, status)) {
        free(transport);
        return false;
    }
    *transport_out = transport;
    return true;
}

void peer_transport_close(struct peer_transport *transport)
{
    if (transport->listener != NULL) {
        listener_close(transport->listener);
    }
    struct peer *peer;
    struct peer *next_peer;
    TAILQ_FOREACH_SAFE (peer, &transport->peers, link, next_peer) {
        remove_peer(transport, peer);
    }
    struct inbound *inbound;
    struct inbound *next_inbound;
    TAILQ_FOREACH_SAFE (inbound, &transport->inbound, link, next_inbound) {
        free_inbound(transport, inbound);
    }
    free(transport);
}

struct network *peer_transport_network(struct peer_transport *transport)
{
    return &transport->network;
}
