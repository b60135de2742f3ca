/* script.h: one core whose clock, disk and peers are all played by a test. It is always node 1. */
#ifndef ROWBOAT_TESTS_NODE_RAFT_SCRIPT_H
#define ROWBOAT_TESTS_NODE_RAFT_SCRIPT_H

#include "node/raft/core.h"

enum {
    SCRIPT_MAX_SENT = 1024
};

struct sent_message {
    uint32_t node_id;
    struct message message;
};

struct script {
    struct core *core;
    const struct core_state *state;
    int64_t now;
    struct vote stored_vote;
    struct sent_message sent[SCRIPT_MAX_SENT];
    size_t sent_count; /* A test may reset it. */
    struct arena arena;
};

/* `roles` has a letter for each node from 1 on: v for a voter, s for a standby, - for neither.
 * The log starts with that membership as entry 1, of term 1. */
struct script *script_start(const char *roles, uint64_t term);
void script_end(struct script *script);

struct membership membership_from_roles(const char *roles);
struct entry script_change(struct script *script, uint64_t term, const char *roles);
struct entry command_in_term(uint64_t term);

/* Reports everything stored so far as synced. */
void script_sync(struct script *script);

/* Moves the clock to the core's deadline, which must be ahead, and ticks. */
void script_timeout(struct script *script);

/* Fills in libraft's version. */
void script_receive(struct script *script, uint32_t sender_id, struct message message);

/* Delivers the entries in an append, and syncs them. */
void script_append(struct script *script, uint32_t sender_id, struct message append,
                   const struct entry *entries, size_t count);

/* Answers in the present term. */
void script_acknowledge(struct script *script, uint32_t sender_id, uint64_t index);
void script_reject(struct script *script, uint32_t sender_id, uint64_t rejected_index,
                   uint64_t last_index);

/* Wins an election and commits the barrier, with the help of node 2 alone. */
void script_become_leader(struct script *script);

/* The latest such message, or NULL. */
const struct message *script_sent(const struct script *script, uint32_t node_id,
                                  enum message_type type);

#endif
