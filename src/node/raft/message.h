/* message.h: what the members of a Raft group say to each other. */
#ifndef ROWBOAT_NODE_RAFT_MESSAGE_H
#define ROWBOAT_NODE_RAFT_MESSAGE_H

#include "node/raft/entry.h"

enum {
    MESSAGE_MAX_ENTRIES = 256,
    MESSAGE_MAX_PARTS = 1 + MESSAGE_MAX_ENTRIES,
};

/* The numbers are sent. Every message has the sender's `term`; the comments name the rest. */
enum message_type {
    /* libraft's. */
    MESSAGE_APPEND = 1,        /* `entries` follow (`index`, `log_term`); `commit_index`. */
    MESSAGE_APPEND_RESULT = 2, /* The log matches through `index`, unless `rejected_index`. */
    MESSAGE_VOTE = 3,          /* The log ends at (`index`, `log_term`); `pre_vote`, `disrupt`. */
    MESSAGE_VOTE_RESULT = 4,   /* `granted`, `pre_vote`. */
    MESSAGE_MARKER = 5,        /* `marker`. */
    MESSAGE_TIMEOUT_NOW = 6,   /* Campaign, if your log ends at (`index`, `log_term`). */

    /* Rowboat's. */
    MESSAGE_COMMIT = 7,       /* The entry (`index`, `log_term`) has committed. */
    MESSAGE_PROBE = 8,        /* Am I still the leader? `sequence`. */
    MESSAGE_PROBE_RESULT = 9, /* `sequence`. */
    MESSAGE_READ = 10,        /* What must I apply before I read? `sequence`. */
    MESSAGE_READ_RESULT = 11, /* `index`, `sequence`. */
};

struct message {
    enum message_type type;
    uint8_t libraft_version; /* libraft's own, for this type of message. */
    bool pre_vote;
    bool disrupt; /* Asks for a vote even from one who knows a leader. */
    bool granted;
    uint64_t term;
    uint64_t index;
    uint64_t log_term;
    uint64_t commit_index;
    uint64_t rejected_index;
    uint64_t sequence;
    const struct entry *entries;
    size_t entry_count;
    struct marker marker;
};

/* Fills `parts` and returns their number. They borrow from `head`, which is overwritten, and from
 * the entries' payloads. */
size_t message_encode(const struct message *message, struct buffer *head,
                      struct bytes parts[MESSAGE_MAX_PARTS]);

/* Refuses all that can be judged without knowing the receiver's state. The message borrows from
 * `input` and `entries`. */
bool message_decode(struct bytes input, struct message *message,
                    struct entry entries[MESSAGE_MAX_ENTRIES]);

#endif
