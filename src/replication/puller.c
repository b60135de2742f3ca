#include "replication/puller.h"

#include <inttypes.h>

#include "replication/exchange.h"
#include "replication/stream.h"

#define FULL_STREAM_SIZE (4 * MIB)
#define FULL_DELIVERY_SIZE (768 * KIB)

/* An acknowledgement costs a sync, so under load bare ones wait for company. */
#define ACKNOWLEDGEMENT_PAUSE (4 * MILLISECOND)
#define FAILURE_PAUSE (200 * MILLISECOND)

/* The wait for an answer doubles, since one record can be hundreds of megabytes. */
#define SHORTEST_WAIT (2 * PULL_PATIENCE)
#define LONGEST_WAIT (8 * SECOND)

struct subscription {
    struct stream stream;
    uint32_t source_id; /* The node that owes an answer, or 0. */
    uint64_t serial;
    int64_t deadline;
    int64_t wait;
    size_t round;
    TAILQ_ENTRY(subscription) link;
};

struct puller {
    struct runtime *runtime;
    const struct ledger *ledger;
    const struct puller_handlers *handlers;
    void *context;
    TAILQ_HEAD(, subscription) subscriptions;
    bool leading;
    bool delivering;
    int64_t records_from; /* No delivery of that kind starts before this time. */
    int64_t acknowledgements_from;
    struct timer timer;
    struct buffer scratch;
};

static struct subscription *find_subscription(struct puller *puller, uint32_t origin_id)
{
    struct subscription *subscription;
    TAILQ_FOREACH (subscription, &puller->subscriptions, link) {
        if (subscription->stream.origin_id == origin_id) {
            return subscription;
        }
    }
    return NULL;
}

static void drop_subscriptions(struct puller *puller)
{
    struct subscription *subscription;
    struct subscription *next;
    TAILQ_FOREACH_SAFE (subscription, &puller->subscriptions, link, next) {
        if (!puller->leading ||
            ledger_find(puller->ledger, subscription->stream.origin_id) == NULL) {
            TAILQ_UNLINK(&puller->subscriptions, subscription, link);
            stream_free(&subscription->stream);
            free(subscription);
        }
    }
}

static void add_subscriptions(struct puller *puller)
{
    const struct ledger *ledger = puller->ledger;
    for (size_t index = 0; index < ledger->count; index++) {
        uint32_t origin_id = ledger->accounts[index].cluster_id;
        if (origin_id != ledger->own_id && find_subscription(puller, origin_id) == NULL) {
            struct subscription *subscription = NEW(struct subscription);
            stream_init(&subscription->stream, origin_id, ledger);
            subscription->wait = SHORTEST_WAIT;
            TAILQ_INSERT_TAIL(&puller->subscriptions, subscription, link);
        }
    }
}

static void pull_if_due(struct puller *puller, struct subscription *subscription, int64_t now)
{
    const struct stream *stream = &subscription->stream;
    if (subscription->source_id != 0 && now >= subscription->deadline) {
        subscription->source_id = 0;
        subscription->wait = MIN(2 * subscription->wait, LONGEST_WAIT);
        subscription->round++;
    }
    uint32_t source_id =
        puller->handlers->choose_source(puller->context, stream->origin_id, subscription->round);
    if (source_id == subscription->source_id || stream->size >= FULL_STREAM_SIZE) {
        return;
    }
    subscription->source_id = source_id;
    if (source_id == 0) {
        subscription->wait = SHORTEST_WAIT;
        return;
    }
    subscription->deadline = now + subscription->wait;
    struct pull pull = {
        .serial = ++subscription->serial,
        .first = {stream->origin_id, stream->next_position},
        .acknowledgement = stream->newest_acknowledgement,
    };
    pull_encode(&pull, &puller->scratch);
    puller->handlers->send(puller->context, source_id, buffer_bytes(&puller->scratch));
    buffer_clear(&puller->scratch);
}

/* Takes from the streams in turn, since a record of one may wait for a record of another. */
static void pack_records(struct puller *puller, struct progress *applied, struct buffer *delivery)
{
    for (bool packed = true; packed && delivery->size < FULL_DELIVERY_SIZE;) {
        packed = false;
        struct subscription *subscription;
        TAILQ_FOREACH (subscription, &puller->subscriptions, link) {
            packed |= stream_pack_record(&subscription->stream, puller->ledger, applied, delivery);
        }
    }
}

