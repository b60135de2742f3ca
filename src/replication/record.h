/* record.h: what one Raft entry did in its own cluster, in the form that other clusters apply.
 *
 * A record is a format version, the effects, a summary, and the summary's size in one byte pair.
 * The summary comes last because it is known only when the entry ends. */
#ifndef ROWBOAT_REPLICATION_RECORD_H
#define ROWBOAT_REPLICATION_RECORD_H

#include "consistency/progress.h"

/* The numbers are stored and sent. */
enum effect_kind {
    EFFECT_ROW = 0,         /* id of a table, key, contents: a fragment */
    EFFECT_ERASURE = 1,     /* id of a table, key: a prefix, stamp */
    EFFECT_CATALOG = 2,     /* contents: a catalog change */
    EFFECT_MARKER = 3,      /* Only takes a position, for a token to name. */
    EFFECT_IDEMPOTENCY = 4, /* key: the digest of a token that has been used */
    EFFECT_EXPULSION = 5,   /* id of a cluster */
    EFFECT_LAST = EFFECT_EXPULSION,
};

struct effect {
    enum effect_kind kind;
    uint32_t id;
    struct bytes key;
    struct bytes contents;
    uint64_t stamp;
};

struct record {
    struct log_place place;
    uint64_t stamp; /* At or above all that its origin had applied, and below its later ones. */
    int64_t time;
    uint64_t catalog_version; /* Of its origin, before the effects. */
    struct progress after;    /* What its origin had applied. It applies nowhere without those. */
    struct bytes effects;
};

/* Adds to the record being built in `output`, which starts empty. */
void record_put_effect(struct buffer *output, const struct effect *effect);

/* Completes it with all the fields but `effects`. */
void record_put_summary(struct buffer *output, const struct record *record);

/* Borrows the input. Returns false if the summary is bad, or the format unknown. */
bool record_decode(struct bytes encoded, struct record *record);

/* Returns false at the end of the effects, and fails the reader at a bad one. */
bool record_next_effect(struct reader *effects, struct effect *effect);

/* For a record from a peer: whether every effect is well formed. */
bool record_is_valid(const struct record *record);

#endif
