/* entry.c: encodings, in varints. The message or segment that holds them carries the version.
 *
 *   entry head   term, type, payload size
 *   marker       index, and unless that is 0: term, membership index, membership */
#include "node/raft/entry.h"

#include "base/assert.h"

void entry_encode_head(const struct entry *entry, struct buffer *output)
{
    buffer_put_varint(output, entry->term);
    buffer_put_varint(output, entry->type);
    buffer_put_varint(output, entry->payload.size);
}

struct entry entry_decode_head(struct reader *reader)
{
    struct entry entry = {0};
    entry.term = reader_bounded(reader, ENTRY_MAX_NUMBER);
    entry.type = (enum entry_type)reader_bounded(reader, ENTRY_CHANGE);
    entry.payload.size = reader_bounded(reader, CONSENSUS_MAX_PAYLOAD_SIZE);
    if (entry.term == 0 || entry.type < ENTRY_COMMAND) {
        reader_fail(reader);
    }
    return entry;
}

void entry_decode_payload(struct entry *entry, struct reader *reader)
{
    entry->payload = reader_take(reader, entry->payload.size);
    struct reader payload = reader_of(entry->payload);
    if (entry->type == ENTRY_CHANGE) {
        membership_decode(&payload);
    }
    if (entry->type != ENTRY_COMMAND && !reader_finished(&payload)) {
        reader_fail(reader);
    }
}

struct membership entry_membership(const struct entry *entry)
{
    struct reader payload = reader_of(entry->payload);
    struct membership membership = membership_decode(&payload);
    ASSERT(entry->type == ENTRY_CHANGE && reader_finished(&payload));
    return membership;
}

void marker_encode(const struct marker *marker, struct buffer *output)
{
    buffer_put_varint(output, marker->index);
    if (marker->index != 0) {
        buffer_put_varint(output, marker->term);
        buffer_put_varint(output, marker->membership_index);
        membership_encode(&marker->membership, output);
    }
}

struct marker marker_decode(struct reader *reader)
{
    struct marker marker = {.index = reader_bounded(reader, ENTRY_MAX_NUMBER)};
    if (marker.index != 0) {
        marker.term = reader_bounded(reader, ENTRY_MAX_NUMBER);
        marker.membership_index = reader_bounded(reader, marker.index);
        marker.membership = membership_decode(reader);
        if (marker.term == 0 || marker.membership_index == 0) {
            reader_fail(reader);
        }
    }
    return marker;
}
