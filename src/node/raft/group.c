/* group.c: the body of a frame. The segment carries the version; entry.c gives the parts.
 *
 *   varints   term, vote, the log's first index, the group's first index
 *   marker
 *   entries   each one's head and then its payload, to the end of the body */
#include "node/raft/group.h"

void group_encode(const struct group *group, struct buffer *output)
{
    buffer_put_varint(output, group->state.vote.term);
    buffer_put_varint(output, group->state.vote.voted_for);
    buffer_put_varint(output, group->state.first_index);
    buffer_put_varint(output, group->index);
    marker_encode(&group->state.marker, output);
}

void group_encode_entry(const struct entry *entry, struct buffer *output)
{
    entry_encode_head(entry, output);
    buffer_append(output, entry->payload);
}

struct group group_decode(struct reader *reader)
{
    struct group group;
    group.state.vote.term = reader_bounded(reader, ENTRY_MAX_NUMBER);
    group.state.vote.voted_for = (uint32_t)reader_bounded(reader, UINT32_MAX);
    group.state.first_index = reader_bounded(reader, ENTRY_MAX_NUMBER);
    group.index = reader_bounded(reader, ENTRY_MAX_NUMBER);
    group.state.marker = marker_decode(reader);
    uint64_t after_marker = group.state.marker.index + 1;
    if (group.state.first_index == 0 || group.state.first_index > after_marker ||
        group.index < after_marker) {
        reader_fail(reader);
    }
    return group;
}

struct entry group_decode_entry(struct reader *reader)
{
    struct entry entry = entry_decode_head(reader);
    entry_decode_payload(&entry, reader);
    return entry;
}
