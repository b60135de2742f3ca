#include <xxhash.h>

#include "net/peer_frame.h"
#include "net/peer_transport.h"
#include "tests/net/fixture.h"

#define DEPLOYMENT 77

struct node {
    struct peer_transport *transport;
    struct network *network;
    size_t received;
    uint32_t last_sender;
    uint64_t last_hash;
    size_t hints;
};

static void on_message(void *context, uint32_t sender_id, struct bytes message)
{
    struct node *node = context;
    node->received++;
    node->last_sender = sender_id;
    node->last_hash = XXH3_64bits(message.data, message.size);
}

static void on_disconnected(void *context, uint32_t node_id)
{
    (void)node_id;
    struct node *node = context;
    node->hints++;
}

/* Node N listens on the fixture's port N, and knows nodes 1 and 2. */
static void open_node(struct node *node, struct fixture *fixture, uint32_t id)
{
    const struct peer_transport_options options = {
        .listen_address = fixture_address(fixture, (int)id),
        .deployment_id = DEPLOYMENT,
        .node_id = id,
    };
    struct status status;
    *node = (struct node){0};
    CHECK(peer_transport_open(fixture->loop, &options, &node->transport, &status), "%s",
          status.message);
    node->network = peer_transport_network(node->transport);
    node->network->receive = on_message;
    node->network->disconnected = on_disconnected;
    node->network->context = node;
    node->network->set_address(node->network, 1, fixture_address(fixture, 1));
    node->network->set_address(node->network, 2, fixture_address_at(fixture, "localhost", 2));
}

static bool send_to(struct node *node, uint32_t id, enum channel channel, struct bytes message)
{
    size_t half = message.size / 2;
    const struct bytes parts[] = {bytes_of(message.data, half), bytes_skip(message, half)};
    return node->network->send(node->network, id, channel, parts, COUNT_OF(parts));
}

static struct buffer conversation(struct peer_hello hello)
{
    struct buffer bytes = {0};
    struct bytes message = LITERAL("an entry");
    peer_put_hello(&bytes, &hello);
    peer_put_frame(&bytes, &message, 1);
    return bytes;
}

TEST(peer, carries_messages_of_every_size_on_both_channels)
{
    struct fixture fixture;
    struct node one;
    struct node two;
    fixture_open(&fixture);
    open_node(&one, &fixture, 1);
    open_node(&two, &fixture, 2);
    const size_t sizes[] = {0, 1, 200 * KIB, MAX_CONTROL_MESSAGE_SIZE, 9};
    for (size_t index = 0; index < CHANNEL_COUNT * COUNT_OF(sizes); index++) {
        struct bytes message = fixture_pattern(&fixture, sizes[index / CHANNEL_COUNT]);
        cr_assert(send_to(&one, 2, index % CHANNEL_COUNT, message));
        RUN_UNTIL(&fixture, two.received == index + 1);
        cr_assert(two.last_sender == 1 && two.last_hash == XXH3_64bits(message.data, message.size));
    }
    struct bytes large = fixture_pattern(&fixture, MAX_CONTROL_MESSAGE_SIZE + 1);
    cr_assert(!send_to(&two, 1, CHANNEL_CONTROL, large));
    cr_assert(send_to(&two, 1, CHANNEL_BULK, large));
    RUN_UNTIL(&fixture, one.received == 1);
    cr_assert_eq(one.hints + two.hints, 0);

    one.network->set_address(one.network, 2, NULL);
    cr_assert(!send_to(&one, 2, CHANNEL_CONTROL, BYTES_EMPTY));
    peer_transport_close(one.transport);
    peer_transport_close(two.transport);
    fixture_close(&fixture);
}

TEST(peer, hints_at_a_lost_node_and_finds_it_again)
{
    struct fixture fixture;
    struct node one;
    struct node two;
    fixture_open(&fixture);
    open_node(&one, &fixture, 1);
    cr_assert(send_to(&one, 2, CHANNEL_CONTROL, LITERAL("nobody listens")));
    RUN_UNTIL(&fixture, one.hints == 1);
    for (size_t life = 0; life < 3; life++) {
        open_node(&two, &fixture, 2);
        RUN_UNTIL(&fixture, send_to(&one, 2, CHANNEL_CONTROL, LITERAL("heartbeat")));
        RUN_UNTIL(&fixture, two.received == 1);
        peer_transport_close(two.transport);
        RUN_UNTIL(&fixture, one.hints == life + 2);
    }
    peer_transport_close(one.transport);
    fixture_close(&fixture);
}

