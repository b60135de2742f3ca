/* membership.c: a membership is encoded as a count, then each member's id and 1 if it votes. All
 * are varints. The message or segment that holds it carries the version. */
#include "node/raft/membership.h"

#include "base/assert.h"

const struct member *membership_find(const struct membership *membership, uint32_t id)
{
    for (size_t index = 0; index < membership->count; index++) {
        if (membership->members[index].id == id) {
            return &membership->members[index];
        }
    }
    return NULL;
}

bool membership_is_voter(const struct membership *membership, uint32_t id)
{
    const struct member *member = membership_find(membership, id);
    return member != NULL && member->voter;
}

static size_t count_voters(const struct membership *membership)
{
    size_t voters = 0;
    for (size_t index = 0; index < membership->count; index++) {
        voters += membership->members[index].voter;
    }
    return voters;
}

bool membership_is_quorum(const struct membership *membership, const uint32_t *ids, size_t count)
{
    size_t votes = 0;
    for (size_t index = 0; index < count; index++) {
        votes += membership_is_voter(membership, ids[index]);
    }
    return votes > count_voters(membership) / 2;
}

void membership_put(struct membership *membership, struct member member)
{
    membership_remove(membership, member.id);
    ASSERT(membership->count < MAX_CLUSTER_NODES);
    size_t place = membership->count++;
    for (; place > 0 && membership->members[place - 1].id > member.id; place--) {
        membership->members[place] = membership->members[place - 1];
    }
    membership->members[place] = member;
}

void membership_remove(struct membership *membership, uint32_t id)
{
    size_t kept = 0;
    for (size_t index = 0; index < membership->count; index++) {
        if (membership->members[index].id != id) {
            membership->members[kept++] = membership->members[index];
        }
    }
    membership->count = kept;
}

void membership_encode(const struct membership *membership, struct buffer *output)
{
    buffer_put_varint(output, membership->count);
    for (size_t index = 0; index < membership->count; index++) {
        buffer_put_varint(output, membership->members[index].id);
        buffer_put_varint(output, membership->members[index].voter);
    }
}

struct membership membership_decode(struct reader *reader)
{
    struct membership membership = {.count = reader_bounded(reader, MAX_CLUSTER_NODES)};
    uint32_t previous_id = 0;
    for (size_t index = 0; index < membership.count; index++) {
        struct member *member = &membership.members[index];
        member->id = (uint32_t)reader_bounded(reader, UINT32_MAX);
        member->voter = reader_bounded(reader, 1) == 1;
        if (member->id <= previous_id) {
            reader_fail(reader);
        }
        previous_id = member->id;
    }
    if (count_voters(&membership) == 0) {
        reader_fail(reader);
    }
    return membership;
}
