/* mail_fuzz.c: a libFuzzer target. A whole node, the leader of its cluster, gets mail from the node
 * of another cluster. It may ignore a message or halt, but must not crash, leak or spin.
 *
 * The input is a run of messages, each a byte for its type and then its size and bytes. The target
 * adds what a fuzzer would seldom guess: the envelope, and the labels and checksums. */
#include "base/assert.h"
#include "node/mail.h"
#include "storage/copy_message.h"
#include "tests/support/simulated_disk.h"
#include "tests/support/simulated_network.h"

#define MESSAGE_INTERVAL (10 * MILLISECOND)

enum {
    NODE_ID = 1,
    PEER_ID = 2,
    PEER_INCARNATION = 1,
    MAX_MESSAGES = 16,
};

struct rig {
    struct simulator simulator;
    struct simulated_runtime runtime;
    struct simulated_disk *disk;
    struct simulated_network *network;
    struct network *peer;
    struct config config;
    struct topology topology;
    struct node *node;
    uint64_t sequence;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void allow_halt(struct simulated_runtime *runtime)
{
    (void)runtime;
}

static void start(struct rig *rig)
{
    rig->config.nodes[0] = (struct node_config){.name = "node", .cluster = "near", .peer = "node"};
    rig->config.nodes[1] = (struct node_config){.name = "peer", .cluster = "far", .peer = "peer"};
    rig->config.node_count = 2;
    topology_found(&rig->topology, &rig->config);
    simulator_init(&rig->simulator, 1);
    rig->runtime.halted = allow_halt;
    simulated_runtime_start(&rig->runtime, &rig->simulator, "node");
    rig->disk = simulated_disk_create("node", 1);
    rig->network = simulated_network_create(&rig->simulator);
    rig->peer = simulated_network_attach(rig->network, PEER_ID);
    rig->peer->set_address(rig->peer, NODE_ID, "node");
    struct node_options options = {
        .runtime = &rig->runtime.runtime,
        .disk = &rig->disk->disk,
        .network = simulated_network_attach(rig->network, NODE_ID),
        .topology = &rig->topology,
        .node_id = NODE_ID,
        .write_buffer_size = 1, /* Every entry is flushed. */
        .kept_log_size = 32 * KIB,
    };
    struct status failure;
    ASSERT(node_open(&options, &rig->node, &failure));
    simulator_run_for(&rig->simulator, 2 * MESSAGE_INTERVAL);
    ASSERT(node_leads(rig->node));
}

static void stop(struct rig *rig)
{
    simulated_runtime_crash(&rig->runtime);
    node_close(rig->node);
    simulator_free(&rig->simulator);
    simulated_network_destroy(rig->network);
    simulated_disk_destroy(rig->disk);
}

static void append_parts(void *context, uint32_t node_id, const struct bytes *parts,
                         size_t part_count)
{
    (void)node_id;
    buffer_append_all(context, parts, part_count);
}

static void put_copy_message(struct bytes fields, struct buffer *message)
{
    static const struct copier_handlers handlers = {.send = append_parts};
    struct reader reader = reader_of(fields);
    struct copy_message copy = {.kind = (enum copy_message_kind)reader_byte(&reader)};
    copy.image = reader_varint(&reader);
    copy.index = reader_varint(&reader);
    copy.size = reader_varint(&reader);
    copy.offset = reader_varint(&reader);
    copy.data = reader.rest;
    copy_message_send(&(struct copy_link){&handlers, message}, NODE_ID, &copy);
}

static void put_body(struct rig *rig, uint8_t type, struct bytes body, struct buffer *message)
{
    struct batch_label label = {.id = {PEER_ID, 1, ++rig->sequence}};
    if (type == MESSAGE_BATCH) {
        batch_label_encode(&label, message);
    } else if (type == MESSAGE_CALL) {
        batch_id_encode(&label.id, message);
    }
    if (type == MESSAGE_COPY) {
        put_copy_message(body, message);
    } else {
        buffer_append(message, body);
    }
}

/* A type that does not exist sends the body bare. */
static void send_mail(struct rig *rig, uint8_t type, struct bytes body)
{
    struct buffer message = {0};
    if (type < MESSAGE_TYPE_COUNT) {
        buffer_put_byte(&message, MAIL_FORMAT_VERSION);
        buffer_put_byte(&message, type);
        buffer_put_uint64(&message, PEER_INCARNATION);
    }
    put_body(rig, type, body, &message);
    struct bytes whole = buffer_bytes(&message);
    rig->peer->send(rig->peer, NODE_ID, CHANNEL_CONTROL, &whole, 1);
    buffer_free(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rig *rig = NEW(struct rig);
    start(rig);
    struct reader input = reader_of(bytes_of(data, size));
    for (size_t count = 0; count < MAX_MESSAGES && rig->runtime.running && reader_has_more(&input);
         count++) {
        uint8_t type = reader_byte(&input) % (MESSAGE_TYPE_COUNT + 1);
        size_t body_size = reader_byte(&input);
        send_mail(rig, type, reader_take(&input, MIN(body_size, input.rest.size)));
        simulator_run_for(&rig->simulator, MESSAGE_INTERVAL);
    }
    stop(rig);
    free(rig);
    return 0;
}