static void deliver_if_due(struct puller *puller, int64_t now)
{
    struct buffer *delivery = &puller->scratch;
    struct progress applied = *ledger_applied(puller->ledger);
    if (now >= puller->records_from) {
        pack_records(puller, &applied, delivery);
    }
    bool has_records = delivery->size > 0;
    struct subscription *subscription;
    TAILQ_FOREACH (subscription, &puller->subscriptions, link) {
        stream_pack_acknowledgement(&subscription->stream, puller->ledger, &applied, delivery);
    }
    if (has_records || (delivery->size > 0 && now >= puller->acknowledgements_from)) {
        puller->delivering = true;
        puller->acknowledgements_from = now + ACKNOWLEDGEMENT_PAUSE;
        puller->handlers->deliver(puller->context, buffer_bytes(delivery), has_records);
    } else if (delivery->size > 0) {
        timer_start(&puller->timer, puller->acknowledgements_from - now);
    }
    buffer_clear(delivery);
}

static void work(void *context)
{
    struct puller *puller = context;
    drop_subscriptions(puller);
    if (!puller->leading || puller->ledger->count == 1) {
        return;
    }
    add_subscriptions(puller);
    int64_t now = runtime_now(puller->runtime);
    struct subscription *subscription;
    TAILQ_FOREACH (subscription, &puller->subscriptions, link) {
        stream_begin_packing(&subscription->stream, puller->ledger);
        pull_if_due(puller, subscription, now);
    }
    if (!puller->delivering) {
        deliver_if_due(puller, now);
    }
}

struct puller *puller_create(struct runtime *runtime, const struct ledger *ledger,
                             const struct puller_handlers *handlers, void *context)
{
    struct puller *puller = NEW(struct puller);
    puller->runtime = runtime;
    puller->ledger = ledger;
    puller->handlers = handlers;
    puller->context = context;
    TAILQ_INIT(&puller->subscriptions);
    timer_init(&puller->timer, runtime, work, puller);
    return puller;
}

void puller_destroy(struct puller *puller)
{
    timer_stop(&puller->timer);
    puller->leading = false;
    drop_subscriptions(puller);
    buffer_free(&puller->scratch);
    free(puller);
}

void puller_review(struct puller *puller, bool leading)
{
    puller->leading = leading;
    work(puller);
}

void puller_delivered(struct puller *puller, bool succeeded)
{
    puller->delivering = false;
    if (!succeeded) {
        puller->records_from = runtime_now(puller->runtime) + FAILURE_PAUSE;
    }
    timer_start_this_turn(&puller->timer);
}

/* Returns whether the answer held anything new. */
static bool take_answer(struct stream *stream, uint32_t source_id, const struct pull *answer,
                        struct reader *records)
{
    bool fruitful = !progress_covers(&stream->newest_acknowledgement, &answer->acknowledgement);
    if (fruitful) {
        stream->newest_acknowledgement = answer->acknowledgement;
    }
    while (reader_has_more(records)) {
        fruitful |= stream_add_record(stream, source_id, reader_bytes(records));
    }
    return fruitful;
}

void puller_receive(struct puller *puller, uint32_t source_id, struct bytes message)
{
    struct reader reader = reader_of(message);
    struct pull answer;
    pull_decode(&reader, &answer);
    struct subscription *subscription = find_subscription(puller, answer.first.origin_id);
    if (reader.failed || subscription == NULL || !ledger_is_member(puller->ledger, source_id)) {
        return;
    }
    struct stream *stream = &subscription->stream;
    bool has_records = reader_has_more(&reader);
    bool fruitful = take_answer(stream, source_id, &answer, &reader);
    if (has_records && stream->next_position == answer.first.position) {
        /* The pull is left to time out, since asking again at once would bring the same. */
        LOG_ERROR(&puller->runtime->logger,
                  "replication is held up: record %" PRIu64 " of cluster number %" PRIu32
                  " is damaged or of a later format",
                  answer.first.position, stream->origin_id);
        return;
    }
    if (answer.serial == subscription->serial) {
        subscription->source_id = 0;
        subscription->wait = SHORTEST_WAIT;
        subscription->round += fruitful ? 0 : 1;
    }
    timer_start_this_turn(&puller->timer);
}
