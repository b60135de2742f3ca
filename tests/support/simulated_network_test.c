#include "tests/support/simulated_network.h"

#include "tests/support/test.h"

enum {
    MESSAGES = 200
};

struct peer {
    struct network *network;
    size_t received;
    size_t overtaken;
    uint8_t highest;
    size_t disconnections;
};

struct pair {
    struct simulator simulator;
    struct simulated_network *network;
    struct peer peers[2]; /* Each has its index for an id. */
};

static void receive(void *context, uint32_t sender_id, struct bytes message)
{
    (void)sender_id;
    struct peer *peer = context;
    peer->received++;
    peer->overtaken += message.data[0] < peer->highest;
    peer->highest = MAX(peer->highest, message.data[0]);
}

static void disconnected(void *context, uint32_t node_id)
{
    (void)node_id;
    ((struct peer *)context)->disconnections++;
}

static void pair_init(struct pair *pair)
{
    simulator_init(&pair->simulator, 1);
    pair->network = simulated_network_create(&pair->simulator);
    for (uint32_t id = 0; id < 2; id++) {
        struct network *network = simulated_network_attach(pair->network, id);
        pair->peers[id] = (struct peer){.network = network};
        network->receive = receive;
        network->disconnected = disconnected;
        network->context = &pair->peers[id];
        network->set_address(network, 1 - id, "somewhere");
    }
}

static void pair_free(struct pair *pair)
{
    simulator_free(&pair->simulator);
    simulated_network_destroy(pair->network);
}

/* Sends numbered messages, and returns what the other node saw of them. */
static struct peer send_from(struct pair *pair, uint32_t id)
{
    struct peer *receiver = &pair->peers[1 - id];
    *receiver = (struct peer){.network = receiver->network};
    struct network *network = pair->peers[id].network;
    for (size_t index = 0; index < MESSAGES; index++) {
        uint8_t number = (uint8_t)index;
        network->send(network, 1 - id, CHANNEL_CONTROL, &(struct bytes){&number, 1}, 1);
    }
    simulator_run_for(&pair->simulator, 3 * SECOND);
    return *receiver;
}

TEST(simulated_network, has_only_the_faults_asked_for)
{
    struct pair pair;
    pair_init(&pair);
    struct peer seen = send_from(&pair, 0);
    cr_assert(seen.received == MESSAGES && seen.overtaken == 0);
    pair.network->reorders = true;
    cr_assert_gt(send_from(&pair, 0).overtaken, 0);
    pair.network->repeat_percent = 100;
    cr_assert_eq(send_from(&pair, 0).received, 2 * MESSAGES);
    pair.network->loss_percent = 100;
    cr_assert_eq(send_from(&pair, 0).received, 0);
    pair_free(&pair);
}

TEST(simulated_network, a_cut_is_one_way)
{
    struct pair pair;
    pair_init(&pair);
    simulated_network_cut(pair.network, 0, 1, true);
    cr_assert_eq(send_from(&pair, 0).received, 0);
    cr_assert_eq(send_from(&pair, 1).received, MESSAGES);
    simulated_network_heal(pair.network);
    cr_assert_eq(send_from(&pair, 0).received, MESSAGES);
    pair_free(&pair);
}

TEST(simulated_network, a_detached_node_is_noticed_and_gets_nothing)
{
    struct pair pair;
    pair_init(&pair);
    simulated_network_detach(pair.network, 1, true);
    cr_assert_eq(send_from(&pair, 0).received, 0);
    cr_assert_eq(pair.peers[0].disconnections, 1);
    pair_free(&pair);
}
