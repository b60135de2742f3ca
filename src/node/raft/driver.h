/* driver.h: the inside of `struct consensus`, shared by the files that implement consensus.h. */
#ifndef ROWBOAT_NODE_RAFT_DRIVER_H
#define ROWBOAT_NODE_RAFT_DRIVER_H

#include "node/raft/consensus.h"
#include "node/raft/feeder.h"
#include "node/raft/read_rounds.h"

enum {
    SEGMENTS_PER_KEPT_LOG = 8
};

/* The latest marker that was kept from the core because the database is behind it. */
struct deferred_marker {
    uint32_t sender_id; /* 0 if there is none. */
    struct message message;
};

struct contact {
    uint32_t node_id;
    int64_t heard_at;
};

struct consensus {
    struct runtime *runtime;
    const struct consensus_handlers *handlers;
    void *context;
    size_t kept_log_size;

    struct raft_log *log;
    struct core *core;
    const struct core_state *core_state;
    struct outbox outbox;
    struct feeder feeder;
    struct read_rounds read_rounds;
    struct consensus_state state;
    bool leadership_changed; /* Since the handler last ran. */
    struct timer turn_timer;
    struct timer tick_timer;
    struct timer yield_timer;

    /* Submitting and delivering. */
    struct buffer joined_payload;
    size_t undelivered_size; /* Of what this node submitted in this term. */
    bool declined;
    struct log_cursor cursor;

    /* Trimming and copies. */
    uint64_t released_index;
    uint64_t considered_index; /* A marker here was taken or found not worth it. */
    bool log_held;
    struct deferred_marker deferred_marker;

    /* Administration. */
    uint32_t successor_id; /* A transfer waits for this voter to catch up. */
    int64_t transfer_deadline;
    struct contact contacts[2 * MAX_CLUSTER_NODES]; /* The nodes heard from last. */
};

/* Call after anything that may have moved the core. Brings `state` up to date at once, and leaves
 * handlers, writes and messages for the end of the turn. */
void driver_changed(struct consensus *consensus);

/* administration.c */
void driver_note_contact(struct consensus *consensus, uint32_t node_id);
void driver_advance_transfer(struct consensus *consensus);

/* markers.c */
void driver_receive_marker(struct consensus *consensus, uint32_t sender_id,
                           const struct message *message);
void driver_advance_markers(struct consensus *consensus);

#endif
