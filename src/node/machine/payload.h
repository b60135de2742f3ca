/* payload.h: what Rowboat puts in a Raft entry, and what comes of it.
 *
 *   payload    format version, time, part number, whether it is the last part; in the last part,
 *              the batch's label; then a piece of the batch's operations
 *   operation  kind, then the size and bytes of its argument
 *   outcome    for each operation, a status code and the size and bytes of its result or message
 *
 * A batch whose results grow large stops early. The operations that its outcome leaves out have not
 * run, and their sender proposes them again.
 *
 * Nearly every batch fits in one entry. The parts of a larger one come in order, from one leader,
 * though whole batches may come between them. */
#ifndef ROWBOAT_NODE_MACHINE_PAYLOAD_H
#define ROWBOAT_NODE_MACHINE_PAYLOAD_H

#include "base/buffer.h"
#include "base/reader.h"
#include "base/status.h"

/* The numbers are stored and sent. */
enum operation_kind {
    OPERATION_COMMAND = 0,  /* See model/command.h. */
    OPERATION_CATALOG = 1,  /* A catalog change. ABORTED if it is out of date. */
    OPERATION_MARK = 2,     /* The result is the place of a new record. */
    OPERATION_ERASE = 3,    /* A table id and a prefix. The result is the place of its record. */
    OPERATION_COLLECT = 4,  /* A table id and keys, whose condemned cells are removed. */
    OPERATION_DELIVERY = 5, /* See replication/exchange.h. */
    OPERATION_EXPEL = 6,    /* The ids of clusters that are dead. */
    OPERATION_INSPECT = 7,  /* See inspections.h. */
    OPERATION_LAST = OPERATION_INSPECT,
};

/* Names a batch for ever. */
struct batch_id {
    uint32_t node_id;
    uint64_t boot;
    uint64_t sequence;
};

struct batch_label {
    struct batch_id id;
    uint64_t lowest_unanswered; /* Its sender no longer waits for the batches before this. */
};

struct payload {
    int64_t time;
    uint32_t part_number; /* From 0. */
    bool last_part;
    struct batch_label label;
    struct bytes operations;
};

bool batch_id_equal(const struct batch_id *left, const struct batch_id *right);
void batch_id_encode(const struct batch_id *id, struct buffer *output);
struct batch_id batch_id_decode(struct reader *reader);

void batch_label_encode(const struct batch_label *label, struct buffer *output);
struct batch_label batch_label_decode(struct reader *reader);

/* Encodes all that comes before the operations. */
void payload_encode_head(const struct payload *payload, struct buffer *output);

/* Borrows the input. Returns false if it is malformed or of an unknown format. */
bool payload_decode(struct bytes encoded, struct payload *payload);

void operation_put(struct buffer *operations, enum operation_kind kind, struct bytes argument);
bool operation_next(struct reader *operations, enum operation_kind *kind, struct bytes *argument);

/* The outcome of an operation, and the answer to a call. `failure` is NULL on success. */
void outcome_put(struct buffer *outcome, const struct status *failure, struct bytes result);

/* Returns whether that one succeeded, and fills in `result` or `failure` accordingly. */
bool outcome_next(struct reader *outcome, struct bytes *result, struct status *failure);

#endif
