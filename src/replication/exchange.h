/* exchange.h: the forms in which records travel: from a source node to the leader of the receiving
 * cluster, and from there through its Raft log. Whatever holds one carries the format's version. */
#ifndef ROWBOAT_REPLICATION_EXCHANGE_H
#define ROWBOAT_REPLICATION_EXCHANGE_H

#include "consistency/progress.h"

/* A source answers a pull when it has news, and otherwise after this long. */
#define PULL_PATIENCE (500 * MILLISECOND)

struct pull {
    uint64_t serial;
    struct log_place first;          /* The first record that is wanted. */
    struct progress acknowledgement; /* The origin's latest that the asker has. */
};

/* The answer repeats the pull, with the source's acknowledgement in place of the asker's. Records
 * follow, each after its size. */
void pull_encode(const struct pull *pull, struct buffer *output);
void pull_decode(struct reader *reader, struct pull *pull);

/* One step of a delivery: a record, or else a bare acknowledgement. */
struct parcel {
    struct bytes record;
    uint32_t cluster_id; /* That sent the record, or that acknowledges. */
    struct progress acknowledgement;
};

void parcel_put_record(struct buffer *delivery, uint32_t source_id, struct bytes record);
void parcel_put_acknowledgement(struct buffer *delivery, uint32_t cluster_id,
                                const struct progress *acknowledgement);

/* Returns false at the end of the delivery, or at a bad parcel. */
bool parcel_next(struct reader *delivery, struct parcel *parcel);

#endif
