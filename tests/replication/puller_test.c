#include "replication/puller.h"

#include "replication/exchange.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/test.h"

enum {
    OWN_ID = 1,
    ORIGIN_ID = 2,
};

struct source {
    size_t pull_count;
    struct buffer last_pull;
};

static uint32_t choose_source(void *context, uint32_t origin_id, size_t round)
{
    (void)context;
    (void)round;
    return origin_id;
}

static void take_pull(void *context, uint32_t node_id, struct bytes pull)
{
    (void)node_id;
    struct source *source = context;
    source->pull_count++;
    buffer_assign(&source->last_pull, pull);
}

static void refuse_delivery(void *context, struct bytes delivery, bool has_records)
{
    (void)context;
    (void)has_records;
    CHECK(delivery.size == 0, "an unreadable record was delivered");
}

TEST(puller, reports_an_unreadable_record_and_waits_before_asking_again)
{
    struct simulator simulator;
    simulator_init(&simulator, 1);
    char log[512] = {0};
    simulator.world.logger.stream = fmemopen(log, sizeof log - 1, "w");
    struct ledger ledger = {.own_id = OWN_ID};
    ledger_add(&ledger, OWN_ID);
    ledger_add(&ledger, ORIGIN_ID);
    static const struct puller_handlers handlers = {choose_source, take_pull, refuse_delivery};
    struct source source = {0};
    struct puller *puller = puller_create(&simulator.world, &ledger, &handlers, &source);

    puller_review(puller, true);
    struct buffer *answer = &source.last_pull;
    buffer_put_bytes(answer, LITERAL("not a record"));
    puller_receive(puller, ORIGIN_ID, buffer_bytes(answer));
    puller_review(puller, true);
    CHECK(source.pull_count == 1, "it asked again at once");

    simulator_run_for(&simulator, 2 * PULL_PATIENCE);
    puller_review(puller, true);
    CHECK(source.pull_count == 2, "it never asked again");

    fclose(simulator.world.logger.stream);
    CHECK(strstr(log, "record 1 of cluster number 2") != NULL, "the log says: %s", log);
    puller_destroy(puller);
    buffer_free(&source.last_pull);
    simulator_free(&simulator);
}
