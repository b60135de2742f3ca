/* copier_test.c: copies between two stores, over a network that misbehaves. */
#include "tests/storage/fixture.h"

enum {
    SENDER,
    RECEIVER,
    ROW_COUNT = 1000,
    ROW_SIZE = 2000,
    STALE_TABLE = 9,
};

struct peer {
    struct pair *pair;
    uint32_t id;
    struct host host;
    struct copier *copier;
    bool sending;
    bool installed;
};

struct pair {
    struct simulator simulator;
    struct peer peers[2];
    bool faulty; /* Loses, repeats and damages messages. */
    bool cut;
    struct buffer delivered;
};

static void deliver(void *context, struct bytes message)
{
    struct peer *peer = context;
    struct random *random = &peer->pair->simulator.world.random;
    struct buffer *copy = &peer->pair->delivered;
    buffer_assign(copy, message);
    if (peer->pair->faulty && random_below(random, 8) == 0) {
        copy->data[random_below(random, copy->size)] ^= 1;
    }
    if (!peer->host.halted) {
        copier_receive(peer->copier, !peer->id, buffer_bytes(copy));
    }
}

static void on_send(void *context, uint32_t node_id, const struct bytes *parts, size_t part_count)
{
    struct pair *pair = ((struct peer *)context)->pair;
    struct random *random = &pair->simulator.world.random;
    uint64_t copies = pair->faulty ? (random_below(random, 6) + 3) / 4 : 1;
    for (; copies > 0 && !pair->cut; copies--) {
        simulator_schedule(&pair->simulator, (int64_t)random_below(random, 20 * MILLISECOND),
                           deliver, &pair->peers[node_id], parts, part_count);
    }
}

static void on_sending_changed(void *context, bool sending)
{
    struct peer *peer = context;
    CHECK(peer->sending != sending, "no change");
    peer->sending = sending;
}

static void on_installed(void *context)
{
    struct peer *peer = context;
    peer->installed = true;
    peer->host.index = store_flushed_index(peer->host.store);
    peer->host.flushed_index = peer->host.index;
}

static void start_copier(struct peer *peer)
{
    static const struct copier_handlers handlers = {on_send, on_sending_changed, on_installed};
    peer->copier = copier_create(peer->host.store, &handlers, peer);
}

static void crash(struct peer *peer)
{
    simulated_runtime_crash(&peer->host.runtime);
    simulated_disk_stop(peer->host.disk);
    copier_destroy(peer->copier);
    host_crash(&peer->host);
}

/* Entry N of the sender writes its row N - 1. */
static void write_row(struct host *host)
{
    host_set_cell(host, 1, host->index, 0, ROW_SIZE, 1);
    host_end_entry(host);
}

/* The receiver has a row of its own in its WAL, and another in its buffer. */
static struct pair *set_up(uint64_t seed)
{
    struct pair *pair = NEW(struct pair);
    simulator_init(&pair->simulator, seed);
    for (uint32_t id = SENDER; id <= RECEIVER; id++) {
        struct peer *peer = &pair->peers[id];
        *peer = (struct peer){.pair = pair, .id = id};
        host_create(&peer->host, &pair->simulator, id == SENDER ? "sender" : "receiver", 512 * KIB);
        start_copier(peer);
    }
    while (pair->peers[SENDER].host.index < ROW_COUNT) {
        write_row(&pair->peers[SENDER].host);
    }
    struct host *receiver = &pair->peers[RECEIVER].host;
    host_set_cell(receiver, STALE_TABLE, 0, 0, 10, 1);
    host_flush(receiver);
    host_set_cell(receiver, STALE_TABLE, 1, 0, 10, 1);
    host_end_entry(receiver);
    return pair;
}

static void tear_down(struct pair *pair)
{
    for (size_t id = SENDER; id <= RECEIVER; id++) {
        crash(&pair->peers[id]);
        host_destroy(&pair->peers[id].host);
    }
    simulator_free(&pair->simulator);
    buffer_free(&pair->delivered);
    free(pair);
}

static void check_is_a_copy(struct host *host)
{
    cr_assert_geq(host->index, ROW_COUNT);
    cr_assert_eq(host_count_rows(host, 1), host->index);
    cr_assert_eq(host_count_rows(host, STALE_TABLE), 0);
}

static bool has_received_some(void *context)
{
    struct peer *peer = context;
    return copier_progress(peer->copier).received_size > 0;
}

TEST(copier, copies_while_the_sender_writes_and_the_network_misbehaves)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct pair *pair = set_up(seed);
        struct peer *sender = &pair->peers[SENDER];
        struct peer *receiver = &pair->peers[RECEIVER];
        pair->faulty = true;
        for (size_t step = 0; step < 3000 && !receiver->installed; step++) {
            copier_fetch(receiver->copier, SENDER, ROW_COUNT);
            write_row(&sender->host);
            store_flush_soon(sender->host.store);
            simulator_run_for(&pair->simulator, 20 * MILLISECOND);
        }
        cr_assert(receiver->installed);
        check_is_a_copy(&receiver->host);

        write_row(&receiver->host);
        simulator_run_for(&pair->simulator, 20 * SECOND);
        cr_assert_not(sender->sending);
        crash(receiver);
        host_start(&receiver->host);
        start_copier(receiver);
        check_is_a_copy(&receiver->host);
        tear_down(pair);
    }
}

