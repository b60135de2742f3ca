/* stream.h: what has been fetched of one origin and is not yet applied. */
#ifndef ROWBOAT_REPLICATION_STREAM_H
#define ROWBOAT_REPLICATION_STREAM_H

#include "base/containers.h"
#include "consistency/ledger.h"

struct fetched_record;

struct stream {
    uint32_t origin_id;
    uint64_t next_position; /* The first that has not been fetched. */
    size_t size;            /* Of the records held. */
    struct progress newest_acknowledgement;

    /* The rest is private. */
    TAILQ_HEAD(, fetched_record) records;
    struct fetched_record *unpacked; /* The first that is not in the delivery being packed. */
    /* Kept until it counts. Under load the newest may always name records that are yet to come. */
    struct progress acknowledgement;
};

void stream_init(struct stream *stream, uint32_t origin_id, const struct ledger *ledger);
void stream_free(struct stream *stream);

/* Keeps the record if it is valid and next in order, and returns whether it did. */
bool stream_add_record(struct stream *stream, uint32_t source_id, struct bytes encoded);

/* Drops what the ledger has or would refuse, and starts on a new delivery. */
void stream_begin_packing(struct stream *stream, const struct ledger *ledger);

/* Packs the next record, if `applied` has all that it needs, and adds it to `applied`. */
bool stream_pack_record(struct stream *stream, const struct ledger *ledger,
                        struct progress *applied, struct buffer *delivery);

/* Packs an acknowledgement that is news and would count after `applied`. */
void stream_pack_acknowledgement(const struct stream *stream, const struct ledger *ledger,
                                 const struct progress *applied, struct buffer *delivery);

#endif
