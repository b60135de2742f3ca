#include "node/raft/read_rounds.h"

#define RETRY_INTERVAL HEARTBEAT_INTERVAL

static const struct membership *membership_of(const struct read_rounds *rounds)
{
    return history_membership(&rounds->state->history);
}

/* Before its barrier commits, a leader's commit index may be behind its predecessor's. */
static bool is_established_leader(const struct core_state *state)
{
    return state->leading && state->commit_index >= state->barrier_index;
}

static bool is_round_valid(const struct read_rounds *rounds)
{
    return rounds->running && rounds->term == rounds->state->term &&
           rounds->leader_id == rounds->state->leader_id;
}

static void send_to(struct read_rounds *rounds, uint32_t node_id, enum message_type type,
                    uint64_t sequence, uint64_t index)
{
    struct message message = {
        .type = type, .term = rounds->state->term, .sequence = sequence, .index = index};
    outbox_send(rounds->outbox, node_id, &message);
}

static void answer_remote_reads(struct read_rounds *rounds)
{
    size_t kept = 0;
    for (size_t index = 0; index < rounds->remote_read_count; index++) {
        struct remote_read read = rounds->remote_reads[index];
        if (read.round <= rounds->round) {
            send_to(rounds, read.node_id, MESSAGE_READ_RESULT, read.sequence, rounds->index);
        } else {
            rounds->remote_reads[kept++] = read;
        }
    }
    rounds->remote_read_count = kept;
}

static void finish_round(struct read_rounds *rounds)
{
    rounds->running = false;
    timer_stop(&rounds->retry_timer);
    struct consensus_read *read = TAILQ_LAST(&rounds->reads, read_queue);
    for (; read != NULL && read->index == 0; read = TAILQ_PREV(read, read_queue, link)) {
        if (read->round <= rounds->round) {
            read->index = rounds->index;
        }
    }
    answer_remote_reads(rounds);
}

static void add_supporter(struct read_rounds *rounds, uint32_t node_id)
{
    for (size_t index = 0; index < rounds->supporter_count; index++) {
        if (rounds->supporters[index] == node_id) {
            return;
        }
    }
    if (rounds->supporter_count < COUNT_OF(rounds->supporters)) {
        rounds->supporters[rounds->supporter_count++] = node_id;
    }
}

static void finish_if_supported(struct read_rounds *rounds)
{
    if (membership_is_quorum(membership_of(rounds), rounds->supporters, rounds->supporter_count)) {
        finish_round(rounds);
    }
}

static void probe_voters(struct read_rounds *rounds)
{
    const struct membership *membership = membership_of(rounds);
    for (size_t index = 0; index < membership->count; index++) {
        struct member member = membership->members[index];
        if (member.voter && member.id != rounds->state->node_id) {
            send_to(rounds, member.id, MESSAGE_PROBE, rounds->round, 0);
        }
    }
}

static void ask(void *context)
{
    struct read_rounds *rounds = context;
    if (!is_round_valid(rounds)) {
        return;
    }
    timer_start(&rounds->retry_timer, RETRY_INTERVAL);
    if (rounds->state->leading) {
        probe_voters(rounds);
    } else {
        send_to(rounds, rounds->leader_id, MESSAGE_READ, rounds->round, 0);
    }
}

static void start_round(struct read_rounds *rounds)
{
    const struct core_state *state = rounds->state;
    rounds->round++;
    rounds->running = true;
    rounds->term = state->term;
    rounds->leader_id = state->leader_id;
    rounds->index = state->commit_index;
    rounds->supporters[0] = state->node_id;
    rounds->supporter_count = 1;
    ask(rounds);
}

void read_rounds_advance(struct read_rounds *rounds)
{
    const struct core_state *state = rounds->state;
    if (!state->leading) {
        rounds->remote_read_count = 0;
    }
    const struct consensus_read *newest = TAILQ_LAST(&rounds->reads, read_queue);
    bool is_wanted = rounds->remote_read_count > 0 || (newest != NULL && newest->index == 0);
    bool is_possible = state->leading ? is_established_leader(state) : state->leader_id != 0;
    rounds->running = is_wanted && is_round_valid(rounds);
    if (!rounds->running && is_wanted && is_possible) {
        start_round(rounds);
    }
    if (rounds->running && state->leading) {
        finish_if_supported(rounds); /* Alone, or by a change of membership. */
    }
}

