/* membership.h: who belongs to a Raft group, and who votes. */
#ifndef ROWBOAT_NODE_RAFT_MEMBERSHIP_H
#define ROWBOAT_NODE_RAFT_MEMBERSHIP_H

#include "base/buffer.h"
#include "base/config.h"
#include "base/reader.h"

struct member {
    uint32_t id;
    bool voter; /* Otherwise a standby, which only receives entries. */
};

/* In order of id, so that equal memberships have equal encodings. A zeroed one is empty. */
struct membership {
    struct member members[MAX_CLUSTER_NODES];
    size_t count;
};

/* NULL if there is none. */
const struct member *membership_find(const struct membership *membership, uint32_t id);

bool membership_is_voter(const struct membership *membership, uint32_t id);

/* Whether the voters among these distinct ids are a majority of all voters. */
bool membership_is_quorum(const struct membership *membership, const uint32_t *ids, size_t count);

/* Adds a member, for which there must be room, or changes its role. */
void membership_put(struct membership *membership, struct member member);
void membership_remove(struct membership *membership, uint32_t id);

void membership_encode(const struct membership *membership, struct buffer *output);

/* Fails the reader unless the ids are positive and ascending and there is a voter. */
struct membership membership_decode(struct reader *reader);

#endif