static bool is_installed(void *context)
{
    return ((struct peer *)context)->installed;
}

TEST(copier, copies_the_recent_level_too)
{
    struct pair *pair = set_up(1);
    struct host *sender = &pair->peers[SENDER].host;
    struct peer *receiver = &pair->peers[RECEIVER];
    host_flush(sender);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        host_set_cell(sender, 1, row, 1, 10, 2);
    }
    host_flush(sender);
    copier_fetch(receiver->copier, SENDER, sender->index);
    cr_assert(simulator_run_until(&pair->simulator, is_installed, receiver, SECOND));
    cr_assert_gt(host_query(&receiver->host, "SELECT count(*) FROM recent_blocks"), 0);
    cr_assert_eq(host_count_cells(&receiver->host, 1, bytes_of_string(numbered(7).text)), 2);
    tear_down(pair);
}

TEST(copier, a_crash_at_any_step_leaves_the_old_database_or_the_new)
{
    struct pair *pair = set_up(1);
    struct peer *receiver = &pair->peers[RECEIVER];
    size_t new_count = 0;
    for (uint64_t steps = 1; !receiver->installed; steps++) {
        host_expect_halt(&receiver->host);
        receiver->host.disk->steps_until_stop = steps;
        copier_fetch(receiver->copier, SENDER, ROW_COUNT);
        simulator_run_for(&pair->simulator, SECOND);
        cr_assert(receiver->installed || receiver->host.halted);
        crash(receiver);
        host_start(&receiver->host);
        if (receiver->host.index >= ROW_COUNT) {
            check_is_a_copy(&receiver->host);
            new_count++;
            host_destroy(&receiver->host);
            host_create(&receiver->host, &pair->simulator, "receiver", 0);
            host_set_cell(&receiver->host, STALE_TABLE, 0, 0, 10, 1);
            host_flush(&receiver->host);
        }
        cr_assert_eq(host_count_rows(&receiver->host, STALE_TABLE), 1);
        cr_assert_eq(host_count_rows(&receiver->host, 1), 0);
        start_copier(receiver);
    }
    cr_assert_gt(new_count, 1);
    tear_down(pair);
}

TEST(copier, both_ends_give_up_a_stalled_copy_and_can_start_another)
{
    struct pair *pair = set_up(1);
    struct peer *receiver = &pair->peers[RECEIVER];
    copier_fetch(receiver->copier, SENDER, ROW_COUNT);
    cr_assert(simulator_run_until(&pair->simulator, has_received_some, receiver, SECOND));
    cr_assert(pair->peers[SENDER].sending);
    pair->cut = true;
    simulator_run_for(&pair->simulator, 12 * SECOND);
    cr_assert_not(pair->peers[SENDER].sending);
    cr_assert_not(copier_progress(receiver->copier).fetching);
    cr_assert_eq(host_count_rows(&receiver->host, STALE_TABLE), 2);

    pair->cut = false;
    copier_fetch(receiver->copier, SENDER, ROW_COUNT);
    simulator_run_for(&pair->simulator, SECOND);
    check_is_a_copy(&receiver->host);
    cr_assert_not(pair->peers[SENDER].sending);
    tear_down(pair);
}

TEST(copier, never_installs_too_old_a_copy)
{
    struct pair *pair = set_up(1);
    struct peer *receiver = &pair->peers[RECEIVER];
    copier_fetch(receiver->copier, SENDER, ROW_COUNT + 1);
    simulator_run_for(&pair->simulator, 12 * SECOND);
    cr_assert_not(receiver->installed);

    copier_fetch(receiver->copier, SENDER, ROW_COUNT);
    receiver->host.index = ROW_COUNT;
    host_end_entry(&receiver->host);
    simulator_run_for(&pair->simulator, 12 * SECOND);
    cr_assert_not(receiver->installed);
    cr_assert_not(copier_progress(receiver->copier).fetching);
    cr_assert_eq(receiver->host.flushed_index, ROW_COUNT + 1);
    tear_down(pair);
}

TEST(copier, a_copy_that_does_not_fit_is_given_up)
{
    struct pair *pair = set_up(1);
    struct peer *receiver = &pair->peers[RECEIVER];
    copier_fetch(receiver->copier, SENDER, ROW_COUNT);
    cr_assert(simulator_run_until(&pair->simulator, has_received_some, receiver, SECOND));
    receiver->host.disk->capacity = MIB;
    simulator_run_for(&pair->simulator, 12 * SECOND);
    cr_assert_not(receiver->installed);
    cr_assert_not(copier_progress(receiver->copier).fetching);
    cr_assert_not(store_is_full(receiver->host.store));
    tear_down(pair);
}