TEST(peer, a_full_queue_refuses_messages_and_spares_the_other_channel)
{
    struct fixture fixture;
    struct node one;
    struct node two;
    fixture_open(&fixture);
    open_node(&one, &fixture, 1);
    open_node(&two, &fixture, 2);
    struct bytes message = fixture_pattern(&fixture, MIB);
    size_t taken = 0;
    while (taken < 100 && send_to(&one, 2, CHANNEL_BULK, message)) {
        taken++;
    }
    cr_assert_eq(taken, 32);
    cr_assert(send_to(&one, 2, CHANNEL_CONTROL, LITERAL("heartbeat")));
    RUN_UNTIL(&fixture, two.received == taken + 1);
    cr_assert(send_to(&one, 2, CHANNEL_BULK, message));
    peer_transport_close(one.transport);
    peer_transport_close(two.transport);
    fixture_close(&fixture);
}

/* Every byte matters but those of the sender's id and the channel, which may take other values. */
TEST(peer, delivers_nothing_after_a_wrong_hello_or_a_damaged_frame)
{
    const size_t sender_offset = 16;
    const size_t channel_offset = 24;
    struct fixture fixture;
    struct node node;
    fixture_open(&fixture);
    open_node(&node, &fixture, 1);
    struct buffer bytes = conversation((struct peer_hello){DEPLOYMENT, 2, 1, CHANNEL_CONTROL});
    struct raw_client raw;
    for (size_t offset = 0; offset < bytes.size; offset++) {
        if (offset >= sender_offset && offset < sender_offset + sizeof(uint32_t)) {
            continue;
        }
        uint8_t flip = offset == channel_offset ? CHANNEL_COUNT : 1;
        raw_open(&raw, &fixture, fixture_address(&fixture, 1));
        bytes.data[offset] ^= flip;
        raw_send(&raw, buffer_bytes(&bytes));
        bytes.data[offset] ^= flip;
        RUN_UNTIL(&fixture, raw.connection == NULL || node.received > 0);
        CHECK(node.received == 0, "byte %zu went unchecked", offset);
        raw_close(&raw);
    }
    raw_open(&raw, &fixture, fixture_address(&fixture, 1));
    raw_send(&raw, buffer_bytes(&bytes));
    RUN_UNTIL(&fixture, node.received == 1);
    raw_close(&raw);
    buffer_free(&bytes);
    peer_transport_close(node.transport);
    fixture_close(&fixture);
}

TEST(peer, the_decoder_takes_a_byte_at_a_time)
{
    struct buffer bytes = conversation((struct peer_hello){DEPLOYMENT, 2, 1, CHANNEL_BULK});
    struct peer_decoder decoder = {0};
    struct bytes message = BYTES_EMPTY;
    struct status status;
    size_t counts[PEER_FAULT + 1] = {0};
    for (size_t offset = 0; offset < bytes.size; offset++) {
        struct bytes input = bytes_of(bytes.data + offset, 1);
        counts[peer_decoder_next(&decoder, &input, &message, &status)]++;
    }
    cr_assert(counts[PEER_HELLO] == 1 && counts[PEER_MESSAGE] == 1 && counts[PEER_FAULT] == 0);
    cr_assert(decoder.hello.sender_id == 2 && decoder.hello.channel == CHANNEL_BULK);
    CHECK_BYTES(message, LITERAL("an entry"));
    peer_decoder_free(&decoder);
    buffer_free(&bytes);
}

TEST(peer, the_decoder_refuses_a_large_message_by_its_header)
{
    struct buffer bytes = {0};
    uint8_t *zeros = memory_allocate_zeroed(MAX_CONTROL_MESSAGE_SIZE + 1, 1);
    struct bytes message = bytes_of(zeros, MAX_CONTROL_MESSAGE_SIZE + 1);
    peer_put_frame(&bytes, &message, 1);
    struct bytes header = bytes_of(bytes.data, bytes.size - message.size);
    struct peer_decoder decoder = {.greeted = true, .hello.channel = CHANNEL_CONTROL};
    struct status status;
    cr_assert_eq(peer_decoder_next(&decoder, &header, &message, &status), PEER_FAULT);
    cr_assert_str_eq(status.message, "a message has 8388609 bytes, and the limit is 8388608");
    peer_decoder_free(&decoder);
    buffer_free(&bytes);
    free(zeros);
}
