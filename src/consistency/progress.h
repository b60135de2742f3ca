/* progress.h: how far one cluster has applied each cluster's change log. */
#ifndef ROWBOAT_CONSISTENCY_PROGRESS_H
#define ROWBOAT_CONSISTENCY_PROGRESS_H

#include "base/buffer.h"
#include "base/reader.h"
#include "model/stamp.h"

/* A record in the change log of the cluster where it began. The first has position 1. */
struct log_place {
    uint32_t origin_id;
    uint64_t position;
};

/* A zeroed one has applied nothing. */
struct progress {
    struct log_place places[MAX_ORIGINS];
    size_t count;
};

/* 0 for an origin that is not listed. */
uint64_t progress_position(const struct progress *progress, uint32_t origin_id);

/* Never lowers a position. There must be room for a new origin. */
void progress_raise(struct progress *progress, struct log_place place);

void progress_forget(struct progress *progress, uint32_t origin_id);

/* Whether `progress` has applied everything that `other` has. */
bool progress_covers(const struct progress *progress, const struct progress *other);

void log_place_encode(struct log_place place, struct buffer *output);
struct log_place log_place_decode(struct reader *reader);

void progress_encode(const struct progress *progress, struct buffer *output);
void progress_decode(struct reader *reader, struct progress *progress);

#endif
