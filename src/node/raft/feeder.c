#include "node/raft/feeder.h"

#include "base/assert.h"

/* Each limit may be passed by one entry. At most two credits are under way to a follower. */
#define MAX_MESSAGE_PAYLOAD MIB
#define FULL_CREDIT (4 * MIB)
#define PROBE_CREDIT (64 * KIB) /* For a follower that may be gone, or may refuse the entries. */

void feeder_free(struct feeder *feeder)
{
    for (size_t index = 0; index < COUNT_OF(feeder->feeds); index++) {
        log_cursor_free(&feeder->feeds[index].cursor);
    }
}

static bool is_active(const struct core_state *state, uint32_t node_id, uint64_t term)
{
    return state->leading && term == state->term &&
           membership_find(history_membership(&state->history), node_id) != NULL;
}

/* The follower's feed, or else one that is free. */
static struct feed *find_feed(struct feeder *feeder, uint32_t node_id)
{
    struct feed *unused = NULL;
    for (size_t index = 0; index < COUNT_OF(feeder->feeds); index++) {
        struct feed *feed = &feeder->feeds[index];
        if (feed->node_id == node_id) {
            return feed;
        }
        if (!is_active(core_state(feeder->core), feed->node_id, feed->term)) {
            unused = feed;
        }
    }
    ASSERT(unused != NULL);
    return unused;
}

static void rewind_feed(struct feed *feed, uint32_t node_id, const struct message *append)
{
    feed->node_id = node_id;
    feed->term = append->term;
    feed->libraft_version = append->libraft_version;
    feed->sent_index = append->index;
    feed->told_commit_index = 0;
    feed->credit = PROBE_CREDIT;
    feed->renewal_index = append->index + 1;
    feed->owes_heartbeat = true;
}

void feeder_request(struct feeder *feeder, uint32_t node_id, const struct message *append)
{
    if (!is_active(core_state(feeder->core), node_id, append->term)) {
        return;
    }
    struct feed *feed = find_feed(feeder, node_id);
    if (feed->node_id != node_id || feed->term != append->term ||
        feed->owed_index != append->index) {
        rewind_feed(feed, node_id, append);
    } else if (runtime_now(feeder->runtime) - feed->sent_at >= HEARTBEAT_INTERVAL / 2) {
        feed->owes_heartbeat = true;
    }
    feed->owed_index = append->index + append->entry_count;
}

/* libraft may ignore a rejection of an index that it did not choose, so the next heartbeat goes
 * from the one that it did. */
void feeder_note_result(struct feeder *feeder, uint32_t node_id, const struct message *result)
{
    for (size_t index = 0; result->rejected_index != 0 && index < COUNT_OF(feeder->feeds);
         index++) {
        struct feed *feed = &feeder->feeds[index];
        if (feed->node_id == node_id && feed->sent_index == result->rejected_index) {
            feed->sent_index = feed->owed_index;
        }
    }
}

static void send_append(struct feeder *feeder, struct feed *feed, const struct entry *entries,
                        size_t count)
{
    const struct core_state *state = core_state(feeder->core);
    struct message append = {
        .type = MESSAGE_APPEND,
        .libraft_version = feed->libraft_version,
        .term = feed->term,
        .index = feed->sent_index,
        .log_term = history_term_at(&state->history, feed->sent_index),
        .commit_index = state->commit_index,
        .entries = entries,
        .entry_count = count,
    };
    outbox_send(feeder->outbox, feed->node_id, &append);
    feed->sent_index += count;
    feed->told_commit_index = MIN(state->commit_index, feed->sent_index);
    feed->owes_heartbeat = false;
    feed->sent_at = runtime_now(feeder->runtime);
}

/* Returns false if the entries have to be fetched first. */
static bool send_entries(struct feeder *feeder, struct feed *feed)
{
    struct entry entries[MESSAGE_MAX_ENTRIES];
    size_t wanted = MIN(feed->owed_index - feed->sent_index, COUNT_OF(entries));
    size_t available =
        raft_log_read(feeder->log, &feed->cursor, feed->sent_index + 1, entries, wanted);
    if (available == 0) {
        return false;
    }
    size_t count = 0;
    size_t size = 0;
    while (count < available && size < MIN(feed->credit, MAX_MESSAGE_PAYLOAD)) {
        size += entries[count++].payload.size;
    }
    feed->credit -= MIN(feed->credit, size);
    send_append(feeder, feed, entries, count);
    return true;
}

static bool has_credit(struct feed *feed, uint64_t match_index)
{
    if (feed->credit == 0 && match_index >= feed->renewal_index) {
        feed->credit = FULL_CREDIT;
        feed->renewal_index = feed->sent_index;
    }
    return feed->credit > 0;
}

static void send_commit(struct feeder *feeder, struct feed *feed)
{
    const struct core_state *state = core_state(feeder->core);
    uint64_t index = MIN(state->commit_index, feed->sent_index);
    uint64_t log_term = history_term_at(&state->history, index);
    if (index > feed->told_commit_index && log_term != 0) {
        struct message notice = {
            .type = MESSAGE_COMMIT, .term = feed->term, .index = index, .log_term = log_term};
        outbox_send(feeder->outbox, feed->node_id, &notice);
        feed->told_commit_index = index;
    }
}

/* Whether the log still has the entry at `index` to anchor a message, and all after it. */
static bool can_send_after(const struct history *history, uint64_t index)
{
    return index == 0 ? history->first_index == 1 : history_term_at(history, index) != 0;
}

static void send_feed(struct feeder *feeder, struct feed *feed)
{
    const struct core_state *state = core_state(feeder->core);
    uint64_t match_index = core_match_index(feeder->core, feed->node_id);

    /* libraft stops pipelining to a follower that was quiet between two timeouts, as an idle one
     * often is, and would leave new entries for the next heartbeat. */
    if (match_index == feed->owed_index && !state->holding) {
        feed->sent_index = match_index;
        feed->owed_index = MIN(state->history.last_index, match_index + MESSAGE_MAX_ENTRIES);
    }

    if (!can_send_after(&state->history, feed->sent_index)) {
        feed->sent_index = feed->owed_index; /* A rejection will lead libraft to the marker. */
        return;
    }
    while (feed->sent_index < feed->owed_index && has_credit(feed, match_index)) {
        if (!send_entries(feeder, feed)) {
            break;
        }
    }
    if (feed->owes_heartbeat) {
        send_append(feeder, feed, NULL, 0);
    }
    send_commit(feeder, feed);
}

void feeder_send(struct feeder *feeder)
{
    for (size_t index = 0; index < COUNT_OF(feeder->feeds); index++) {
        struct feed *feed = &feeder->feeds[index];
        if (is_active(core_state(feeder->core), feed->node_id, feed->term)) {
            send_feed(feeder, feed);
        }
    }
}
