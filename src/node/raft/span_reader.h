/* span_reader.h: brings one span of entries back from disk. */
#ifndef ROWBOAT_NODE_RAFT_SPAN_READER_H
#define ROWBOAT_NODE_RAFT_SPAN_READER_H

#include "node/raft/entry.h"
#include "node/raft/spans.h"

/* A zeroed reader is empty. Used from one thread at a time. */
struct span_reader {
    struct entry *entries; /* From the span's first index on. They borrow from `contents`. */
    size_t capacity;
    struct buffer contents;
};

/* Leaves the reader empty and usable. */
void span_reader_free(struct span_reader *reader);

/* Waits for the disk, and verifies every checksum. */
bool span_reader_load(struct span_reader *reader, struct disk *disk, const struct span *span,
                      struct status *status);

#endif
