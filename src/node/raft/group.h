/* group.h: one write to the Raft log: all of its small state, and a run of entries. */
#ifndef ROWBOAT_NODE_RAFT_GROUP_H
#define ROWBOAT_NODE_RAFT_GROUP_H

#include "node/raft/entry.h"

/* Every group repeats this, so the last one is enough, and it changes atomically. */
struct log_state {
    struct vote vote;
    struct marker marker;
    uint64_t first_index; /* Entries before this are dropped. */
};

struct group {
    struct log_state state;
    uint64_t index; /* Of its first entry. Entries of earlier groups from here on are dropped. */
};

/* Follow it with the entries. */
void group_encode(const struct group *group, struct buffer *output);
void group_encode_entry(const struct entry *entry, struct buffer *output);

/* Entries follow for as long as the reader has more. */
struct group group_decode(struct reader *reader);
struct entry group_decode_entry(struct reader *reader);

#endif
