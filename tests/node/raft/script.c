#include "tests/node/raft/script.h"

#include "tests/support/test.h"

enum {
    LIBRAFT_VERSION = 2
};

static int64_t now(void *context)
{
    return ((struct script *)context)->now;
}

static void store_vote(void *context, struct vote vote)
{
    ((struct script *)context)->stored_vote = vote;
}

/* The core's own history tells a script all that it needs about entries and markers. */
static void store_entries(void *context, uint64_t index, const struct entry *entries, size_t count)
{
    (void)context, (void)index, (void)entries, (void)count;
}

static void store_marker(void *context, const struct marker *marker, uint64_t first_index)
{
    (void)context, (void)marker, (void)first_index;
}

static void install_marker(void *context, const struct marker *marker)
{
    (void)context, (void)marker;
}

static void send_message(void *context, uint32_t node_id, const struct message *message)
{
    struct script *script = context;
    CHECK(script->sent_count < SCRIPT_MAX_SENT, "the core sends without end");
    script->sent[script->sent_count++] = (struct sent_message){node_id, *message};
}

static void fail(void *context, const struct status *cause)
{
    (void)context;
    CHECK(false, "%s", cause->message);
}

static const struct core_host host = {
    .now = now,
    .store_vote = store_vote,
    .store_entries = store_entries,
    .store_marker = store_marker,
    .install_marker = install_marker,
    .send = send_message,
    .fail = fail,
};

struct membership membership_from_roles(const char *roles)
{
    struct membership membership = {0};
    for (uint32_t index = 0; roles[index] != '\0'; index++) {
        if (roles[index] != '-') {
            membership_put(&membership, (struct member){index + 1, roles[index] == 'v'});
        }
    }
    return membership;
}

struct entry script_change(struct script *script, uint64_t term, const char *roles)
{
    struct membership membership = membership_from_roles(roles);
    struct buffer payload = {0};
    membership_encode(&membership, &payload);
    struct entry entry = {term, ENTRY_CHANGE, arena_copy(&script->arena, buffer_bytes(&payload))};
    buffer_free(&payload);
    return entry;
}

struct entry command_in_term(uint64_t term)
{
    return (struct entry){term, ENTRY_COMMAND, LITERAL("command")};
}

struct script *script_start(const char *roles, uint64_t term)
{
    struct script *script = NEW(struct script);
    script->now = SECOND;
    script->stored_vote.term = term;
    struct core_options options = {
        .host = &host,
        .context = script,
        .node_id = 1,
        .vote = script->stored_vote,
        .history = HISTORY_EMPTY,
    };
    struct entry founding = script_change(script, 1, roles);
    history_append(&options.history, &founding);
    script->core = core_create(&options);
    script->state = core_state(script->core);
    return script;
}

void script_end(struct script *script)
{
    core_destroy(script->core);
    arena_free(&script->arena);
    free(script);
}

void script_sync(struct script *script)
{
    const struct history *history = &script->state->history;
    core_synced(script->core,
                &(struct synced){script->stored_vote, history->marker.index, history->last_index});
}

void script_timeout(struct script *script)
{
    CHECK(core_deadline(script->core) > script->now, "the core's timer would spin");
    script->now = core_deadline(script->core);
    core_tick(script->core);
}

void script_receive(struct script *script, uint32_t sender_id, struct message message)
{
    message.libraft_version = LIBRAFT_VERSION;
    core_receive(script->core, sender_id, &message);
}

void script_append(struct script *script, uint32_t sender_id, struct message append,
                   const struct entry *entries, size_t count)
{
    append.type = MESSAGE_APPEND;
    append.entries = entries;
    append.entry_count = count;
    script_receive(script, sender_id, append);
    script_sync(script);
}

void script_acknowledge(struct script *script, uint32_t sender_id, uint64_t index)
{
    script_reject(script, sender_id, 0, index);
}

void script_reject(struct script *script, uint32_t sender_id, uint64_t rejected_index,
                   uint64_t last_index)
{
    struct message result = {
        .type = MESSAGE_APPEND_RESULT,
        .term = script->state->term,
        .rejected_index = rejected_index,
        .index = last_index,
    };
    script_receive(script, sender_id, result);
}

void script_become_leader(struct script *script)
{
    script_timeout(script);
    struct message grant = {
        .type = MESSAGE_VOTE_RESULT,
        .term = script->state->term + 1,
        .granted = true,
        .pre_vote = true,
    };
    script_receive(script, 2, grant);
    script_sync(script);
    grant.pre_vote = false;
    script_receive(script, 2, grant);
    script_sync(script);
    script_acknowledge(script, 2, script->state->history.last_index);
    CHECK(script->state->leading && script->state->commit_index == script->state->barrier_index,
          "the election failed");
}

const struct message *script_sent(const struct script *script, uint32_t node_id,
                                  enum message_type type)
{
    for (size_t count = script->sent_count; count > 0; count--) {
        const struct sent_message *sent = &script->sent[count - 1];
        if (sent->node_id == node_id && sent->message.type == type) {
            return &sent->message;
        }
    }
    return NULL;
}
