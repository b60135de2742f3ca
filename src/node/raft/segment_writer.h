/* segment_writer.h: adds frames to the newest segment, durably. Every call waits for the disk.
 *
 * Overwriting a file syncs twice as fast as growing it. So a new file grows by a run of zeros at a
 * time, and segments that the log has dropped are used again.
 *
 * An append or a retirement that fails with RESOURCE_EXHAUSTED may be repeated. Any other failure
 * is final. */
#ifndef ROWBOAT_NODE_RAFT_SEGMENT_WRITER_H
#define ROWBOAT_NODE_RAFT_SEGMENT_WRITER_H

#include "base/random.h"
#include "node/raft/segment.h"

/* Set the first three fields and zero the rest. Used from one thread at a time. */
struct segment_writer {
    struct disk *disk;
    size_t segment_size;
    struct random random;

    struct disk_file *file;
    struct segment_header header;
    uint64_t end;           /* Of the frames. */
    uint64_t oldest_number; /* No file has a lower one. */
};

/* The newest segment, as recovery found it. */
struct segment_tail {
    struct segment_header header;
    struct segment_header previous; /* Zeroed if the log has no other segment. */
    struct bytes contents;
    uint64_t last_frame_offset; /* Equal to `end` if it has no frames. */
    uint64_t end;
    uint64_t oldest_number;
};

/* Starts a log where there is none. */
bool segment_writer_create(struct segment_writer *writer, struct status *status);

/* Makes sure that what recovery read is on the disk, and goes on after it. */
bool segment_writer_resume(struct segment_writer *writer, const struct segment_tail *tail,
                           struct status *status);

void segment_writer_close(struct segment_writer *writer);

/* Seals, writes and syncs a frame, and may move its bytes. */
bool segment_writer_append(struct segment_writer *writer, struct buffer *frame,
                           struct extent *extent_out, struct status *status);

/* Drops the segments before `first_number` from the log. */
bool segment_writer_retire(struct segment_writer *writer, uint64_t first_number,
                           struct status *status);

#endif