static void queue_remote_read(struct read_rounds *rounds, uint32_t node_id, uint64_t sequence)
{
    struct remote_read fresh = {node_id, sequence, rounds->round + 1};
    for (size_t index = 0; index < rounds->remote_read_count; index++) {
        struct remote_read *read = &rounds->remote_reads[index];
        if (read->node_id == node_id) {
            if (read->sequence != sequence) {
                *read = fresh;
            }
            return;
        }
    }
    if (rounds->remote_read_count < COUNT_OF(rounds->remote_reads)) {
        rounds->remote_reads[rounds->remote_read_count++] = fresh;
    }
}

static void receive_read(struct read_rounds *rounds, uint32_t sender_id,
                         const struct message *request)
{
    const struct core_state *state = rounds->state;
    if (!state->leading || request->term > state->term ||
        membership_find(membership_of(rounds), sender_id) == NULL) {
        return;
    }
    /* The request shows the follower's term after its reads arrived, so it counts as support. */
    uint32_t both[] = {state->node_id, sender_id};
    if (is_established_leader(state) &&
        membership_is_quorum(membership_of(rounds), both, COUNT_OF(both))) {
        send_to(rounds, sender_id, MESSAGE_READ_RESULT, request->sequence, state->commit_index);
    } else {
        queue_remote_read(rounds, sender_id, request->sequence);
    }
}

void read_rounds_receive(struct read_rounds *rounds, uint32_t sender_id,
                         const struct message *message)
{
    bool is_answer = is_round_valid(rounds) && message->sequence == rounds->round;
    bool leading = rounds->state->leading;
    if (message->type == MESSAGE_PROBE) {
        send_to(rounds, sender_id, MESSAGE_PROBE_RESULT, message->sequence, 0);
    } else if (message->type == MESSAGE_READ) {
        receive_read(rounds, sender_id, message);
    } else if (message->type == MESSAGE_READ_RESULT && is_answer && !leading) {
        rounds->index = message->index;
        finish_round(rounds);
    } else if (message->type == MESSAGE_PROBE_RESULT && is_answer && leading &&
               message->term <= rounds->term) {
        add_supporter(rounds, sender_id);
        finish_if_supported(rounds);
    }
}

void read_rounds_add(struct read_rounds *rounds, struct consensus_read *read)
{
    read->round = rounds->round + 1;
    read->index = 0;
    TAILQ_INSERT_TAIL(&rounds->reads, read, link);
}

void read_rounds_cancel(struct read_rounds *rounds, struct consensus_read *read)
{
    TAILQ_REMOVE(&rounds->reads, read, link);
}

void read_rounds_confirm(struct read_rounds *rounds, uint64_t applied_index)
{
    for (;;) {
        struct consensus_read *read = TAILQ_FIRST(&rounds->reads);
        if (read == NULL || read->index == 0 || read->index > applied_index) {
            return;
        }
        TAILQ_REMOVE(&rounds->reads, read, link);
        read->confirmed(read);
    }
}

bool read_rounds_is_alone(const struct read_rounds *rounds)
{
    return is_established_leader(rounds->state) &&
           membership_is_quorum(membership_of(rounds), &rounds->state->node_id, 1);
}

void read_rounds_init(struct read_rounds *rounds, struct runtime *runtime,
                      const struct core_state *state, struct outbox *outbox)
{
    *rounds = (struct read_rounds){
        .state = state,
        .outbox = outbox,
        /* An answer to a round from before a restart must not match one after it. */
        .round = random_below(&runtime->random, UINT64_MAX / 2),
    };
    TAILQ_INIT(&rounds->reads);
    timer_init(&rounds->retry_timer, runtime, ask, rounds);
}

void read_rounds_stop(struct read_rounds *rounds)
{
    timer_stop(&rounds->retry_timer);
}
