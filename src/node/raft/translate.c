#include "node/raft/translate.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/assert.h"

struct raft_configuration translate_membership(const struct membership *membership)
{
    struct raft_configuration configuration;
    raft_configuration_init(&configuration);
    for (size_t index = 0; index < membership->count; index++) {
        struct member member = membership->members[index];
        char address[sizeof "4294967295"]; /* Unused, but it has to be unique. */
        snprintf(address, sizeof address, "%" PRIu32, member.id);
        /* Guard 12: a spare would keep the leader's timeout in the past, so there are none. */
        int role = member.voter ? RAFT_VOTER : RAFT_STANDBY;
        int error = raft_configuration_add(&configuration, member.id, address, role);
        ASSERT(error == 0);
    }
    return configuration;
}

struct raft_buffer translate_change(const struct membership *membership)
{
    struct raft_configuration configuration = translate_membership(membership);
    struct raft_buffer payload;
    int error = raft_configuration_encode(&configuration, &payload);
    ASSERT(error == 0);
    raft_configuration_close(&configuration);
    return payload;
}

struct raft_snapshot_metadata translate_marker(const struct marker *marker)
{
    return (struct raft_snapshot_metadata){
        .index = marker->index,
        .term = marker->term,
        .configuration = translate_membership(&marker->membership),
        .configuration_index = marker->membership_index,
    };
}

struct raft_entry translate_entry(const struct entry *entry)
{
    static const enum raft_entry_type types[] = {
        [ENTRY_COMMAND] = RAFT_COMMAND,
        [ENTRY_BARRIER] = RAFT_BARRIER,
        [ENTRY_CHANGE] = RAFT_CHANGE,
    };
    struct raft_entry result = {.term = entry->term, .type = types[entry->type]};
    if (entry->type == ENTRY_CHANGE) {
        struct membership membership = entry_membership(entry);
        result.buf = translate_change(&membership);
    }
    return result;
}

struct raft_message translate_incoming(uint32_t sender_id, const struct message *message)
{
    struct raft_message result = {.server_id = sender_id, .server_address = UNUSED_ADDRESS};
    switch (message->type) {
    case MESSAGE_APPEND:
        result.type = RAFT_APPEND_ENTRIES;
        result.append_entries = (struct raft_append_entries){
            .version = message->libraft_version,
            .term = message->term,
            .prev_log_index = message->index,
            .prev_log_term = message->log_term,
            .leader_commit = message->commit_index,
            .n_entries = (unsigned)message->entry_count,
        };
        break;
    case MESSAGE_APPEND_RESULT:
        result.type = RAFT_APPEND_ENTRIES_RESULT;
        result.append_entries_result = (struct raft_append_entries_result){
            .version = message->libraft_version,
            .term = message->term,
            .rejected = message->rejected_index,
            .last_log_index = message->index,
        };
        break;
    case MESSAGE_VOTE:
        result.type = RAFT_REQUEST_VOTE;
        result.request_vote = (struct raft_request_vote){
            .version = message->libraft_version,
            .term = message->term,
            .candidate_id = sender_id,
            .last_log_index = message->index,
            .last_log_term = message->log_term,
            .disrupt_leader = message->disrupt,
            .pre_vote = message->pre_vote,
        };
        break;
    case MESSAGE_VOTE_RESULT:
        result.type = RAFT_REQUEST_VOTE_RESULT;
        result.request_vote_result = (struct raft_request_vote_result){
            .version = message->libraft_version,
            .term = message->term,
            .vote_granted = message->granted,
            .pre_vote = message->pre_vote,
        };
        break;
    case MESSAGE_MARKER:
        result.type = RAFT_INSTALL_SNAPSHOT;
        result.install_snapshot = (struct raft_install_snapshot){
            .version = message->libraft_version,
            .term = message->term,
            .last_index = message->marker.index,
            .last_term = message->marker.term,
            .conf_index = message->marker.membership_index,
        };
        break;
    case MESSAGE_TIMEOUT_NOW:
        result.type = RAFT_TIMEOUT_NOW;
        result.timeout_now = (struct raft_timeout_now){
            .version = message->libraft_version,
            .term = message->term,
            .last_log_index = message->index,
            .last_log_term = message->log_term,
        };
        break;
    default:
        UNREACHABLE();
    }
    return result;
}

struct message translate_outgoing(const struct raft_message *message)
{
    switch (message->type) {
    case RAFT_APPEND_ENTRIES:
        return (struct message){
            .type = MESSAGE_APPEND,
            .libraft_version = message->append_entries.version,
            .term = message->append_entries.term,
            .index = message->append_entries.prev_log_index,
            .log_term = message->append_entries.prev_log_term,
            .commit_index = message->append_entries.leader_commit,
            .entry_count = message->append_entries.n_entries,
        };
    case RAFT_APPEND_ENTRIES_RESULT:
        return (struct message){
            .type = MESSAGE_APPEND_RESULT,
            .libraft_version = message->append_entries_result.version,
            .term = message->append_entries_result.term,
            .rejected_index = message->append_entries_result.rejected,
            .index = message->append_entries_result.last_log_index,
        };
    case RAFT_REQUEST_VOTE:
        return (struct message){
            .type = MESSAGE_VOTE,
            .libraft_version = message->request_vote.version,
            .term = message->request_vote.term,
            .index = message->request_vote.last_log_index,
            .log_term = message->request_vote.last_log_term,
            .disrupt = message->request_vote.disrupt_leader,
            .pre_vote = message->request_vote.pre_vote,
        };
    case RAFT_REQUEST_VOTE_RESULT:
        return (struct message){
            .type = MESSAGE_VOTE_RESULT,
            .libraft_version = message->request_vote_result.version,
            .term = message->request_vote_result.term,
            .granted = message->request_vote_result.vote_granted,
            .pre_vote = message->request_vote_result.pre_vote,
        };
    case RAFT_INSTALL_SNAPSHOT:
        return (struct message){
            .type = MESSAGE_MARKER,
            .libraft_version = message->install_snapshot.version,
            .term = message->install_snapshot.term,
        };
    case RAFT_TIMEOUT_NOW:
        return (struct message){
            .type = MESSAGE_TIMEOUT_NOW,
            .libraft_version = message->timeout_now.version,
            .term = message->timeout_now.term,
            .index = message->timeout_now.last_log_index,
            .log_term = message->timeout_now.last_log_term,
        };
    }
    UNREACHABLE();
}
