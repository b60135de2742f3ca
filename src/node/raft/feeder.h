/* feeder.h: sends a leader's entries to its followers.
 *
 * libraft says which entries each follower is owed, and counts only entries. The feeder merges a
 * turn's requests into few messages, fetches old entries from disk, bounds the bytes under way,
 * and tells followers of commits without waiting for a heartbeat. */
#ifndef ROWBOAT_NODE_RAFT_FEEDER_H
#define ROWBOAT_NODE_RAFT_FEEDER_H

#include "node/raft/core.h"
#include "node/raft/outbox.h"
#include "node/raft/raft_log.h"

struct feed {
    uint32_t node_id;
    uint64_t term;
    uint8_t libraft_version;
    uint64_t sent_index;
    uint64_t owed_index;        /* libraft takes everything through here for sent. */
    uint64_t told_commit_index; /* As far as the follower can have learned it. */
    size_t credit;              /* Bytes that may still be sent. */
    uint64_t renewal_index;     /* More credit waits for this entry's acknowledgement. */
    bool owes_heartbeat;
    int64_t sent_at;
    struct log_cursor cursor;
};

/* Set the first four fields and zero the rest. */
struct feeder {
    struct runtime *runtime;
    const struct core *core;
    struct raft_log *log;
    struct outbox *outbox;
    struct feed feeds[MAX_CLUSTER_NODES];
};

void feeder_free(struct feeder *feeder);

/* Notes a MESSAGE_APPEND from the core. */
void feeder_request(struct feeder *feeder, uint32_t node_id, const struct message *append);

/* Notes a MESSAGE_APPEND_RESULT, before the core gets it. */
void feeder_note_result(struct feeder *feeder, uint32_t node_id, const struct message *result);

/* Sends what can be sent. Call it at the end of a turn in which anything happened. */
void feeder_send(struct feeder *feeder);

#endif
