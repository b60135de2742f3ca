/* entry.h: what a Raft log is made of, and the encodings that disk and network share. */
#ifndef ROWBOAT_NODE_RAFT_ENTRY_H
#define ROWBOAT_NODE_RAFT_ENTRY_H

#include "node/raft/consensus.h"
#include "node/raft/membership.h"

/* No index or term comes near this, so sums of decoded ones cannot overflow. */
#define ENTRY_MAX_NUMBER (UINT64_MAX / 4)

/* The numbers are stored and sent. */
enum entry_type {
    ENTRY_COMMAND = 1, /* The node's own payload. */
    ENTRY_BARRIER = 2, /* Empty. Opens a leader's term. */
    ENTRY_CHANGE = 3,  /* The whole new membership. */
};

struct entry {
    uint64_t term;
    enum entry_type type;
    struct bytes payload; /* Borrowed. */
};

/* Raft's snapshot, without the data: the database holds everything through `index`. */
struct marker {
    uint64_t index; /* 0 if there is no marker. */
    uint64_t term;
    uint64_t membership_index;
    struct membership membership;
};

struct vote {
    uint64_t term;
    uint32_t voted_for; /* 0 for nobody. */
};

/* How far the disk has caught up. */
struct synced {
    struct vote vote;
    uint64_t marker_index;
    uint64_t last_index; /* Never counts an entry that has since been replaced. */
};

/* Encodes all but the bytes of the payload, which the caller places. */
void entry_encode_head(const struct entry *entry, struct buffer *output);

/* Gives the payload a size but no data yet. */
struct entry entry_decode_head(struct reader *reader);

/* Borrows the payload from the reader, and fails the reader if it does not suit the type. */
void entry_decode_payload(struct entry *entry, struct reader *reader);

/* Of an ENTRY_CHANGE. */
struct membership entry_membership(const struct entry *entry);

void marker_encode(const struct marker *marker, struct buffer *output);
struct marker marker_decode(struct reader *reader);

#endif
