#include "replication/feed.h"

#include "replication/change_log.h"
#include "replication/exchange.h"

#define FULL_ANSWER_SIZE (2 * MIB)

struct waiting_pull {
    uint32_t node_id;
    struct pull pull;
    int64_t deadline;
    TAILQ_ENTRY(waiting_pull) link;
};

struct feed {
    struct feed_options options;
    TAILQ_HEAD(, waiting_pull) pulls;
    struct buffer answer;
};

struct feed *feed_create(const struct feed_options *options)
{
    struct feed *feed = NEW(struct feed);
    feed->options = *options;
    TAILQ_INIT(&feed->pulls);
    return feed;
}

void feed_destroy(struct feed *feed)
{
    struct waiting_pull *waiting;
    struct waiting_pull *next;
    TAILQ_FOREACH_SAFE (waiting, &feed->pulls, link, next) {
        free(waiting);
    }
    buffer_free(&feed->answer);
    free(feed);
}

/* A stable record is gone from the log. Only a deposed leader would still ask for it. */
static bool has_records(const struct ledger *ledger, struct log_place first)
{
    return progress_position(ledger_applied(ledger), first.origin_id) >= first.position &&
           !ledger_is_stable(ledger, first);
}

static bool has_news(const struct ledger *ledger, const struct pull *pull)
{
    const struct account *origin = ledger_find(ledger, pull->first.origin_id);
    return origin != NULL && (has_records(ledger, pull->first) ||
                              !progress_covers(&pull->acknowledgement, &origin->seen));
}

static void answer(struct feed *feed, struct waiting_pull *waiting)
{
    const struct feed_options *options = &feed->options;
    struct pull *pull = &waiting->pull;
    const struct account *origin = ledger_find(options->ledger, pull->first.origin_id);
    if (origin != NULL) {
        pull->acknowledgement = origin->seen;
    }
    pull_encode(pull, &feed->answer);
    if (has_records(options->ledger, pull->first)) {
        change_log_read(options->store, pull->first, FULL_ANSWER_SIZE, &feed->answer);
    }
    options->send(options->context, waiting->node_id, buffer_bytes(&feed->answer));
    buffer_clear(&feed->answer);
}

void feed_review(struct feed *feed)
{
    struct waiting_pull *waiting;
    struct waiting_pull *next;
    TAILQ_FOREACH_SAFE (waiting, &feed->pulls, link, next) {
        if (has_news(feed->options.ledger, &waiting->pull) ||
            runtime_now(feed->options.runtime) >= waiting->deadline) {
            answer(feed, waiting);
            TAILQ_REMOVE(&feed->pulls, waiting, link);
            free(waiting);
        }
    }
}

static struct waiting_pull *find_or_add(struct feed *feed, uint32_t node_id, uint32_t origin_id)
{
    struct waiting_pull *waiting;
    TAILQ_FOREACH (waiting, &feed->pulls, link) {
        if (waiting->node_id == node_id && waiting->pull.first.origin_id == origin_id) {
            return waiting;
        }
    }
    waiting = NEW(struct waiting_pull);
    waiting->node_id = node_id;
    TAILQ_INSERT_TAIL(&feed->pulls, waiting, link);
    return waiting;
}

void feed_receive(struct feed *feed, uint32_t sender_id, struct bytes message)
{
    struct reader reader = reader_of(message);
    struct pull pull;
    pull_decode(&reader, &pull);
    if (!reader_finished(&reader)) {
        return;
    }
    struct waiting_pull *waiting = find_or_add(feed, sender_id, pull.first.origin_id);
    waiting->pull = pull;
    waiting->deadline = runtime_now(feed->options.runtime) + PULL_PATIENCE;
    feed_review(feed);
}
