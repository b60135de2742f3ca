/* segment.h: the files of the Raft log, as checksummed frames. */
#ifndef ROWBOAT_NODE_RAFT_SEGMENT_H
#define ROWBOAT_NODE_RAFT_SEGMENT_H

#include "base/disk.h"

enum {
    SEGMENT_HEADER_SIZE = 64,
    FRAME_HEADER_SIZE = 20,
};

struct segment_name {
    char text[sizeof "raft-18446744073709551615.log"];
};

/* Frames are valid only in the life of the file that they were written in. */
struct segment_id {
    uint64_t number; /* From 1, without gaps. */
    uint64_t salt;
};

struct segment_header {
    struct segment_id id;
    uint64_t first_number; /* Segments before this one are no part of the log. */
    uint64_t previous_end; /* Where the frames of the previous segment end. */
    uint64_t size;         /* The file is at least this long. */
    bool continued;        /* The next segment exists. */
};

/* Whole, adjacent frames. */
struct extent {
    struct segment_id segment;
    uint64_t offset;
    uint64_t size;
};

struct segment_name segment_name(uint64_t number);

/* 0 unless `name` is a segment's. */
uint64_t segment_number_of(const char *name);

/* Does not sync. */
bool segment_write_header(struct disk_file *file, const struct segment_header *header,
                          struct status *status);

/* Replaces `contents` with a whole segment, and checks its header and its length. */
bool segment_load(struct disk *disk, uint64_t number, struct segment_header *header,
                  struct buffer *contents, struct status *status);

/* Replaces `contents` with the extent's bytes, unchecked. */
bool segment_read(struct disk *disk, const struct extent *extent, struct buffer *contents,
                  struct status *status);

/* Fails with DATA_LOSS, and tells the operator what to do. */
bool segment_fail_damaged(const struct disk *disk, uint64_t number, const char *symptom,
                          struct status *status);

/* Empties the buffer and leaves room for a frame's header. Append the body, then seal it. */
void frame_begin(struct buffer *frame);
void frame_seal(struct buffer *frame, struct segment_id segment, uint64_t offset);

/* Whether `data`, which was read from `offset`, starts with a sound frame. */
bool frame_parse(struct bytes data, struct segment_id segment, uint64_t offset,
                 struct bytes *body_out);

/* Whether a sound frame starts anywhere in a segment's contents after `offset`. */
bool frame_exists_after(struct bytes contents, struct segment_id segment, uint64_t offset);

#endif
