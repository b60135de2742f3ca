/* message.c: the wire format, version 1. libraft trusts its input, so decoding is strict.
 *
 *   bytes     version, type, libraft's version, flags
 *   varints   term, index, log term, commit index, rejected index, sequence
 *   marker    as in entry.c
 *   entries   their count as a varint, all their heads, then all their payloads */
#include "node/raft/message.h"

#include "base/assert.h"

enum {
    FORMAT_VERSION = 1,
    FIRST_VERSION_WITH_PRE_VOTE = 2, /* libraft skips its pre-vote checks for older results. */
};

enum {
    FLAG_PRE_VOTE = 1 << 0,
    FLAG_DISRUPT = 1 << 1,
    FLAG_GRANTED = 1 << 2,
    ALL_FLAGS = FLAG_PRE_VOTE | FLAG_DISRUPT | FLAG_GRANTED,
};

static uint8_t flags_of(const struct message *message)
{
    return (message->pre_vote ? FLAG_PRE_VOTE : 0) | (message->disrupt ? FLAG_DISRUPT : 0) |
           (message->granted ? FLAG_GRANTED : 0);
}

size_t message_encode(const struct message *message, struct buffer *head,
                      struct bytes parts[MESSAGE_MAX_PARTS])
{
    ASSERT(message->entry_count <= MESSAGE_MAX_ENTRIES);
    head->size = 0;
    buffer_put_byte(head, FORMAT_VERSION);
    buffer_put_byte(head, message->type);
    buffer_put_byte(head, message->libraft_version);
    buffer_put_byte(head, flags_of(message));
    buffer_put_varint(head, message->term);
    buffer_put_varint(head, message->index);
    buffer_put_varint(head, message->log_term);
    buffer_put_varint(head, message->commit_index);
    buffer_put_varint(head, message->rejected_index);
    buffer_put_varint(head, message->sequence);
    marker_encode(&message->marker, head);
    buffer_put_varint(head, message->entry_count);
    for (size_t index = 0; index < message->entry_count; index++) {
        entry_encode_head(&message->entries[index], head);
        parts[1 + index] = message->entries[index].payload;
    }
    parts[0] = buffer_bytes(head);
    return 1 + message->entry_count;
}

static void decode_fields(struct reader *reader, struct message *message)
{
    message->type = (enum message_type)reader_byte(reader);
    message->libraft_version = reader_byte(reader);
    uint64_t flags = reader_bounded(reader, ALL_FLAGS);
    message->pre_vote = (flags & FLAG_PRE_VOTE) != 0;
    message->disrupt = (flags & FLAG_DISRUPT) != 0;
    message->granted = (flags & FLAG_GRANTED) != 0;
    message->term = reader_bounded(reader, ENTRY_MAX_NUMBER);
    message->index = reader_bounded(reader, ENTRY_MAX_NUMBER);
    message->log_term = reader_bounded(reader, message->term);
    message->commit_index = reader_bounded(reader, ENTRY_MAX_NUMBER);
    message->rejected_index = reader_bounded(reader, ENTRY_MAX_NUMBER);
    message->sequence = reader_varint(reader);
    message->marker = marker_decode(reader);
}

static void decode_entries(struct reader *reader, struct message *message, struct entry *entries)
{
    size_t limit = message->type == MESSAGE_APPEND ? MESSAGE_MAX_ENTRIES : 0;
    message->entries = entries;
    message->entry_count = reader_bounded(reader, limit);
    uint64_t previous_term = message->log_term;
    for (size_t index = 0; index < message->entry_count; index++) {
        entries[index] = entry_decode_head(reader);
        if (entries[index].term < previous_term || entries[index].term > message->term) {
            reader_fail(reader);
        }
        previous_term = entries[index].term;
    }
    for (size_t index = 0; index < message->entry_count; index++) {
        entry_decode_payload(&entries[index], reader);
    }
}

static bool suits_its_type(const struct message *message)
{
    bool has_term = message->term != 0;
    switch (message->type) {
    case MESSAGE_APPEND:
    case MESSAGE_VOTE:
    case MESSAGE_TIMEOUT_NOW:
    case MESSAGE_COMMIT:
        return has_term && (message->index == 0) == (message->log_term == 0);
    case MESSAGE_VOTE_RESULT:
        return has_term && message->libraft_version >= FIRST_VERSION_WITH_PRE_VOTE;
    case MESSAGE_MARKER:
        return message->marker.index != 0 && message->marker.term <= message->term;
    case MESSAGE_READ_RESULT:
        return has_term && message->index != 0;
    case MESSAGE_APPEND_RESULT:
    case MESSAGE_PROBE:
    case MESSAGE_READ:
        return has_term;
    case MESSAGE_PROBE_RESULT:
        return true; /* A node that is joining may have no term yet. */
    }
    return false;
}

bool message_decode(struct bytes input, struct message *message,
                    struct entry entries[MESSAGE_MAX_ENTRIES])
{
    struct reader reader = reader_of(input);
    if (reader_byte(&reader) != FORMAT_VERSION) {
        return false;
    }
    decode_fields(&reader, message);
    decode_entries(&reader, message, entries);
    return reader_finished(&reader) && suits_its_type(message);
}
