/* tokens.c: consistency tokens, which name marker records. */
#include "consistency/token.h"
#include "node/routing.h"
#include "node/stability.h"

/* Clients poll only every few seconds, so a short wait here saves them a whole round. */
#define CHECK_PATIENCE (1500 * MILLISECOND)

static struct token_subject subject_of(const struct node *node, const struct table *table)
{
    return (struct token_subject){node->topology->deployment_id, table->id, table->create_time};
}

struct generation {
    struct node *node;
    struct request *request;
    struct token_subject subject;
    struct request mark;
};

static void destroy_generation(void *holder)
{
    struct generation *generation = holder;
    request_cancel(&generation->mark);
    free(generation);
}

static void marked(struct request *mark, const struct status *failure, struct bytes result)
{
    struct generation *generation = CONTAINER_OF(mark, struct generation, mark);
    struct request *request = generation->request;
    struct buffer text = {0};
    struct status retryable;
    if (failure == NULL) {
        struct reader reader = reader_of(result);
        token_format(&generation->subject, log_place_decode(&reader), node_time(generation->node),
                     &text);
    } else {
        /* A marker that nobody names is harmless, so an unknown outcome is as good as none. */
        status_set(&retryable, STATUS_UNAVAILABLE, "%s", failure->message);
    }
    destroy_generation(generation);
    request_finish(request, failure == NULL ? NULL : &retryable, buffer_bytes(&text));
    buffer_free(&text);
}

void node_generate_token(struct node *node, const struct table *table, struct request *request)
{
    struct generation *generation = NEW(struct generation);
    *generation = (struct generation){node, request, subject_of(node, table), {.done = marked}};
    request_hold(request, destroy_generation, generation);
    stability_mark(node, route_to_any(node), &generation->mark);
}

/* An answer that is known at once, and given at the end of the turn. */
struct verdict {
    struct request *request;
    bool valid;
    struct status failure;
    struct timer timer;
};

static void destroy_verdict(void *holder)
{
    struct verdict *verdict = holder;
    timer_stop(&verdict->timer);
    free(verdict);
}

static void give_verdict(void *context)
{
    struct verdict *verdict = context;
    uint8_t consistent = verdict->valid;
    request_finish(verdict->request, verdict->valid ? NULL : &verdict->failure,
                   bytes_of(&consistent, sizeof consistent));
    destroy_verdict(verdict);
}

void node_check_token(struct node *node, const struct table *table, struct bytes token,
                      enum token_scope scope, struct request *request)
{
    struct token_subject subject = subject_of(node, table);
    struct log_place marker;
    struct verdict *verdict = NEW(struct verdict);
    verdict->valid = token_parse(&subject, token, node_time(node), &marker, &verdict->failure);
    if (verdict->valid && scope == TOKEN_EVERY_CLUSTER) {
        free(verdict);
        stability_await(node, marker, CHECK_PATIENCE, request);
        return;
    }
    /* A cluster can read a write of its own as soon as it has acknowledged it. */
    verdict->request = request;
    timer_init(&verdict->timer, node->runtime, give_verdict, verdict);
    timer_start_this_turn(&verdict->timer);
    request_hold(request, destroy_verdict, verdict);
}
